// The check-and-teach screen. It moves to the next cell at once, and saves the answers behind it, in order.
import { element, number, some } from "./drawing.js";
import { funnel } from "./funnel.js";
import { Marks } from "./marks.js";
import { showOutcome } from "./outcome.js";
import { keepSteady } from "./steady.js";

const POLL_MS = 500;
const RETRY_MS = 2000;
const PICTURES_AHEAD = 4;
const GONE = "The dashboard does not answer. Keep this page open: your answers are saved as soon as it is back.";
const mounted = new WeakSet();

export async function mount({ parentElement, data }) {
  if (mounted.has(parentElement)) return; // Streamlit calls again whenever the page reruns
  mounted.add(parentElement);
  const text = async (name) => (await fetch(`${data.assets}/${name}`)).text();
  const [css, html] = await Promise.all([text("screen.css"), text("screen.html")]);
  const root = element("div");
  root.className = "screen";
  root.innerHTML = html;
  parentElement.append(element("style", css), root);
  await new Screen(root, data.address).open();
}

class Screen {
  unsaved = {}; // centres, by cell
  saving = null;
  index = 0;

  constructor(root, address) {
    Object.assign(this, { root, address });
    const part = (this.part = Object.fromEntries([...root.querySelectorAll("[id]")].map((each) => [each.id, each])));
    this.settle = keepSteady(part.desk, root);
    // The second click of a double one would pass a cell that nobody has seen, or undo the first.
    const onClick = (target, act) => target.addEventListener("click", (event) => event.detail > 1 || act(event));
    onClick(part.picture, (event) => this.mark(event));
    onClick(part.next, () => this.next());
    part.back.addEventListener("click", () => this.back());
    onClick(part.draw, () => this.start("draw"));
    onClick(part.more, () => this.start("draw", { after: this.state.cells.length }));
    onClick(part.teach, () => this.start("teach"));
    onClick(part["teach-corrections"], () => this.start("teach"));
    onClick(part.stop, () => this.ask("stop").catch((error) => this.say(error.message)));
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("beforeunload", (event) => Object.keys(this.unsaved).length && this.isOffline && event.preventDefault());
    addEventListener("pagehide", () => Object.keys(this.unsaved).length && this.send({ ...this.unsaved }).catch(() => {}));
  }

  async ask(action, given = {}) {
    const options = { method: "POST", body: JSON.stringify(given), keepalive: true };
    const response = await fetch(`${this.address}/${action}`, options).catch(() => null);
    this.isOffline = !response;
    if (!response?.ok) throw new Error(response ? await response.text() : GONE);
    return response.json();
  }

  say(problem) {
    this.part.problem.textContent = problem ?? "";
    this.part.problem.hidden = !problem;
    if (/give its new path/.test(problem)) this.part.where.hidden = false;
    if (!problem) return;
    this.part.problem.scrollIntoView({ block: "nearest" });
    this.settle();
  }

  async open(hasJustEnded = false) {
    try {
      this.state = await this.ask("opened");
    } catch (error) {
      return this.say(error.message);
    }
    const { part, state } = this;
    this.show();
    if (state.cells) {
      part.picture.setAttribute("viewBox", `0 0 ${state.size} ${state.size}`);
      const unchecked = state.cells.findIndex((cell) => cell.checked === null);
      this.go(unchecked < 0 ? state.cells.length - 1 : unchecked);
    }
    const isTaught = state.outcome && (!hasJustEnded || this.doing !== "draw");
    part[state.running ? "busy" : isTaught ? "outcome" : state.cells ? "desk" : "start"].scrollIntoView({ block: "nearest" });
    this.say(hasJustEnded ? state.error : null);
    this.settle();
    if (state.running) this.follow();
  }

  show() {
    const { part, state } = this;
    part.busy.hidden = !state.running;
    part.start.hidden = Boolean(state.running || state.cells);
    part.desk.hidden = Boolean(state.running || !state.cells);
    part.outcome.hidden = Boolean(state.running || !state.outcome);
    part["teach-corrections"].hidden = state.corrections < state.least_checks;
    if (state.outcome) showOutcome(part, state.outcome, state.is_other_ground ? null : state.figures);
    if (state.cells) this.showStanding();
    if (!state.running) return;
    part.doing.textContent = state.running.stopping ? "Stopping" : (state.running.doing ?? "Starting");
    if (state.running.share) part.share.value = state.running.share;
    else part.share.removeAttribute("value");
  }

  showStanding() {
    const { part } = this;
    const { cells, figures, count, intervals, corrections, least_checks, has_more, is_other_ground } = this.state;
    const checked = cells.filter((cell) => cell.checked !== null).length;
    const isOutside = figures && (count < figures.low || count > figures.high);
    part.funnel.toggleAttribute("hidden", !figures);
    if (figures) {
      this.state.intervals = [...intervals.filter((each) => each.cells_checked < figures.cells_checked), figures];
      const range = ` plants, from ${number(figures.low)} to ${number(figures.high)} at 95%`;
      part.interval.replaceChildren(element("b", number(figures.estimate)), range);
      part.funnel.replaceChildren(...funnel(this.state.intervals, count));
      const errors = `${number(figures.missed)} missed and ${number(figures.extra)} extra so far.`;
      const ground = is_other_ground ? " Both are of the ground as it was before the boundary was changed." : "";
      part.meaning.textContent = `${errors} The count of ${number(count)} is ${isOutside ? "outside" : "inside"} the interval.${ground}`;
    } else {
      part.interval.textContent = "The true number of plants shows here after the first cell, and narrows with each.";
    }
    const lacking = least_checks - checked - corrections;
    part.teach.disabled = lacking > 0;
    part.teach.classList.toggle("primary", Boolean(isOutside) && lacking <= 0);
    part.more.hidden = !has_more || checked < cells.length;
    part.lesson.textContent =
      lacking > 0
        ? `Teaching needs ${some(lacking, "more cell")}.`
        : "Stop when you like: each answer is saved. Teaching works best once you have met about 60 errors.";
  }

