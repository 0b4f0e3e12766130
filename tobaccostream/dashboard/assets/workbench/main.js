// Mounts one part of a result's page. All the parts of one result share one store.
import { element, stylesheet } from "./dom.js";
import { files, heading, pages } from "./heading.js";
import { storeOf } from "./store.js";

const styled = Promise.all(["../leaflet/leaflet.css", "workbench.css"].map(stylesheet));

/** Ask Streamlit to draw its own view again when the result is no longer the one that it drew. */
function rerun(_root, store, { data, setTriggerValue }) {
  let shown = data.revision;
  return () => {
    if (!store.state || store.state.revision === shown) return;
    shown = store.state.revision;
    setTriggerValue("revision", shown);
  };
}

/** Return what unmounts it. A part is a function that fills its root and returns what redraws it. */
export async function mount(component) {
  const { part, address } = component.data;
  const store = storeOf(address);
  const first = store.refresh();
  const make = part === "map" ? (await import("./bench.js")).bench : { heading, pages, files, rerun }[part];
  await styled;
  const root = element("div", { className: `workbench ${part}` });
  component.parentElement.append(root);
  const draw = make(root, store, component);
  const stop = store.watch(draw);
  first.then(draw);
  return () => {
    stop();
    draw.end?.();
    root.remove();
  };
}
