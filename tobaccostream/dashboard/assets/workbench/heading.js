// The parts that every view of a result has: its figures, and its pages and files.
import { button, element, fill, number } from "./dom.js";

const WARNINGS_SHOWN = 3; // with more, the notes are folded away to leave room for the map; a mark never is
const PAGES = { "report.html": "Report", "crew.html": "Crew's sheet" };

export function heading(root, store) {
  return () => {
    const { state, problem } = store;
    const alarm = problem && element("p", { className: "note mark", role: "alert" }, problem);
    if (!state) return fill(root, alarm);
    const figure = ([label, value]) => element("span", {}, `${label} `, element("b", {}, value));
    const warning = ({ text, is_mark }) => element("p", { className: is_mark ? "note mark" : "note" }, text);
    const marks = state.warnings.filter(({ is_mark }) => is_mark);
    const notes = state.warnings.filter(({ is_mark }) => !is_mark).map(warning);
    const isCrowded = notes.length > 1 && state.warnings.length > WARNINGS_SHOWN;
    fill(
      root,
      element(
        "div",
        { className: "lead" },
        element("h1", { className: state.reliable ? "" : "marked" }, state.headline),
        element("p", { className: "figures" }, state.figures.map(figure)),
      ),
      state.parts.length > 0 && parts(state, store),
      alarm,
      marks.map(warning),
      isCrowded ? element("details", {}, element("summary", {}, `${notes.length} notes`), notes) : notes,
      element("p", { className: "quiet" }, state.caption),
    );
  };
}

function parts(state, store) {
  const isAudited = state.parts.some((part) => part.audit !== "–");
  const titles = [state.part, "Plants", "Stand", "Missing", "Per ha", isAudited && "Audit"].filter(Boolean);
  const row = (part) => {
    const show = () => store.dispatchEvent(new CustomEvent("show", { detail: part.name }));
    const stand = part.stand_percent === null ? "–" : `${part.stand_percent.toFixed(1)}%`;
    const name = [button(part.name, show, { className: "link" }), !part.reliable && element("b", {}, " not reliable")];
    const cells = [name, number(part.count), stand, number(part.missing_plants), number(part.plants_per_ha)];
    return element("tr", {}, [...cells, ...(isAudited ? [part.audit] : [])].map((cell) => element("td", {}, cell)));
  };
  const head = element("thead", {}, element("tr", {}, titles.map((title) => element("th", {}, title))));
  const table = element("table", {}, head, element("tbody", {}, state.parts.map(row)));
  return element("div", { className: "parts", tabIndex: 0 }, table);
}

const addressOf = (store, name) => `${store.address}/files/${encodeURIComponent(name)}`;

/** Each opens in a tab of its own, where it prints as it is. */
export function pages(root, store) {
  const link = ([name, title]) => element("a", { href: `${addressOf(store, name)}?open`, target: "_blank" }, title);
  return () => fill(root, Object.entries(PAGES).filter(([name]) => store.state?.files.includes(name)).map(link));
}

export function files(root, store) {
  const link = (name) => element("a", { href: addressOf(store, name), download: "", role: "button" }, name);
  return () => store.state && fill(root, element("b", {}, "Download"), store.state.files.map(link));
}
