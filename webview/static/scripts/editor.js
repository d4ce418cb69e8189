// When somebody else has saved first, both texts are shown, and the next save is made knowingly.

import { api, send } from "./api.js";
import { seenValue } from "./fields.js";
import { toast } from "./notices.js";

const form = document.getElementById("editor");

form.addEventListener("refused", async (event) => {
  if (event.detail.status !== 409 || form.elements.title.type !== "hidden") return;
  event.preventDefault();
  const conflict = form.querySelector(".conflict");
  try {
    const theirs = await send("GET", `${api}/kb/page?title=${encodeURIComponent(form.elements.title.value)}`);
    const isNewer = String(theirs.revision) !== form.elements.revision.value;
    form.elements.revision.value = theirs.revision;
    if (isNewer && theirs.body === seenValue(form.elements.body)) return form.requestSubmit(); // it was only renamed
    conflict.querySelector("textarea").value = theirs.body;
  } catch (refusal) {
    if (refusal.status !== 404) return toast(refusal.message, true);
    conflict.querySelector("textarea").value = "(They deleted it.)";
    form.elements.revision.value = 0;
  }
  conflict.hidden = false;
});
