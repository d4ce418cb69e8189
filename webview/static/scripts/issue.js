// When somebody else has edited the issue first, the form keeps its text, and the next save is made knowingly.

import { send } from "./api.js";
import { keep } from "./drafts.js";
import { toast } from "./notices.js";

const form = document.getElementById("edit-issue");

form.addEventListener("refused", async (event) => {
  if (event.detail.status !== 400) return;
  event.preventDefault();
  const theirs = await send("GET", form.getAttribute("action")).catch(() => null);
  if (!theirs || String(theirs.revision) === form.elements.revision.value) return toast(event.detail.message, true);
  form.elements.revision.value = theirs.revision;
  keep(form);
  toast("Somebody edited this issue while you wrote. Saving again sets only what you changed.", true);
});
