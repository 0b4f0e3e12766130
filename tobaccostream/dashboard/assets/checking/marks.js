// One cell's marks: the counted plants, less those that the checker took off, and those that they added.
import { shape } from "./drawing.js";

const ADDED_RADIUS = 13;
const CROSS_RADIUS = 8; // only this puts a mark back, as the true centre is often just beside a wrong one
const RADII = [11, 40]; // of a counted plant's mark: large enough to tap, and not so large as to hide a neighbour
const SAME_PX = 3; // a saved centre this near a counted plant's is that plant

export class Marks {
  isTouched = false; // since they were last kept

  constructor(cell) {
    const isAt = ([x, y], [u, v]) => Math.hypot(x - u, y - v) <= SAME_PX;
    const given = cell.centres ?? cell.counted;
    this.all = [
      ...cell.counted.map((plant) => ({
        at: plant.slice(0, 2),
        radius: Math.min(Math.max(0.5 * plant[2], RADII[0]), RADII[1]),
        kind: given.some((centre) => isAt(centre, plant)) ? "counted" : "removed",
      })),
      ...given.filter((centre) => !cell.counted.some((plant) => isAt(centre, plant))).map(added),
    ];
  }

  get centres() {
    return this.all.filter((mark) => mark.kind !== "removed").map((mark) => mark.at);
  }

  get changes() {
    return this.all.filter((mark) => mark.kind !== "counted").length;
  }

  // A click on a mark takes it off, or puts it back. Elsewhere inside the outline, it adds a plant.
  click(x, y, isInside) {
    const away = (mark) => Math.hypot(mark.at[0] - x, mark.at[1] - y) / (mark.kind === "removed" ? CROSS_RADIUS : mark.radius);
    const [hit] = this.all.filter((mark) => away(mark) <= 1).sort((first, second) => away(first) - away(second));
    if (hit?.kind === "added") this.all.splice(this.all.indexOf(hit), 1);
    else if (hit) hit.kind = hit.kind === "counted" ? "removed" : "counted";
    else if (isInside) this.all.push(added([Math.round(x), Math.round(y)]));
    const isHeard = Boolean(hit) || isInside;
    this.isTouched ||= isHeard;
    return isHeard;
  }

  shapes() {
    return this.all.flatMap(({ at: [cx, cy], radius, kind }) => [
      shape("circle", { class: `mark ${kind}`, cx, cy, r: radius }),
      kind === "removed"
        ? shape("path", { class: "cross", d: `M${cx - 6} ${cy - 6}l12 12m0 -12l-12 12` })
        : shape("circle", { class: "dot", cx, cy, r: 2.2 }),
    ]);
  }
}

const added = (at) => ({ at, radius: ADDED_RADIUS, kind: "added" });
