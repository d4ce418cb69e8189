// What the page says of its own accord: a toast, a note in a form, or a sheet.

import { tabStore } from "./storage.js";

const toastBox = document.getElementById("toast");
export const sheet = document.getElementById("sheet");
let hiding;

export function toast(text, isBad = false) {
  clearTimeout(hiding);
  toastBox.hidePopover(); // shown anew, it comes above any open sheet
  toastBox.showPopover();
  toastBox.textContent = text;
  toastBox.classList.toggle("bad", isBad);
  hiding = setTimeout(() => toastBox.hidePopover(), 2500 + text.length * (isBad ? 70 : 30));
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

export function showSecret(message, secret) {
  const copy = element("button", { className: "primary", textContent: "Copy", hidden: !navigator.clipboard });
  copy.onclick = () => navigator.clipboard.writeText(secret).then(() => toast("Copied."));
  showSheet("Keep this private", element("p", { className: "as-typed", textContent: message }), element("pre", { className: "code", textContent: secret }), copy);
}

if (tabStore.getItem("toast")) toast(tabStore.getItem("toast"));
tabStore.removeItem("toast");
