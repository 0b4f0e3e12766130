// Which thing is under a click, or has a name. A thing is {kind, id, xy}, and `xy` is where to show it.
import { LAYER_OF, NUMBER_PX, pathOf, rowNumbers, showsRows } from "./painting.js";

const PLACE_REACH_PX = 7; // a speck can be hit from this far
const ROW_REACH_PX = 4;
const WORDS = {
  plant: ["plant", "outside", "rejected"],
  gap: ["gap", "green"],
  green: ["green"],
  "green place": ["green"],
};
const pen = document.createElement("canvas").getContext("2d");

export function placeAt({ places, kinds }, row) {
  const { id, x, y, width, kind } = places;
  return { kind: kinds[kind[row]], id: id[row], xy: [x[row], y[row]], width: width[row] };
}

export function rowsOf({ places, kinds }, wanted) {
  const codes = wanted.map((kind) => kinds.indexOf(kind));
  return [...places.id.keys()].filter((row) => codes.includes(places.kind[row]));
}

export function under(state, shown, [x, y], zoom) {
  const { places, kinds } = state;
  let [nearest, least] = [null, Infinity];
  for (let row = 0; row < places.length; row++) {
    const distance = Math.hypot(places.x[row] - x, places.y[row] - y);
    const isHit = distance < Math.max(0.7 * places.width[row], PLACE_REACH_PX / zoom);
    if (isHit && distance < least && shown[LAYER_OF[kinds[places.kind[row]]]]) [nearest, least] = [row, distance];
  }
  if (nearest !== null) return placeAt(state, nearest);

  const here = { x, y, zoom };
  const isNear = ({ xy }) => Math.hypot(xy[0] - x, xy[1] - y) * zoom < NUMBER_PX;
  const numbered = shown.rows && rowNumbers(state, zoom).find(isNear);
  if (numbered) return { kind: "row", id: numbered.id };
  const area = shown.bare && state.bare.find(({ rings }) => pen.isPointInPath(pathOf(here, rings), 0, 0, "evenodd"));
  if (area) return { kind: "bare", id: area.id, xy: [x, y] };
  pen.lineWidth = 2 * ROW_REACH_PX;
  const isOnLine = ({ line }) => pen.isPointInStroke(pathOf(here, [line]), 0, 0);
  const row = shown.rows && showsRows(state, zoom) && state.rows.find(isOnLine);
  return row ? { kind: "row", id: row.id, xy: [x, y] } : { kind: "ground", xy: [x, y] };
}

/** Understands "plant 12" or just "12", "gap 3", "row 7", "B2", and a plot's name. */
export function named(state, typed) {
  const text = typed.normalize("NFKC").trim().toLowerCase();
  const isCalled = (name) => name.normalize("NFKC").toLowerCase() === text;
  const [, word, digits] = text.match(/^([a-z ]*?)[\s#]*(\d[\d,]*)$/) ?? [];
  const id = Number(digits?.replaceAll(",", ""));
  const part = state.parts.find(({ name }) => isCalled(name));
  if (part) return { kind: "part", id: part.name };
  if (word === "row" || word === "r") return state.rows.some((row) => row.id === id) ? { kind: "row", id } : null;
  if (["b", "bare", "bare area"].includes(word)) return state.bare.some((a) => a.id === id) ? { kind: "bare", id } : null;
  const kinds = digits && Object.hasOwn(WORDS, word || "plant") ? WORDS[word || "plant"] : [];
  const row = rowsOf(state, kinds).find((each) => state.places.id[each] === id);
  return row === undefined ? null : placeAt(state, row);
}

/** Return the lines that a row, a bare area, a plot or a block is drawn or framed by. */
export function linesOf(state, { kind, id }) {
  if (kind === "row") return state.rows.filter((row) => row.id === id).map((row) => row.line);
  if (kind === "bare") return state.bare.find((area) => area.id === id)?.rings ?? [];
  if (kind !== "part") return [];
  const plot = state.plots.find(({ name }) => name === id);
  return plot?.rings ?? state.rows.filter((row) => row.part === id).map((row) => row.line);
}
