// The panel that turns layers on and off. It is also the map's key.
import { element, fill, number } from "./dom.js";
import { COLOURS } from "./painting.js";

export const LAYERS = {
  mosaic: "Mosaic",
  plants: "Plants",
  gaps: "Gaps",
  bare: "Bare areas",
  rows: "Rows",
  plots: "Plots",
  doubt: "Doubt",
};

/** Return each layer's signs: a colour, how many the map has, and what they mean. */
function signsOf(state) {
  const { places } = state;
  const counts = state.kinds.map(() => 0);
  for (const code of places.kind) counts[code]++;
  const ofKind = (kind) => counts[state.kinds.indexOf(kind)];
  const flagged = (column) => column.reduce((sum, each) => sum + each, 0);
  const bare = Object.entries(state.bare_colours).map(([kind, colour]) => {
    return [colour, state.bare.filter((area) => area.kind === kind).length, kind];
  });
  return {
    mosaic: [],
    plants: [
      [COLOURS.plant, ofKind("plant"), "counted"],
      [COLOURS.added, flagged(places.isAdded), "added by hand"],
      [COLOURS.rejected, ofKind("rejected"), "rejected"],
      [COLOURS.outside, ofKind("outside"), "outside the boundary"],
    ],
    gaps: [[COLOURS.gap, ofKind("gap"), "empty"]],
    bare,
    rows: [[COLOURS.row, new Set(state.rows.map((row) => row.id)).size, "numbered where places count from"]],
    plots: [[COLOURS.plot, state.plots.length, "as fitted to the crop"]],
    doubt: [
      [COLOURS.doubt, flagged(places.inDoubt), "unsure, or on a plot's line"],
      [COLOURS.green, ofKind("green"), "green, with no counted plant"],
    ],
  };
}

export class LayersPanel {
  constructor(bench) {
    this.bench = bench;
    this.keys = {};
    const line = ([layer, title]) => {
      const onchange = ({ target }) => bench.toggle(layer, target.checked);
      const box = element("input", { type: "checkbox", checked: bench.shown[layer], onchange });
      return [element("label", { className: "layer" }, box, title), (this.keys[layer] = element("div", { className: "key" }))];
    };
    this.root = element("div", {}, Object.entries(LAYERS).map(line));
  }

  follow() {
    const sign = ([colour, count, meaning]) => {
      return element("p", {}, element("i", { style: `background: ${colour}` }), `${number(count)} ${meaning}`);
    };
    for (const [layer, signs] of Object.entries(signsOf(this.bench.store.state))) {
      fill(this.keys[layer], signs.filter(([, count]) => count).map(sign));
    }
  }
}
