// No form saves over what somebody else has saved since it was drawn. It shows theirs, and the next save replaces that.

import { keep, keyOf } from "./drafts.js";
import { fieldsOf, isChanged, savedValue, seenValue } from "./fields.js";
import { element, formNote } from "./notices.js";
import { fetchSignedIn } from "./session.js";

const SHOWS_WHAT_IS_SAVED = "[data-changes], :not([data-method=POST], [data-resets], [data-at-once], [data-still])";

async function asSavedNow(form) {
  const response = await fetchSignedIn(location.href).catch(() => null);
  if (!response?.ok) return null; // sending it tells why
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return [...page.querySelectorAll("form[data-method]")].find((each) => keyOf(each) === keyOf(form) && fieldsOf(each).length);
}

export async function requireNoOverwrite(form) {
  const changed = fieldsOf(form).filter(isChanged);
  const saved = changed.length && form.matches(SHOWS_WHAT_IS_SAVED) && (await asSavedNow(form));
  if (!saved) return;
  const theirs = (field) => savedValue(saved.elements[field.name] ?? field);
  const met = changed.filter((each) => ![seenValue(each), each.value].includes(theirs(each)));
  if (!met.length) return;
  for (const field of met) {
    const note = formNote("Saved meanwhile:", element("pre", { className: "code", textContent: theirs(field) || "(nothing)" }));
    (field.closest(".pair") ?? field.closest("label") ?? field).after(note);
    note.scrollIntoView({ block: "nearest" });
    field.dataset.seen = theirs(field);
  }
  if (form.elements.revision) form.elements.revision.value = saved.elements.revision.value;
  keep(form);
  throw new Error("Somebody changed this while you wrote, so nothing was saved. Theirs is shown: saving again replaces it.");
}
