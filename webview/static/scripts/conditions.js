// A fieldset with data-if="name=a,b" is shown, and sent, only while its form's field of that name has such a value.

export function showWhatApplies() {
  for (const part of document.querySelectorAll("fieldset[data-if]")) {
    const [name, values] = part.dataset.if.split("=");
    part.hidden = part.disabled = !values.split(",").includes(part.form.elements[name].value);
  }
}

for (const event of ["input", "refreshed"]) document.addEventListener(event, showWhatApplies);
