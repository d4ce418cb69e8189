// A phone may drop a tab at any moment, so what is typed into any form is stored until it is sent or discarded.
// A draft belongs to a person and to what its form is about. data-keeps names that where the form's address and hidden
// fields would not, as for a card that may be replaced. A field with data-secret is never stored.

import { CHOICES } from "./choices.js";
import { fieldsOf, isChanged, savedValue, seenValue } from "./fields.js";
import { element, formNote, toast } from "./notices.js";
import { browserStore } from "./storage.js";

const FORMS = "form[data-method]:not([data-at-once])";
const ABOUT = "input[type=hidden]:not([name=revision], [name=commit])";
const attempts = new WeakMap();
const unsent = new Set();

export function keyOf(form) {
  const about = [form.dataset.method, form.getAttribute("action"), form.id, ...[...form.querySelectorAll(ABOUT)].map((each) => each.value)];
  return `draft ${document.body.dataset.person} ${form.dataset.keeps || about.join(" ")}`;
}

// The same until something is typed, so that the server does once what is sent again after its answer was lost.
export function attemptOf(form) {
  if (!attempts.has(form)) attempts.set(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return attempts.get(form);
}

export function keep(form) {
  discard(form);
  const typed = fieldsOf(form).filter((each) => isChanged(each) && !each.matches(`[data-secret], ${CHOICES}`));
  if (!form.matches(FORMS) || !typed.length) return;
  const fields = Object.fromEntries(typed.map((each) => [each.name, { value: each.value, seen: seenValue(each) }]));
  unsent.add(form);
  try {
    browserStore.setItem(keyOf(form), JSON.stringify({ fields, revision: form.elements.revision?.value, attempt: attemptOf(form) }));
  } catch {
    // It is larger than the browser stores, and is still in the form.
  }
}

export function discard(form) {
  browserStore.removeItem(keyOf(form));
  attempts.delete(form);
  unsent.delete(form);
}

// Back to what is saved. What is stored stays.
export function clear(form) {
  attempts.delete(form);
  delete form.dataset.touched;
  for (const note of form.querySelectorAll(".form-note")) note.remove();
  for (const field of fieldsOf(form)) delete field.dataset.seen;
}

export function restore(form) {
  const draft = JSON.parse(browserStore.getItem(keyOf(form)));
  if (!draft || !fieldsOf(form).length) return;
  const typed = fieldsOf(form).filter((each) => draft.fields[each.name] && draft.fields[each.name].value !== savedValue(each));
  if (!typed.length) return discard(form); // it was saved after all
  for (const field of typed) {
    const { value, seen } = draft.fields[field.name];
    [field.value, field.dataset.seen] = [value, seen];
    if (field.selectedIndex < 0) field.value = savedValue(field);
    field.closest("details")?.setAttribute("open", "");
  }
  if (draft.revision) form.elements.revision.value = draft.revision;
  form.dataset.touched = "";
  attempts.set(form, draft.attempt);
  unsent.add(form);
  if (form.matches(".composer")) return;
  const discarding = element("button", { type: "button", className: "small", textContent: "Discard" });
  discarding.dataset.discards = "";
  form.prepend(formNote("This is your draft, which is not sent yet.", discarding));
}

export function restoreAll() {
  for (const form of document.querySelectorAll(`${FORMS}:not([data-touched])`)) restore(form);
}

document.addEventListener("refreshed", () => {
  restoreAll();
  const present = [...document.querySelectorAll(FORMS)].map(keyOf);
  for (const form of [...unsent].filter((each) => !each.isConnected)) {
    unsent.delete(form);
    if (!present.includes(keyOf(form))) toast("What you were answering has gone. Your words are kept, for when it is back.");
  }
});

restoreAll();
