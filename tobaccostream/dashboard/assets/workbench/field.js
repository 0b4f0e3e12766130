// The panel for what can be said of the field after the count: its boundary, a ground count, and the scale.
import { button, changing, element, fill } from "./dom.js";

const LENGTHS = { height: "Height above the crop", row_spacing: "Row spacing", plant_spacing: "Plant spacing" };
const BOUNDARY_FILES = ".kml,.kmz,.geojson,.json,.gpkg,.zip,.shp,.shx,.dbf,.prj,.cpg";
const HOW_TO_DRAW = "Click the plot's corners on the map, in order.";

const quiet = (text) => element("p", { className: "quiet" }, text);
const buttons = (...children) => element("div", { className: "buttons" }, children);
const labelled = (text, input) => element("label", { className: "entry" }, text, input);

function encoded(file) {
  return new Promise((done, fail) => {
    const reader = new FileReader();
    reader.onload = () => done({ name: file.name, data: reader.result.replace(/^data:.*?(base64,|$)/, "") });
    reader.onerror = () => fail(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

/** Return what was typed as a number, or null for nothing. A length may have a decimal comma, a count its thousands. */
function typed(input, isWhole) {
  const text = input.value.normalize("NFKC").trim();
  if (!text) return null;
  if (isWhole && /^(\d+|\d{1,3}([,. ]\d{3})+)$/.test(text)) return Number(text.replace(/\D/g, ""));
  if (!isWhole && /^\d*[.,]?\d+$/.test(text)) return Number(text.replace(",", "."));
  throw new Error(`“${text}” is not ${isWhole ? "a whole number" : "a number of metres"}.`);
}

export class FieldPanel {
  corners = null; // of the plot that is being drawn
  #shown = {};

  constructor(bench) {
    this.bench = bench;
    const names = ["expected", ...Object.keys(LENGTHS)];
    this.inputs = Object.fromEntries(names.map((name) => [name, element("input", { inputMode: "decimal" })]));
    [this.boundary, this.scaleNote] = [element("div"), quiet("")];
    const lengths = Object.entries(LENGTHS).map(([name, text]) => labelled(`${text}, m`, this.inputs[name]));
    const scale = () => Object.fromEntries(Object.keys(LENGTHS).map((name) => [name, typed(this.inputs[name], false)]));
    const count = () => ({ expected: typed(this.inputs.expected, true) });
    this.scale = this.#form("Save the scale", "scale", scale, lengths);
    this.root = element(
      "div",
      {},
      [element("h2", {}, "Boundary"), this.boundary],
      element("h2", {}, "Ground count"),
      this.#form("Save the ground count", "expected", count, labelled("Plants counted on foot", this.inputs.expected)),
      [element("h2", {}, "Scale"), this.scaleNote, this.scale],
    );
  }

  follow() {
    const { field } = this.bench.store.state;
    for (const [name, input] of Object.entries(this.inputs)) {
      if (field[name] !== this.#shown[name]) input.value = field[name] ?? ""; // else what is being typed is left alone
    }
    this.#shown = field;
    const source = field.scale_from ? `It is now from ${field.scale_from}.` : "There is none, so there are no metres.";
    this.scaleNote.textContent = field.no_scale_because ?? `${source} Both spacings give the places owed by a contract.`;
    this.scale.hidden = Boolean(field.no_scale_because);
    if (!this.corners) this.#listPlots();
  }

  addCorner(xy) {
    this.corners.push(xy);
    this.bench.view.drawSketch(this.corners);
  }

  stopDrawing() {
    this.corners = null;
    this.bench.view.drawSketch([]);
    this.#listPlots();
  }

  #form(text, action, read, entries) {
    const save = changing(text, () => this.bench.change(async () => ({ action, ...read() })), { type: "submit" });
    return element("form", { onsubmit: (event) => event.preventDefault() }, entries, buttons(save));
  }

  #listPlots() {
    const { field, plots } = this.bench.store.state;
    const removing = (text, name) => {
      const remove = () => confirm(`Remove ${name ?? "the whole boundary"}?`) && this.bench.change({ action: "unplot", name });
      return changing(text, remove, { className: "link", ariaLabel: `Remove ${name ?? "the boundary"}` });
    };
    const all = field.has_boundary && plots.length !== 1 && removing("Remove the boundary", null);
    if (field.no_boundary_because) return fill(this.boundary, quiet(field.no_boundary_because), all);
    const chooser = element("input", { type: "file", multiple: true, accept: BOUNDARY_FILES, hidden: true });
    chooser.onchange = async () => {
      const chosen = [...chooser.files];
      chooser.value = "";
      if (chosen.length) await this.bench.change(async () => ({ action: "upload", files: await Promise.all(chosen.map(encoded)) }));
    };
    fill(
      this.boundary,
      buttons(button("Draw a plot", () => this.#startDrawing()), field.on_earth && button("Upload a boundary", () => chooser.click())),
      chooser,
      plots.map(({ name }) => element("p", { className: "entry" }, name, removing("Remove", name))),
      all,
    );
  }

  #startDrawing() {
    this.corners = [];
    this.bench.choose(null);
    const name = element("input");
    const finish = async () => {
      if (await this.bench.change({ action: "draw", name: name.value, corners: this.corners })) this.stopDrawing();
    };
    const back = () => {
      this.corners.pop();
      this.bench.view.drawSketch(this.corners);
    };
    const ends = [changing("Count this plot", finish, { className: "main" }), button("Back a corner", back)];
    fill(this.boundary, quiet(HOW_TO_DRAW), labelled("Its name", name), buttons(ends, button("Cancel", () => this.stopDrawing())));
  }
}
