// The fields that a person fills in, and what is saved for each.

export const fieldsOf = (form) => [...form.elements].filter((each) => each.name && !["hidden", "file"].includes(each.type));

// As the page was drawn.
export function savedValue(field) {
  if (!field.options) return field.defaultValue;
  const options = [...field.options];
  return (options.find((each) => each.defaultSelected) ?? options[0])?.value ?? "";
}

export function isChanged(field) {
  return field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== savedValue(field);
}

// What was saved when the person began to change it, which may have been before a reload.
export const seenValue = (field) => field.dataset.seen ?? savedValue(field);
