// The interval after each cell, beside the count.
import { number, shape } from "./drawing.js";

const PLOT = { right: 310, top: 10, bottom: 110 };
const LEAST_CELLS = 30; // across the chart
const ROOM = 1.5; // the chart's height, in latest intervals to each side: the first ones are far wider, and are cut off
const LINE_PX = 15;

export function funnel(intervals, count) {
  const last = intervals.at(-1);
  const room = ROOM * Math.max(last.high - last.low, 2);
  const low = Math.max(Math.min(last.low - room, count - room / 4), 0);
  const high = Math.max(last.high + room, count + room / 4);
  const x = (cells) => (PLOT.right * (cells - 1)) / (Math.max(last.cells_checked, LEAST_CELLS) - 1);
  const y = (plants) => PLOT.bottom - (PLOT.bottom - PLOT.top) * Math.min(Math.max((plants - low) / (high - low), 0), 1);
  const points = (key) => intervals.map((each) => `${x(each.cells_checked)},${y(each[key])}`);

  // The two labels move apart where they would overlap.
  const way = last.estimate >= count ? 1 : -1;
  const apart = (way * Math.max(LINE_PX - Math.abs(y(count) - y(last.estimate)), 0)) / 2;
  const label = (at, text) => shape("text", { x: PLOT.right + 6, y: at + 4 }, text);
  return [
    shape("polygon", { class: "band", points: [...points("high"), ...points("low").reverse()].join(" ") }),
    shape("polyline", { class: "estimate", points: points("estimate").join(" ") }),
    shape("line", { class: "count", x1: 0, x2: PLOT.right, y1: y(count), y2: y(count) }),
    label(y(last.estimate) - apart, `audit ${number(last.estimate)}`),
    label(y(count) + apart, `counted ${number(count)}`),
    shape("text", { x: 0, y: 127 }, `Cells checked: ${number(last.cells_checked)}`),
  ];
}