  go(index) {
    const { part, state } = this;
    if (index < 0 || index >= state.cells.length) return;
    const cell = state.cells[index];
    const picture = (at) => Object.assign(new Image(), { src: `${this.address}/pictures/${at + 1}?draw=${state.draw}` });
    const shown = picture(index);
    Object.assign(this, { index, marks: new Marks(cell), isSeen: false });
    part.photo.setAttribute("href", shown.src);
    shown.decode().then(
      () => this.index === index && ((this.isSeen = true), this.showMarks()),
      () => this.say(`The picture of cell ${index + 1} cannot be shown. Load the page again.`),
    );
    this.ahead = state.cells.slice(index + 1, index + 1 + PICTURES_AHEAD).map((_, step) => picture(index + 1 + step));
    part.ground.setAttribute("d", cell.outline.map((ring) => `M${ring.join("L")}Z`).join(""));
    part.place.textContent = `Cell ${number(index + 1)} of ${number(state.cells.length)}`;
    part.back.disabled = !index;
    this.showMarks();
  }

  showMarks() {
    const { part, marks } = this;
    const cell = this.state.cells[this.index];
    const isLast = this.index === this.state.cells.length - 1;
    const isSaved = cell.checked !== null && !marks.isTouched;
    const typed = cell.checked !== null && !cell.centres ? `; the sheet says ${cell.checked}` : "";
    part.marks.replaceChildren(...marks.shapes());
    part.marked.textContent = `${some(marks.centres.length, "plant")} marked${typed}`;
    part.next.disabled = !this.isSeen || (isLast && isSaved);
    const verdict = typed && isSaved ? `Keep ${cell.checked}` : marks.changes ? "Corrected" : "Right";
    part.next.textContent = isLast && isSaved ? "All cells are checked" : `${verdict}: next`;
  }

  mark(event) {
    const { picture, ground, marked } = this.part;
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    if (this.marks.click(at.x, at.y, ground.isPointInFill(at))) this.showMarks();
    else marked.textContent = "That is outside this cell";
  }

  press(event) {
    const target = event.composedPath()[0];
    const isOurs = this.root.isConnected && !this.part.desk.hidden && !event.altKey && !event.ctrlKey && !event.metaKey;
    if (!isOurs || target.matches("input, textarea, select")) return;
    const isOnControl = target.matches("button, a, summary") && this.root.contains(target);
    const isNext = event.key === "ArrowRight" || (["Enter", " "].includes(event.key) && !isOnControl);
    if (!isNext && event.key !== "ArrowLeft") return;
    event.preventDefault();
    if (event.repeat) return; // a key held down checks nothing
    if (isNext) this.next();
    else this.back();
  }

  next() {
    if (this.part.next.disabled) return;
    // Passing a checked cell leaves its answer alone: it may be a number in the sheet, which the marks do not show.
    if (this.marks.isTouched || this.state.cells[this.index].checked === null) this.keep();
    this.go(this.index + 1);
    this.part.picture.focus({ preventScroll: true });
  }

  back() {
    if (this.marks.isTouched) this.keep();
    this.go(this.index - 1);
  }

  keep() {
    const { centres } = this.marks;
    Object.assign(this.state.cells[this.index], { centres, checked: centres.length });
    this.marks.isTouched = false;
    this.unsaved[this.index + 1] = centres;
    this.saving ??= this.save().finally(() => (this.saving = null));
    this.showMarks();
  }

  send(answers) {
    return this.ask("answer", { draw: this.state.draw, answers });
  }

  // What cannot be saved now, as while Excel holds the sheet, is kept and tried again.
  async save() {
    while (Object.keys(this.unsaved).length) {
      const answers = { ...this.unsaved };
      try {
        Object.assign(this.state, await this.send(answers));
        for (const cell in answers) if (this.unsaved[cell] === answers[cell]) delete this.unsaved[cell];
        this.say(null);
        this.show();
      } catch (error) {
        this.say(`Not saved yet: ${some(Object.keys(this.unsaved).length, "cell")}. ${error.message}`);
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
  }

  async start(action, given = {}) {
    if (this.state.running) return;
    if (this.marks?.isTouched) this.keep();
    this.doing = action;
    this.state.running = {};
    this.say(null);
    this.show();
    this.part.busy.scrollIntoView({ block: "nearest" });
    await this.saving;
    try {
      await this.ask(action, { ...given, footage: this.part.footage.value });
    } catch (error) {
      this.state.running = null;
      this.show();
      return this.say(error.message);
    }
    await this.follow();
  }

  async follow() {
    while (this.root.isConnected) {
      const latest = await this.ask("progress").catch((error) => this.say(error.message));
      if (latest && !latest.running) return this.open(true);
      Object.assign(this.state, latest);
      this.show();
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
  }
}
