// A phone may drop a tab at any moment, so what is typed into a form with data-keeps is stored until it is sent.

import { browserStore } from "./storage.js";

const keyOf = (form) => `draft ${location.pathname}${form.id === "editor" ? location.search : ""} ${form.id}`;
const kept = (form) => [...form.querySelectorAll("textarea[name], input[type=text], input[name=revision]")].filter((each) => each.name);

export function keep(form) {
  if (!form.matches("[data-keeps]")) return;
  try {
    browserStore.setItem(keyOf(form), JSON.stringify(Object.fromEntries(kept(form).map((each) => [each.name, each.value]))));
  } catch {
    // It is larger than the browser stores, and is still in the form.
  }
}

export function discard(form) {
  browserStore.removeItem(keyOf(form));
}

for (const form of document.querySelectorAll("form[data-keeps]")) {
  const draft = JSON.parse(browserStore.getItem(keyOf(form)));
  if (!draft) continue;
  for (const each of kept(form)) each.value = draft[each.name] ?? each.value;
  form.dataset.touched = "";
}
