// The panel on the chosen thing: its looks, and its corrections.
import { button, changing, element, fill } from "./dom.js";
import { named, placeAt, rowsOf } from "./finding.js";

const HINT = "Click a plant, a gap or a row to see its looks. Click the ground to add a plant.";
const GAPS_LISTED = 60;

export class Inspector {
  thing = null;
  #asked = 0;
  #isCorrected = false;
  #visited = new Set();

  /** The bench has the store, and can `choose`, `change` and `say`. */
  constructor(bench) {
    this.bench = bench;
    this.card = element("div", { className: "card" }, element("p", { className: "quiet" }, HINT));
    const tours = [button("Next unsure plant", () => this.#nextPlant()), button("Next gap", () => this.#nextGap())];
    this.root = element("div", {}, element("div", { className: "buttons" }, tours), this.card);
  }

  async show(thing, isToBeSeen = false) {
    const asked = ++this.#asked;
    [this.thing, this.#isCorrected] = [thing, false];
    if (!thing || thing.kind === "part") return fill(this.card, element("p", { className: "quiet" }, HINT));
    this.card.inert = true; // its buttons are about what was chosen before
    const query = { kind: thing.kind, id: thing.id ?? 0, ...(thing.xy && { x: thing.xy[0], y: thing.xy[1] }) };
    const content = await this.bench.store
      .ask("inspect", query)
      .then(async (response) => this.#content(await response.json()))
      .catch((error) => element("p", { className: "quiet" }, error.message));
    if (asked !== this.#asked) return;
    fill(this.card, content);
    this.card.inert = false;
    if (isToBeSeen) this.card.firstChild.scrollIntoView({ block: "nearest" });
  }

  /** The result has changed. What was just corrected here stays on show, with no button left for a second click. */
  follow() {
    if (!this.#isCorrected) this.show(this.thing);
  }

  #content({ title, facts, row, gaps, looks, changes }) {
    const { bench } = this;
    const actions = element("div", { className: "buttons" });
    const said = element("div", {}, facts.map((fact) => element("p", {}, fact)));
    const correct = async (change) => {
      const asked = this.#asked;
      this.#isCorrected = true;
      const isMade = await bench.change(change);
      if (asked !== this.#asked) return;
      if (!isMade) return this.show(this.thing);
      fill(actions, element("p", { className: "done" }, "✓ Saved"));
      fill(said); // it was true before the change
    };
    fill(actions, changes.map(({ text, change }) => changing(text, () => correct(change), { className: "main" })));
    const link = (text, name) => button(text, () => bench.choose(named(bench.store.state, name), true), { className: "link" });
    const look = ({ text, source, picture }) => {
      const image = element("img", { src: bench.store.url("close-up", picture), alt: `A look at ${title}` });
      return element("figure", { title: source ?? "" }, image, element("figcaption", {}, text));
    };
    const someGaps = gaps?.slice(0, GAPS_LISTED).map((id) => [link(`${id}`, `gap ${id}`), " "]);
    return [
      element("h2", {}, title, " ", row && link(`Row ${row}`, `row ${row}`)),
      actions,
      element("div", { className: "looks" }, looks.map(look)),
      said,
      gaps?.length > 0 && element("p", {}, "Gaps: ", someGaps, gaps.length > GAPS_LISTED && "…"),
    ];
  }

  #nextPlant() {
    const { confidence, isAdded } = this.bench.store.state.places;
    const found = rowsOf(this.bench.store.state, ["plant"]).filter((row) => !isAdded[row]);
    this.#visit(found.sort((one, other) => confidence[one] - confidence[other]), "plant");
  }

  #nextGap() {
    this.#visit(rowsOf(this.bench.store.state, ["gap", "green"]), "gap");
  }

  /** Go to the first of these that has not been visited. After the last, start again. */
  #visit(rows, what) {
    const { state } = this.bench.store;
    const keyOf = (row) => `${what} ${state.places.id[row]}`;
    const next = rows.find((row) => !this.#visited.has(keyOf(row)));
    if (next === undefined) {
      rows.forEach((row) => this.#visited.delete(keyOf(row)));
      return this.bench.say(rows.length ? `That was the last ${what}.` : `There is no ${what}.`);
    }
    this.#visited.add(keyOf(next));
    this.bench.choose(placeAt(state, next), true);
  }
}
