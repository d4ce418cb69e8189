// What every page has: forms, live updates and sheets.

import { showWhatApplies } from "./conditions.js";
import { restoreAll } from "./drafts.js";
import { closeSheet } from "./forms.js";
import { copy, element, sheet, showSheet, toast } from "./notices.js";
import { fetchSignedIn } from "./session.js";
import { browserStore } from "./storage.js";
import { guardLastTap } from "./tap_guard.js";
import "./way_back.js";
import "./zone_offer.js";

browserStore.setItem("workspace", document.body.dataset.workspace);

async function loadSheet(address) {
  const response = await fetchSignedIn(address).catch(() => null);
  if (!response) return toast("pocketcrew cannot be reached.", true);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) return toast(page.getElementById("reason")?.textContent ?? "Sign in again.", true);
  sheet.replaceChildren(...page.body.childNodes);
  restoreAll();
  sheet.showModal();
  guardLastTap();
}

function isOnBackdrop({ target, clientX: x, clientY: y }) {
  const box = target.getBoundingClientRect();
  return target.matches("dialog") && (x < box.left || x > box.right || y < box.top || y > box.bottom);
}

document.addEventListener("pointerdown", (event) => isOnBackdrop(event) && event.target.addEventListener("click", () => closeSheet(event.target), { once: true }));

// Escape, or a phone's Back.
document.addEventListener("cancel", (event) => {
  if (!event.target.matches("dialog")) return;
  event.preventDefault();
  closeSheet(event.target);
}, true);

document.addEventListener("click", (event) => {
  const source = event.target.closest("[data-opens], [data-closes], [data-sheet], [data-enlarges]");
  if (!source || event.defaultPrevented || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  showWhatApplies();
  if (source.dataset.opens) document.getElementById(source.dataset.opens).showModal();
  else if (source.dataset.sheet) loadSheet(source.dataset.sheet);
  else if (source.matches("[data-closes]")) closeSheet(source.closest("dialog"));
  else showSheet(source.firstChild.alt, element("img", { src: source.href, alt: source.firstChild.alt }));
});

document.addEventListener("click", ({ target }) => target.dataset.copies && copy(document.getElementById(target.dataset.copies)));

document.addEventListener("toggle", ({ target }) => target.open && target.matches(".in-words") && target.querySelector("textarea").focus(), true);
