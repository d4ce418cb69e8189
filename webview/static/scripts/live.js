// Keeps the page current: on a hint from the server it is fetched again, and only what differs is changed.

import { api } from "./api.js";
import { fetchSignedIn } from "./session.js";
import { guardAround } from "./tap_guard.js";

const REST_MS = 400;
const RETRY_MS = 1500;
const SILENCE_MS = 50_000; // the server says something every 20 s
const app = document.getElementById("app");
const offline = document.getElementById("offline");
let stream, timer, resting, running, isDue, lastRead = Date.now();

// Resolves once the page shows what was true when this was called.
export function refresh() {
  isDue = true;
  return (running ??= (async () => {
    while (isDue) {
      isDue = false;
      await read().catch(() => {}); // the stream notices a server that is away
    }
    running = null;
  })());
}

async function read() {
  const address = location.href;
  const response = await fetchSignedIn(address);
  if (response.status === 401 || response.status === 403) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || address !== location.href) return;
  if (response.redirected) followRename(response.url, fresh);
  lastRead = Date.now();
  document.title = fresh.title;
  const accent = fresh.getElementById("accent").getAttribute("href");
  if (accent !== document.getElementById("accent").getAttribute("href")) document.getElementById("accent").href = accent;
  const callbacks = { beforeNodeMorphed: mayChange, beforeAttributeUpdated: isServers };
  guardAround(() => Idiomorph.morph(app, fresh.getElementById("app"), { callbacks }));
  document.dispatchEvent(new Event("refreshed"));
}

// What the page is about has another name now. Forms that are being filled in are sent to that.
function followRename(address, fresh) {
  history.replaceState(null, "", address);
  for (const now of fresh.querySelectorAll("form[id][data-method]")) {
    const form = document.getElementById(now.id);
    form?.setAttribute("action", now.getAttribute("action"));
    for (const { name, value } of now.querySelectorAll("input[type=hidden]:not([name=revision])")) {
      if (form?.elements[name]?.type === "hidden") form.elements[name].value = value;
    }
  }
}

// A form that someone is filling in keeps its text, and the revision that they saw. One that has been sent is the
// server's again, even with the caret in it: its next changes are measured against what is saved.
function mayChange(node) {
  if (!(node instanceof Element)) return true;
  const isBeingTyped = node === document.activeElement && node.matches("input, textarea") && !node.form?.dataset.method;
  return !(isBeingTyped || node.matches("[data-still], form[data-touched], form[aria-busy]"));
}

function isServers(name) {
  return !["open", "style", "aria-disabled", "data-placed", "data-held", "data-aimed", "data-far"].includes(name);
}

// An EventSource can send no header.
async function readEvents(signal) {
  const response = await fetchSignedIn(`${api}/changes`, { signal });
  if (!response.ok) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unread + part.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("event: ")) hear(line.slice("event: ".length).trim());
  }
}

function hear(name) {
  offline.hidden = true;
  document.body.dataset.live = "";
  clearTimeout(timer);
  timer = setTimeout(listen, SILENCE_MS);
  if (name === "quiet" && Date.now() - lastRead < 55_000) return; // "5 min ago" ages too
  resting ??= setTimeout(() => { resting = null; refresh(); }, name === "ready" ? 0 : REST_MS);
}

async function listen() {
  stop();
  if (document.hidden) return; // a browser has few connections for each host
  const { signal } = (stream = new AbortController());
  timer = setTimeout(listen, SILENCE_MS);
  await readEvents(signal).catch(() => {});
  if (signal.aborted) return;
  stop();
  timer = setTimeout(() => { offline.hidden = false; refresh(); listen(); }, RETRY_MS);
}

function stop() {
  stream?.abort();
  clearTimeout(timer);
  delete document.body.dataset.live;
}

document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", stop);
addEventListener("pageshow", (event) => event.persisted && listen());
listen();
