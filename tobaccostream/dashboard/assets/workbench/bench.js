// The map with its panels: joins clicks, searches and corrections to the store.
import { button, changing, element, fill } from "./dom.js";
import { FieldPanel } from "./field.js";
import { named, under } from "./finding.js";
import { Inspector } from "./inspector.js";
import { LAYERS, LayersPanel } from "./layers.js";
import { FieldView } from "./map.js";

const SEARCH = "Find: plant 12, gap 3, row 7";
const LEAST_HEIGHT_PX = 440;
const SLOW_MS = 400; // after which a change says that it is under way

export function bench(root, store) {
  const made = new Bench(root, store);
  return Object.assign(() => made.follow(), { end: () => made.end() });
}

class Bench {
  view = null;
  #state = null; // that is on show
  #ending = new AbortController();

  constructor(root, store) {
    Object.assign(this, { root, store });
    this.kept = JSON.parse(sessionStorage.getItem(store.address)) ?? {}; // so that a reload shows the same
    this.shown = this.kept.shown ?? Object.fromEntries(Object.keys(LAYERS).map((layer) => [layer, true]));
    this.panels = { Inspect: new Inspector(this), Layers: new LayersPanel(this), Field: new FieldPanel(this) };
    this.tabs = Object.keys(this.panels).map((name) => button(name, () => this.open(name), { role: "tab" }));
    this.canvas = element("div", { className: "canvas", ariaLabel: "Map" }, "Opening the map…");
    this.status = element("p", { className: "status", role: "status" });
    this.undo = changing("", () => this.#undo(), { className: "undo" });
    this.panel = element("div", { className: "panel", role: "tabpanel" });
    const search = element("input", { type: "search", placeholder: SEARCH, ariaLabel: "Find on the map" });
    const onsubmit = (event) => {
      event.preventDefault();
      this.find(search.value);
    };
    const tabs = element("div", { role: "tablist" }, this.tabs);
    this.side = element("div", { className: "side", inert: true }, element("form", { onsubmit }, search), tabs, this.panel);
    const over = element("div", { className: "over" }, this.undo, this.status);
    fill(root, element("div", { className: "frame" }, this.canvas, over), this.side);
    this.undo.hidden = true;
    this.open("Inspect");

    const { signal } = this.#ending;
    store.addEventListener("show", ({ detail }) => this.choose({ kind: "part", id: detail }, true), { signal });
    window.addEventListener("resize", () => this.#fillScreen(), { signal });
  }

  follow() {
    const [before, { state }] = [this.#state, this.store];
    if (!state || state === before) return;
    this.#state = state;
    if (state.ground !== before?.ground) this.#makeMap();
    this.view.repaint();
    this.undo.hidden = !state.undo;
    this.undo.textContent = `Undo: ${state.undo?.text}`;
    Object.values(this.panels).forEach((panel) => panel.follow());
  }

  end() {
    this.#ending.abort();
    this.view?.map.remove();
  }

  open(name) {
    this.tabs.forEach((tab) => (tab.ariaSelected = String(tab.textContent === name)));
    if (name !== "Field" && this.panels.Field.corners) this.panels.Field.stopDrawing();
    fill(this.panel, this.panels[name].root);
  }

  say(text, isProblem = false) {
    this.status.textContent = text;
    this.status.classList.toggle("mark", isProblem);
    if (text) this.status.scrollIntoView({ block: "nearest" }); // on a phone, the panel that asked is below the map
  }

  toggle(layer, isOn) {
    this.shown[layer] = isOn;
    this.view.repaint();
    this.#keep({ shown: this.shown });
  }

  find(text) {
    const thing = named(this.store.state, text);
    if (thing) this.choose(thing, true);
    else this.say(`There is no “${text.trim()}” on this map.`, true);
  }

  choose(thing, isToGoThere = false) {
    this.say("");
    this.view.choose(thing);
    if (thing && isToGoThere) this.view.goTo(thing);
    if (thing) this.open("Inspect");
    this.panels.Inspect.show(thing, true);
    this.#keep({ thing });
  }

  /** Make a change, given as it is asked for or as a function that gives that. Return whether it was made. */
  async change(asked) {
    const slow = setTimeout(() => this.say("Working…"), SLOW_MS);
    try {
      this.say(await this.store.change(asked instanceof Function ? await asked() : asked));
      return true;
    } catch (error) {
      this.say(error.message, true);
      return false;
    } finally {
      clearTimeout(slow);
    }
  }

  async #undo() {
    const { correction, xy } = this.#state.undo;
    if (!(await this.change({ action: "undo", correction })) || !xy) return;
    const said = this.status.textContent;
    this.view.reveal(xy);
    this.choose(under(this.store.state, this.shown, xy, this.view.finest));
    this.say(said);
  }

  #makeMap() {
    const { ground } = this.store.state;
    this.#fillScreen();
    this.view?.map.remove();
    fill(this.canvas);
    const view = (this.view = new FieldView(this.canvas, this.store, this.shown, (xy, event) => this.#clicked(xy, event)));
    const kept = this.kept.ground === ground ? this.kept : {};
    if (kept.position) view.restore(kept.position);
    this.#keep({ ground, position: kept.position, thing: kept.thing });
    this.panels.Inspect.show(kept.thing ?? null);
    view.choose(kept.thing);
    view.map.on("moveend", () => this.#keep({ position: view.position }));
    if (this.panels.Field.corners) this.panels.Field.stopDrawing();
    this.side.inert = false;
    view.ready.then(async () => {
      this.canvas.ariaBusy = "false";
      const whyNot = await view.addDetail().catch((error) => error.message);
      fill(this.panels.Layers.keys.mosaic, whyNot);
      if (whyNot) view.map.once("zoomend", () => this.status.textContent || this.say(whyNot));
    });
  }

  #clicked(xy, event) {
    if (event.detail > 1) return; // a double click zooms
    if (this.panels.Field.corners) this.panels.Field.addCorner(xy);
    else this.choose(under(this.store.state, this.shown, xy, this.view.zoom));
  }

  /** Reach down to the foot of the first screen. */
  #fillScreen() {
    const top = this.root.getBoundingClientRect().top + (this.root.closest("section")?.scrollTop ?? 0);
    this.root.style.setProperty("--height", `${Math.max(innerHeight - top - 12, LEAST_HEIGHT_PX)}px`);
    this.view?.map.invalidateSize();
  }

  #keep(changed) {
    sessionStorage.setItem(this.store.address, JSON.stringify(Object.assign(this.kept, changed)));
  }
}
