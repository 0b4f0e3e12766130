// Draws one square of the map on a canvas. A view has the square's corner on the map, its zoom and its size in pixels.
// Blue and orange, as on the printed map: colour-blind readers can tell them apart.
export const COLOURS = {
  plant: "#2b8cff",
  added: "#00e0ff",
  outside: "#b4b4b4",
  gap: "#ff6e00",
  green: "#00a86b",
  rejected: "#ff2d55",
  doubt: "#ffe600",
  row: "#ffffff",
  plot: "#ffffff",
};
const RING_FROM_PX = 12; // a plant this wide is ringed, so that its leaves show; a smaller one gets a dot
const ROWS_FROM_PX = 9; // between rows, from which their lines are drawn
export const NUMBER_PX = 13; // from the ring of a row's first place to its number
const NUMBER_ROOM_PX = 30;
const EVERY = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const MARGIN_PX = 24; // round a square, within which something may reach into it

export const LAYER_OF = { plant: "plants", outside: "plants", rejected: "plants", gap: "gaps", green: "doubt" };

export function paintMosaic(pen, view, image, [[a, c, e], [b, d, f]]) {
  const { zoom, x, y } = view;
  pen.transform(a * zoom, b * zoom, c * zoom, d * zoom, (e - x) * zoom, (f - y) * zoom);
  pen.imageSmoothingQuality = "medium";
  pen.drawImage(image, 0, 0);
}

export function paintSigns(pen, view, state, shown) {
  pen.lineJoin = "round";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  if (shown.bare) state.bare.forEach((area) => paintArea(pen, view, area.rings, state.bare_colours[area.kind]));
  if (shown.rows && showsRows(state, view.zoom)) {
    const lines = pathOf(view, state.rows.map((row) => row.line));
    stroke(pen, lines, `${COLOURS.row}90`, 1);
  }
  paintPlaces(pen, view, state, shown);
  if (shown.plots) outlined(pen, pathOf(view, state.plots.flatMap((plot) => plot.rings)), COLOURS.plot, 2);
  if (shown.rows) rowNumbers(state, view.zoom).forEach(({ id, xy }) => paintWord(pen, view, id, xy));
}

export const showsRows = (state, zoom) => state.row_spacing * zoom >= ROWS_FROM_PX;

/** Return the number and the place of each row that there is room to number. */
export function rowNumbers(state, zoom) {
  const every = EVERY.find((each) => each * state.row_spacing * zoom >= NUMBER_ROOM_PX);
  const wanted = state.rows.filter((row) => row.id % every === 0 && row.is_numbered);
  return wanted.map(({ id, line: [[x, y], [nextX, nextY]] }) => {
    const out = (NUMBER_PX / zoom + 0.7 * state.plant_width) / (Math.hypot(x - nextX, y - nextY) || 1);
    return { id, xy: [x + (x - nextX) * out, y + (y - nextY) * out] };
  });
}

function paintPlaces(pen, view, { places, kinds, plant_width }, shown) {
  const isRinged = plant_width * view.zoom >= RING_FROM_PX;
  const paths = new Map(["doubt", ...kinds, "added"].map((name) => [name, { dots: new Path2D(), rings: new Path2D() }]));
  for (let row = 0; row < places.length; row++) {
    const x = (places.x[row] - view.x) * view.zoom;
    const y = (places.y[row] - view.y) * view.zoom;
    const width = places.width[row] * view.zoom;
    const reach = width + MARGIN_PX;
    if (x < -reach || y < -reach || x > view.size + reach || y > view.size + reach) continue;
    const kind = kinds[places.kind[row]];
    const isCrop = (kind === "plant" || kind === "outside") && !places.isAdded[row];
    const radius = isRinged ? 0.7 * width : isCrop ? Math.max(width / 3.5, 0.6) : Math.max(width / 2.2, 1.3);
    if (shown.doubt && places.inDoubt[row]) circle(paths.get("doubt").rings, x, y, radius + (isRinged ? 3 : 1.2));
    if (!shown[LAYER_OF[kind]]) continue;
    const { dots, rings } = paths.get(places.isAdded[row] ? "added" : kind);
    if (kind === "rejected") cross(rings, x, y, Math.max(width / 2.5, 3));
    else if (isRinged) circle(rings, x, y, radius);
    else if (radius > 1.2) circle(dots, x, y, radius);
    else {
      pen.fillStyle = COLOURS[kind]; // tens of thousands of specks are far quicker one by one than as a path
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    }
  }
  for (const [name, { dots, rings }] of paths) {
    pen.fillStyle = COLOURS[name];
    pen.fill(dots);
    stroke(pen, rings, COLOURS[name], isRinged ? 2 : 1);
  }
}

function circle(path, x, y, radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

function cross(path, x, y, reach) {
  for (const side of [-reach, reach]) {
    path.moveTo(x - reach, y - side);
    path.lineTo(x + reach, y + side);
  }
}

export function pathOf(view, lines) {
  const path = new Path2D();
  for (const line of lines) {
    line.forEach(([x, y], index) => path[index ? "lineTo" : "moveTo"]((x - view.x) * view.zoom, (y - view.y) * view.zoom));
  }
  return path;
}

function paintArea(pen, view, rings, colour) {
  const path = pathOf(view, rings);
  pen.fillStyle = `${colour}50`;
  pen.fill(path, "evenodd");
  stroke(pen, path, colour, 2);
}

function stroke(pen, path, strokeStyle, lineWidth) {
  Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
}

function outlined(pen, path, colour, width) {
  stroke(pen, path, "#1e1e1e", width + 2);
  stroke(pen, path, colour, width);
}

function paintWord(pen, view, text, [x, y]) {
  const at = [(x - view.x) * view.zoom, (y - view.y) * view.zoom];
  if (at.some((each) => each < -MARGIN_PX || each > view.size + MARGIN_PX)) return;
  Object.assign(pen, { font: "600 12px sans-serif", strokeStyle: "#1e1e1e", lineWidth: 3, fillStyle: "#fff" });
  pen.strokeText(text, ...at);
  pen.fillText(text, ...at);
}
