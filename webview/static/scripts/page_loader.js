// A browser that opens an address sends no session, and so gets an empty page with this script, which asks again.

import { fetchSignedIn } from "./session.js";
import { browserStore, tabStore } from "./storage.js";

function addToHead(tag, like, properties = {}) {
  const added = document.createElement(tag);
  for (const { name, value } of like.attributes) added.setAttribute(name, value);
  document.head.append(Object.assign(added, properties));
  return new Promise((resolve) => (added.onload = added.onerror = resolve));
}

// The browser has given up on this by the time that the page is there.
function restoreScroll() {
  const place = () => `scroll ${location.href}`;
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") scrollTo(0, tabStore.getItem(place()));
  else document.getElementById(location.hash.slice(1))?.scrollIntoView();
  addEventListener("pagehide", () => tabStore.setItem(place(), scrollY));
}

async function load() {
  const address = new URL(location);
  if (address.pathname === "/" && !address.search) address.searchParams.set("w", browserStore.getItem("workspace") ?? "");
  const response = await fetchSignedIn(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.redirected) history.replaceState(null, "", response.url);
  const accent = page.getElementById("accent");
  if (accent) await addToHead("link", accent);
  document.title = page.title;
  document.body = page.body;
  for (const script of page.head.querySelectorAll("script")) addToHead("script", script, { async: false });
  restoreScroll();
}

load().catch(() => (document.getElementById("unreachable").hidden = false));
