// The session's secret, which goes in a header and is never a cookie: a browser sends a host's cookies to every one
// of its ports, and lets each of them set its own. What is in localStorage belongs to this origin alone.

import { browserStore } from "./storage.js";

export function keepSession(secret) {
  browserStore.setItem("session", secret);
}

export function fetchSignedIn(address, options = {}) {
  const headers = { ...options.headers, "X-Pocketcrew-Session": browserStore.getItem("session") ?? "" };
  return fetch(address, { ...options, headers, mode: "same-origin" });
}
