// Every change goes through here. A refusal is an error whose message is for the person.

import { fetchSignedIn } from "./session.js";

export const api = document.body.dataset.api;
const UNREACHABLE = "pocketcrew cannot be reached. What you wrote is still here.";

export async function send(method, address, body, attempt) {
  const isRaw = body instanceof Blob;
  const headers = { "Content-Type": isRaw ? "application/octet-stream" : "application/json" };
  if (attempt) headers["Idempotency-Key"] = attempt;
  const response = await fetchSignedIn(address, { method, headers, body: isRaw ? body : JSON.stringify(body) }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 502) throw new Error(UNREACHABLE); // from a proxy in front
  if (response.ok) return response.headers.get("Content-Type").startsWith("audio/") ? response.blob() : response.json();
  const { error, ways } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `That failed (${response.status}). Try again.`), { status: response.status, ways });
}
