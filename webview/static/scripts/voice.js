// The microphone, and replies that are spoken. Both choices belong to this browser.

import { api, send } from "./api.js";
import { submit } from "./forms.js";
import { toast } from "./notices.js";
import { browserStore } from "./storage.js";

const LONGEST_MS = 10 * 60_000;
const Recognition = window.SpeechRecognition ?? window.webkitSpeechRecognition;
const chosen = (name) => browserStore.getItem(name) ?? { listener: "whisper", speaker: "browser" }[name];
let finish;

// Each listener calls `started` with the way to end it, and resolves to the words.
async function byWhisper(started) {
  if (!navigator.mediaDevices) throw new Error("A browser gives the microphone only to an https address or to localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
    throw new Error("There is no microphone, or the browser may not use it.");
  });
  const recorder = new MediaRecorder(stream);
  const sound = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  started(() => recorder.stop());
  await sound;
  stream.getTracks().forEach((track) => track.stop());
  started(() => {}, "Transcribing… The first time, the model is downloaded.");
  return (await send("POST", `${api}/speech/transcribe`, await sound)).text;
}

function byBrowser(started) {
  if (!Recognition) throw new Error("This browser has no speech recognition: choose Whisper under Settings, Voice.");
  return new Promise((resolve, reject) => {
    const recognition = new Recognition();
    recognition.onresult = ({ results }) => resolve([...results].map((each) => each[0].transcript).join(" "));
    recognition.onerror = ({ error }) => reject(new Error(`The browser could not listen (${error}).`));
    recognition.onend = () => reject(new Error("I heard nothing in that."));
    recognition.start();
    started(() => recognition.stop());
  });
}

async function listen(button) {
  if (finish) return finish();
  const form = button.form, box = form.elements.text, hint = box.placeholder;
  const limit = setTimeout(() => finish(), LONGEST_MS);
  finish = () => {};
  hush();
  form.dataset.still = "";
  try {
    const words = await (chosen("listener") === "browser" ? byBrowser : byWhisper)((end, waiting) => {
      finish = end;
      button.ariaPressed = !waiting;
      box.placeholder = waiting ?? "Listening… Tap again to send.";
    });
    const isAlone = !box.value.trim();
    box.value = `${box.value} ${words}`.trim();
    box.dispatchEvent(new Event("input", { bubbles: true }));
    if (isAlone) await submit(form, { spoken: true });
  } catch (refusal) {
    toast(refusal.message, true);
  } finally {
    clearTimeout(limit);
    delete form.dataset.still;
    [finish, button.ariaPressed, box.placeholder] = [null, false, hint];
  }
}

const player = new Audio();
let queue = Promise.resolve();

async function speak(text) {
  if (chosen("speaker") === "browser") return speechSynthesis.speak(new SpeechSynthesisUtterance(text));
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(await send("POST", `${api}/speech/speak`, { text, online: chosen("speaker") === "online" }));
  await player.play();
  await new Promise((resolve) => (player.onpause = resolve));
}

function say(text) {
  queue = queue.then(() => speak(text)).catch((refusal) => toast(`That could not be spoken. ${refusal.message}`, true));
}

function hush() {
  player.pause();
  window.speechSynthesis?.cancel();
}

const aloud = document.getElementById("aloud");
if (aloud) {
  const replies = () => [...document.querySelectorAll("[data-aloud]")];
  const heard = new Set(replies().map((each) => each.id));
  aloud.ariaPressed = chosen("aloud") === "true";
  aloud.onclick = () => {
    browserStore.setItem("aloud", (aloud.ariaPressed = aloud.ariaPressed !== "true"));
    toast(chosen("aloud") === "true" ? "Replies are spoken." : "Replies are not spoken.");
    hush();
  };
  document.addEventListener("refreshed", () => {
    for (const reply of replies().filter((each) => !heard.has(each.id))) {
      heard.add(reply.id);
      if (chosen("aloud") === "true" && reply.dataset.aloud) say(reply.dataset.aloud);
    }
  });
}

for (const select of document.querySelectorAll("#this-browser select")) {
  select.value = chosen(select.name);
  select.onchange = () => browserStore.setItem(select.name, select.value);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest(".microphone")) listen(target.closest(".microphone"));
  if (target.closest("#sample")) say(target.closest("#sample").dataset.text);
});
