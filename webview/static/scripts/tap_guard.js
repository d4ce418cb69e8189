// A button that changes something takes no press for a second after it has come under a finger: the second half of a
// double tap, or a tap that was already on its way, was meant for what was there before.

import { tabStore } from "./storage.js";

const HOLD_MS = 1000;
const FINGER_PX = 16;
const ACTS = "form[data-method] button:not([type=button])";
const PRESSABLE = "a, button, summary";
const releases = new WeakMap();
let watching;

function hold(button) {
  button.ariaDisabled = "true";
  clearTimeout(releases.get(button));
  releases.set(button, setTimeout(() => (button.ariaDisabled = null), HOLD_MS));
}

function overlap(one, other) {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}

// What a press would do, and where.
function sightOf(control) {
  const fields = [...(control.form?.querySelectorAll("input[type=hidden]") ?? [])].map((each) => each.value);
  return { meaning: JSON.stringify([control.form?.getAttribute("action"), fields, control.textContent]), box: control.getBoundingClientRect() };
}

// Runs a change of the page, and holds each button that it has put in the place of another.
export function guardAround(change) {
  const before = new Map([...document.querySelectorAll(PRESSABLE)].map((each) => [each, sightOf(each)]));
  change();
  const earlier = [...before.values()].filter(({ box }) => box.bottom > 0 && box.top < innerHeight);
  for (const button of document.querySelectorAll(ACTS)) {
    const { meaning, box } = sightOf(button), was = before.get(button);
    const isAsItWas = was?.meaning === meaning && was.box.x === box.x && was.box.y === box.y;
    if (!isAsItWas && earlier.some((each) => each.meaning !== meaning && overlap(each.box, box))) hold(button);
  }
}

// For a second, or until the page is scrolled, holds whichever button is where the last tap was, on any page.
export function guardLastTap() {
  const finger = JSON.parse(tabStore.getItem("finger"));
  watching?.abort();
  if (!finger) return;
  const watch = (watching = new AbortController()), held = new Set();
  const look = () => {
    if (watch.signal.aborted) return;
    for (const button of document.querySelectorAll(ACTS)) {
      if (held.has(button) || !overlap(finger, button.getBoundingClientRect())) continue;
      held.add(button);
      hold(button);
    }
    requestAnimationFrame(look);
  };
  look();
  setTimeout(() => watch.abort(), HOLD_MS);
  // From the next frame on, since the tap itself may scroll.
  requestAnimationFrame(() => addEventListener("scroll", () => watch.abort(), { capture: true, signal: watch.signal }));
}

document.addEventListener("click", (event) => {
  const button = event.target.closest(ACTS), isTap = event.detail > 0;
  if (button?.ariaDisabled && (isTap || button === document.activeElement)) event.preventDefault();
  if (!isTap) return;
  const { clientX: x, clientY: y } = event;
  tabStore.setItem("finger", JSON.stringify({ left: x - FINGER_PX, right: x + FINGER_PX, top: y - FINGER_PX, bottom: y + FINGER_PX }));
  guardLastTap();
}, true);

guardLastTap();
