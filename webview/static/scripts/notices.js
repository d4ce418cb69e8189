// What the page says of its own accord: a toast, a note in a form, or a sheet.

import { tabStore } from "./storage.js";

const toastBox = document.getElementById("toast");
export const sheet = document.getElementById("sheet");
let hiding;

export const hideToast = () => toastBox.hidePopover();

export function toast(text, isBad = false) {
  clearTimeout(hiding);
  hideToast(); // shown anew, it comes above any open sheet
  toastBox.showPopover();
  toastBox.textContent = text;
  toastBox.classList.toggle("bad", isBad);
  hiding = setTimeout(hideToast, 2500 + text.length * (isBad ? 70 : 30));
}

export function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

export function toastOnNextPage(text) {
  tabStore.setItem("toast", text);
}

export function formNote(text, ...parts) {
  const note = element("div", { className: "banner form-note", role: "status" });
  note.append(element("span", { className: "as-typed", textContent: text }), ...parts);
  return note;
}

export function showSheet(title, ...parts) {
  sheet.replaceChildren(document.getElementById("sheet-head").content.cloneNode(true), ...parts);
  sheet.querySelector("h2").textContent = title;
  sheet.showModal();
}

// A browser gives the clipboard only to https and localhost. Elsewhere the text is selected, for the person to copy.
export function copy(holder) {
  getSelection().selectAllChildren(holder);
  navigator.clipboard?.writeText(holder.textContent).then(() => toast("Copied."));
}

const copyButton = (holder, label, className = "") => element("button", { className, textContent: label, onclick: () => copy(holder) });

// Each address in the message can be copied too.
export function showSecret(message, secret) {
  const words = element("p", { className: "as-typed" }), holder = element("pre", { className: "code", textContent: secret });
  words.append(...message.split(/(https?:\S*[^\s.,)])/).map((part, at) => (at % 2 ? element("code", { textContent: part }) : part)));
  const addresses = [...words.children].map((each, at) => copyButton(each, words.children.length > 1 ? `Copy address ${at + 1}` : "Copy the address"));
  showSheet("Keep this private", words, ...addresses, holder, copyButton(holder, "Copy", "primary"));
}

if (tabStore.getItem("toast")) toast(tabStore.getItem("toast"));
tabStore.removeItem("toast");
