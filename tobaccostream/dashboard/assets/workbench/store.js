// One result as the server last gave it: its figures and its places, which always come together.
const POLL_MS = 1500; // for what other tabs and programs change
const COLUMNS = ["x", "y", "width", "id", "kind", "confidence", "inDoubt", "isAdded"];
const SILENT = "The dashboard is not answering";
const stores = new Map();

export function storeOf(address) {
  if (!stores.has(address)) stores.set(address, new Store(address));
  return stores.get(address);
}

function unpacked(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const state = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const table = new Float32Array(buffer, 4 + length);
  const places = { length: table.length / COLUMNS.length };
  COLUMNS.forEach((name, column) => {
    const values = (places[name] = new Float32Array(places.length));
    for (let row = 0; row < values.length; row++) values[row] = table[row * COLUMNS.length + column];
  });
  return { ...state, places };
}

class Store extends EventTarget {
  state = null;
  problem = null; // why the state may be out of date
  #watchers = new Set();
  #queue = Promise.resolve(); // requests go one at a time, so an older answer never follows a newer
  #refreshing = null;
  #timer = null;

  constructor(address) {
    super();
    this.address = address;
  }

  url(route, query = {}) {
    return `${this.address}/${route}?${new URLSearchParams({ ground: this.state?.ground ?? "", ...query })}`;
  }

  /** Return the response, or throw an error with a sentence for the user. */
  async ask(route, query, options) {
    const response = await fetch(this.url(route, query), options).catch(() => {
      throw new Error(`${SILENT}, so ${options ? "that may not have been saved" : "this may be out of date"}.`);
    });
    if (response.ok) return response;
    throw new Error(response.status === 400 ? await response.text() : `That failed (error ${response.status}).`);
  }

  watch(draw) {
    this.#watchers.add(draw);
    this.#timer ??= setInterval(() => document.hidden || this.refresh(), POLL_MS);
    return () => {
      this.#watchers.delete(draw);
      if (this.#watchers.size) return;
      clearInterval(this.#timer);
      this.#timer = null;
    };
  }

  refresh() {
    return (this.#refreshing ??= this.#inTurn(() => this.#latest()).finally(() => (this.#refreshing = null)));
  }

  /** Return a sentence on what was done. If it is refused, the state is brought up to date before that is thrown. */
  change(asked) {
    const body = JSON.stringify({ ground: this.state.ground, ...asked });
    return this.#inTurn(async () => {
      try {
        this.#set(unpacked(await (await this.ask("change", {}, { method: "POST", body })).arrayBuffer()), null);
        return this.state.said;
      } catch (error) {
        await this.#latest();
        throw error;
      }
    });
  }

  async #latest() {
    try {
      const response = await this.ask("state", { known: this.state?.revision ?? "" });
      this.#set(response.status === 204 ? this.state : unpacked(await response.arrayBuffer()), null);
    } catch (error) {
      this.#set(this.state, error.message);
    }
  }

  #inTurn(request) {
    const done = this.#queue.then(request);
    this.#queue = done.catch(() => {});
    return done;
  }

  #set(state, problem) {
    if (state === this.state && problem === this.problem) return;
    Object.assign(this, { state, problem });
    this.#watchers.forEach((draw) => draw());
  }
}
