// A form that is emptied for its next use keeps its lists, and its fields with data-choice, for as long as the tab
// lasts. Otherwise the rule after a Deny would be an Allow, and the code after a viewer's a member's.

import { tabStore } from "./storage.js";

export const CHOICES = "form[data-resets]:not([data-then]) :is(select, [data-choice])";
const keyOf = (field) => `choice ${location.pathname} ${field.form.id} ${field.name}`;

export function restore(within) {
  for (const field of within.querySelectorAll(CHOICES)) {
    const chosen = tabStore.getItem(keyOf(field));
    if (chosen === null) continue;
    const isGone = field.options && ![...field.options].some((each) => each.value === chosen);
    if (isGone) field.add(new Option(chosen)); // to be refused by name
    field.value = chosen;
    field.dataset.still = "";
  }
}

document.addEventListener("input", ({ target }) => target.matches(CHOICES) && tabStore.setItem(keyOf(target), target.value));

restore(document);
