// Sends forms to the API as JSON. A form says how in its attributes:
//   data-method   which method          data-sure     a question to ask first
//   data-changes  only changed fields   data-then     where to go, with {names} from the answer
//   data-resets   empty it afterwards   data-at-once  send it on any change
//   data-filters  no API: its fields are the page's query
// A field may be data-optional (left out if empty), data-blank (sent in place of nothing) or data-list (a separator).

import { api, send } from "./api.js";
import * as choices from "./choices.js";
import * as drafts from "./drafts.js";
import { fieldsOf, isChanged } from "./fields.js";
import { refresh } from "./live.js";
import { element, formNote, hideToast, showSecret, showSheet, toast, toastOnNextPage } from "./notices.js";
import { requireNoOverwrite } from "./overwrites.js";

const LARGEST_FILE = 50e6;

export async function submit(form, more = {}) {
  if (form.hasAttribute("aria-busy") || (form.dataset.sure && !confirm(form.dataset.sure))) return;
  form.setAttribute("aria-busy", "true");
  const box = form.matches("[data-resets]") && form.querySelector("textarea");
  const sent = box?.value;
  try {
    await requireNoOverwrite(form);
    const attempt = fieldsOf(form).length ? drafts.attemptOf(form) : null;
    const answer = await send(form.dataset.method, form.getAttribute("action"), { ...(await valuesOf(form)), ...more }, attempt);
    const typedSince = sent === undefined ? "" : box.value.replace(sent, "").trimStart();
    settle(form);
    hideToast(); // it may tell of an earlier try that failed
    if (typedSince) (box.value = typedSince), box.dispatchEvent(new Event("input", { bubbles: true }));
    if (form.dataset.then && answer.message) toastOnNextPage(answer.message);
    if (form.dataset.then) return location.assign(form.dataset.then.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(answer[name])));
    show(answer);
  } catch (refusal) {
    if (form.matches("[data-at-once]")) form.reset(), settle(form);
    if (refusal.ways) offerWays(form, refusal);
    else if (form.dispatchEvent(new CustomEvent("refused", { detail: refusal, cancelable: true }))) toast(refusal.message, true);
  } finally {
    form.removeAttribute("aria-busy");
  }
  await refresh();
}

// What was sent has met something that is there already, and the person chooses what to do about that.
function offerWays(form, { message, ways }) {
  const buttons = Object.entries(ways).map(([way, label]) => {
    return element("button", { type: "button", className: "small", textContent: label, onclick: () => submit(form, { on_clash: way }) });
  });
  const note = formNote(message, ...buttons);
  note.classList.add("clash");
  form.querySelector(".clash")?.remove();
  form.dataset.touched = "";
  form.lastElementChild.before(note);
  note.scrollIntoView({ block: "center" });
}

async function valuesOf(form) {
  const values = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled") || (form.matches("[data-changes]") && field.type !== "hidden" && !isChanged(field))) continue;
    const text = field.type === "text" ? field.value.trim() : field.value; // a phone adds a space to each word that it completes
    if (field.type === "file") values[field.name] = await Promise.all([...field.files].map(upload));
    else if (field.type === "checkbox") values[field.name] = field.checked;
    else if (field.dataset.list) values[field.name] = field.value.split(new RegExp(field.dataset.list)).filter((each) => each.trim());
    else if (text || !field.matches("[data-optional]")) values[field.name] = text || (field.dataset.blank ?? "");
  }
  return values;
}

async function upload(file) {
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} is over 50 MB: send a part of it.`);
  return (await send("POST", `${api}/files?name=${encodeURIComponent(file.name)}`, file)).name;
}

function settle(form) {
  drafts.discard(form);
  drafts.clear(form);
  if (form.matches("[data-resets]")) form.reset();
  choices.restore(form);
  form.querySelector(".attach")?.removeAttribute("data-count");
  form.closest("dialog")?.close();
  form.closest("details.mend")?.removeAttribute("open");
  document.getElementById("log")?.scrollTo(0, 0);
}

function abandon(form) {
  drafts.discard(form);
  drafts.clear(form);
  form.reset();
  choices.restore(form);
  refresh();
}

function mayDiscard(form) {
  return !fieldsOf(form).some((each) => !each.options && isChanged(each)) || confirm("Discard your changes?");
}

// Closing a sheet abandons its changes to what is saved. A draft of something new stays in it.
export function closeSheet(dialog) {
  const form = dialog.querySelector("form[data-method][data-touched]:not([data-resets])");
  if (form && !mayDiscard(form)) return;
  if (form) abandon(form);
  dialog.close();
}

// A chat command answers with text and cards; any other act with a message.
function show({ message, secret, text, cards, workspace }) {
  if (secret) showSecret(message, secret);
  else if (workspace) location.assign(`/w/${workspace}/chat`);
  else if (text) showSheet("pocketcrew", element("p", { className: "as-typed", textContent: text }));
  else if (cards?.length) location.assign(`/w/${document.body.dataset.workspace}/attention`);
  else if (message) toast(message);
}

let typing;
function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}?${query}`);
  refresh();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.method) submit(event.target);
  else if (event.target.matches("[data-filters]")) filter(event.target);
});

document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if (!form) return;
  if (form.matches("[data-filters]")) {
    clearTimeout(typing);
    typing = setTimeout(filter, 150, form);
    return;
  }
  form.dataset.touched = "";
  form.querySelector(".clash")?.remove();
  drafts.keep(form);
  if (target.type === "file" && target.files.length) target.parentElement.dataset.count = target.files.length;
  else if (target.type === "file") delete target.parentElement.dataset.count;
  if (form.matches("[data-at-once]")) submit(form);
});

// With a keyboard, Enter sends and Shift-Enter breaks the line. On a phone Enter only breaks it.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
  const isChat = event.target.form?.matches(".composer") && !event.shiftKey && matchMedia("(hover: hover)").matches;
  if (isChat || event.metaKey || event.ctrlKey) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// A link that discards stands beside Save, where a finger may miss, so it asks first.
document.addEventListener("click", (event) => {
  const form = event.target.matches("[data-discards]") && event.target.closest("form");
  if (!form) return;
  if (event.target.href && !mayDiscard(form)) return event.preventDefault();
  abandon(form);
});
