// Small helpers for making elements. Text is always set as text.
export const number = (value) => value.toLocaleString("en");
export const some = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function shape(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

export function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}
