// A person who has set no time zone is offered their browser's, if its clock differs from the machine's.

import { browserStore } from "./storage.js";

const form = document.getElementById("zone-offer");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const declined = `declined ${document.body.dataset.person} ${zone}`;

if (form && Number(form.dataset.offset) !== -new Date().getTimezoneOffset() && !browserStore.getItem(declined)) {
  const [accept, decline] = form.querySelectorAll("button");
  form.elements.zone.value = zone;
  accept.textContent = `Use ${zone.split("/").at(-1).replaceAll("_", " ")} time`;
  decline.onclick = () => {
    browserStore.setItem(declined, "yes");
    form.hidden = true;
  };
  form.hidden = false;
}
