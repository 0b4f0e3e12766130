// Before and after teaching.
import { element, number, some } from "./drawing.js";

export function showOutcome(part, outcome, figures) {
  const { before, after, counts } = outcome;
  const scores = (words) => [before, after].map(words);
  const held = `Missed, of ${some(before.plants, "plant")} kept back from teaching`;
  const rows = [
    ...(counts ? countRows(counts, figures) : []),
    [held, ...scores((score) => number(score.missed))],
    ["False finds there", ...scores((score) => number(score.false))],
    ["Confidence in those plants", ...scores((score) => score.confidence.toFixed(2))],
  ];
  part.verdict.textContent = outcome.kept_old
    ? "Teaching made the model no better, so the count stays as it was"
    : `Taught: ${some(counts[1].count, "plant")}, where ${number(counts[0].count)} were counted before`;
  part.compared.replaceChildren(
    ...rows.map(([name, ...values]) => element("tr", element("th", name), ...values.map((each) => element("td", each)))),
  );
  const next = outcome.kept_old
    ? "If the count is wrong, check more cells and teach again."
    : `Later counts can choose the model ${outcome.model}.`;
  part.taught.textContent = `${outcome.taught} ${next}`;
  part.onward.hidden = !outcome.address;
  part.recount.href = outcome.address ?? "";
  part.recheck.href = `${outcome.address}&view=check`;
}

function countRows(counts, figures) {
  const word = (isSo) => (isSo ? "yes" : "no");
  const rows = [
    ["Plants counted", ...counts.map((each) => number(each.count))],
    ["Reliable", ...counts.map((each) => word(each.reliable))],
  ];
  if (!figures) return rows;
  const within = counts.map(({ count }) => word(figures.low <= count && count <= figures.high));
  return [...rows, [`Within the audit's ${number(figures.low)} to ${number(figures.high)}`, ...within]];
}
