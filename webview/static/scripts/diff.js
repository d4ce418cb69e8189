// A tap on a line opens a comment on it. Each line has its own draft.

import * as drafts from "./drafts.js";

const form = document.getElementById("line-comment");

document.addEventListener("click", ({ target }) => {
  const line = target.closest(".line:has(button)");
  if (!line || !getSelection().isCollapsed) return;
  const about = {
    commit: line.closest(".files").id.replace("files-", ""),
    path: line.closest(".file").dataset.path,
    line: line.querySelector("button").textContent,
    removed: line.matches(".removed"),
    code: line.querySelector("code").textContent,
  };
  drafts.clear(form);
  form.reset();
  for (const [name, value] of Object.entries(about)) form.elements[name].value = value;
  form.querySelector("pre").textContent = `${about.path}:${about.line}\n${about.code.trim().slice(0, 500)}`;
  drafts.restore(form);
  form.closest("dialog").showModal();
});
