// Trades a link's code, or Telegram's word, for a session. A link preview runs no script, and so spends nothing.

import { fetchSignedIn, keepSession } from "./session.js";
import { browserStore } from "./storage.js";

const WANTED_MS = 30 * 60_000;
const form = document.querySelector("form");
const [problem, entering] = ["problem", "entering"].map((id) => document.getElementById(id));
const query = Object.fromEntries(new URLSearchParams(location.search));
const launchData = new URLSearchParams(location.hash.slice(1)).get("tgWebAppData");

async function enter(proof) {
  [form.hidden, problem.hidden, entering.hidden] = [true, true, false];
  try {
    const body = new URLSearchParams({ w: query.w ?? "", preview: query.preview ?? "", page: query.page ?? "", ...proof });
    const { session, address, error } = await (await fetchSignedIn("/sign-in", { method: "POST", body })).json();
    if (error) return refuse(error);
    if (session) keepSession(session);
    location.replace(destination(address));
  } catch {
    refuse("pocketcrew cannot be reached. Try the link again.");
  }
}

// The page that was asked for before signing in, also in another tab, unless the link itself leads to one.
function destination(ofTheLink) {
  const wanted = JSON.parse(browserStore.getItem("wanted"));
  browserStore.removeItem("wanted");
  return wanted?.until > Date.now() && !ofTheLink.startsWith("/w/") ? wanted.address : ofTheLink;
}

function refuse(reason) {
  problem.textContent = reason;
  [form.hidden, problem.hidden, entering.hidden] = [false, false, true];
}

// What Telegram's own script would send, which we do not load, since no page calls another host.
function tellTelegram(eventType, eventData) {
  if (window.TelegramWebviewProxy) TelegramWebviewProxy.postEvent(eventType, JSON.stringify(eventData));
  else if (parent !== window) parent.postMessage(JSON.stringify({ eventType, eventData }), "https://web.telegram.org");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  enter({ code: form.elements.code.value });
});

if (location.pathname.startsWith("/w/")) {
  browserStore.setItem("wanted", JSON.stringify({ address: location.pathname + location.search, until: Date.now() + WANTED_MS }));
} else if (location.pathname === "/sign-in" && launchData) {
  history.replaceState(null, "", location.pathname);
  tellTelegram("web_app_expand", {});
  tellTelegram("web_app_setup_swipe_behavior", { allow_vertical_swipe: false }); // or panning the canvas would close it
  enter({ telegram: launchData });
} else if (location.pathname === "/sign-in" && query.code) {
  enter({ code: query.code });
}
