// Building the page. Text is only ever set as text, so a plot's or a file's name cannot become markup.
const SETTLE_MS = 500; // the usual longest time between the clicks of a double click

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

/** Children may be nested in lists, and those that are false or null are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

/** A button that changes the result. It acts once for a double click, a double tap or a held key. */
export function changing(text, act, properties = {}) {
  const made = button(text, null, { onkeydown: (event) => event.repeat && event.preventDefault(), ...properties });
  made.onclick = async (event) => {
    if (event.detail > 1 || made.ariaDisabled === "true") return;
    made.ariaDisabled = "true"; // unlike `disabled`, this keeps the keyboard's focus
    await Promise.allSettled([act(), new Promise((done) => setTimeout(done, SETTLE_MS))]);
    made.ariaDisabled = "false";
  };
  return made;
}

export function stylesheet(name) {
  return new Promise((done) => {
    const href = new URL(name, import.meta.url);
    document.head.append(element("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  });
}

export const number = (value) => (value === null ? "–" : value.toLocaleString("en"));
