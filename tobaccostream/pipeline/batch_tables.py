"""A batch's two tables: a row for each survey, and a row for each plot of the boundary.

`batch.json` lists the surveys and the plots. The figures are always read from the results as they are now, so the
tables can follow a correction or an audit without the footage.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tobaccostream.agronomy.boundary import Boundary
from tobaccostream.errors import InputError
from tobaccostream.outputs import tables
from tobaccostream.pipeline.batch import PENDING, Outcome, summary_in
from tobaccostream.pipeline.batch_plan import EARLIER
from tobaccostream.pipeline.stored import BATCH_LISTING as LISTING
from tobaccostream.sources import finding
from tobaccostream.sources.finding import Unread
from tobaccostream.support.storage import held, replacing

Row = dict[str, Any]
FIGURES = ("count", "complete", "reliable", "possible_doubles", "missing_plants", "stand_percent", "plants_per_ha")
SURVEY_COLUMNS = ("survey", *FIGURES, "folder", "notes", "from_folder", "flown_on", "flown_time", "lat", "lon")
SOURCE_COLUMNS = ("result_folder", "other_surveys")
NOT_SURVEYED = "No flight that could be counted surveyed this plot."


@dataclass(frozen=True)
class Tables:
    surveys: list[Row]
    plots: list[Row]
    notes: list[str]  # on the boundary

    def files(self) -> dict[str, bytes]:
        figures = (*tables.PLOT_COLUMNS, *SOURCE_COLUMNS)
        attributes = dict.fromkeys(key for row in self.plots for key in row if key not in figures)
        both = (("surveys.csv", self.surveys, SURVEY_COLUMNS), ("plots.csv", self.plots, (*attributes, *figures)))
        return {name: tables.records_as_csv(rows, header) for name, rows, header in both if rows}

    def save(self, out: Path) -> None:
        for name, data in self.files().items():
            with replacing(out / name) as partial:
                partial.write_bytes(data)


def write(outcomes: Sequence[Outcome], unread: Sequence[Unread], boundary: Boundary, out: Path) -> Tables:
    listed = {
        "surveys": _listed(outcomes, unread),
        "plots": [{"name": plot.name, "attributes": plot.attributes} for plot in boundary.plots],
        "notes": boundary.notes,
    }
    with replacing(out / LISTING) as partial:
        partial.write_text(json.dumps(listed, indent=1))
    made = _tables(listed, {each.task.folder.name: each.summary for each in outcomes})
    if not made.plots and (out / "plots.csv").exists():  # an earlier run's, which these results may no longer bear out
        (out / EARLIER).mkdir(exist_ok=True)
        (out / "plots.csv").replace(out / EARLIER / "plots.csv")
    made.save(out)
    return made


def listing(out: Path) -> dict[str, Any]:
    try:
        listed = json.loads((out / LISTING).read_bytes())
        return {key: listed[key] for key in ("surveys", "plots", "notes")}
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{out / LISTING} is damaged. Count the batch again: its results are kept.") from error


def read(out: Path) -> Tables:
    """Return a batch's tables as its results now stand."""
    listed = listing(out)
    folders = [row["folder"] for row in listed["surveys"] if "folder" in row]
    return _tables(listed, {name: summary_in(out / name) for name in folders})


def catch_up(out: Path) -> None:
    """Write the tables again if they no longer agree with the results."""
    with suppress(OSError, InputError), held(out, ""):  # not while Excel has one open, or the batch is counting
        made = read(out)
        if any((out / name).read_bytes() != data for name, data in made.files().items()):
            made.save(out)


def about_plots(plots: list[Row]) -> list[str]:
    if not plots:
        return []
    counted = [row for row in plots if row["count"] is not None]
    lines = [f"{len(counted)} of {len(plots)} plots were surveyed, {sum(row['reliable'] for row in counted)} reliably."]
    if repeated := sum(bool(row["other_surveys"]) for row in plots):
        lines.append(f"Plots in more than one survey: {repeated}. Each has one row, and other_surveys names the rest.")
    return lines


def _listed(outcomes: Sequence[Outcome], unread: Sequence[Unread]) -> list[Row]:
    """A file that cannot be read has a row too, and the raw photos of a folder have one together."""
    rows = [_listed_survey(each) for each in outcomes]
    raw = defaultdict(list)
    for each in unread:
        if each.other_format:
            raw[each.path.parent].append(each)
        else:
            rows.append({"survey": each.name, "notes": each.why})
    rows += [{"survey": photos[0].name, "notes": " ".join(finding.left_out(photos))} for photos in raw.values()]
    return sorted(rows, key=lambda row: row["survey"])


def _listed_survey(outcome: Outcome) -> Row:
    task = outcome.task
    row: Row = {"survey": task.title, "from_folder": task.owner, "notes": outcome.failure}
    row |= {"flown_on": f"{task.flown:%Y-%m-%d}", "flown_time": f"{task.flown:%H:%M}"} if task.flown else {}
    row |= zip(("lat", "lon"), task.place or ())
    return row | ({"folder": task.folder.name} if outcome.summary else {})


def _tables(listed: dict[str, Any], summaries: dict[str, dict[str, Any] | None]) -> Tables:
    surveys = [_with_figures(row, summaries.get(row.get("folder"))) for row in listed["surveys"]]
    surveyed: dict[str, list[Row]] = defaultdict(list)
    for survey in sorted(surveys, key=_when, reverse=True):
        summary = summaries.get(survey.get("folder", ""))
        for row in tables.plot_rows(summary) if summary else ():
            source = {"flown_on": survey.get("flown_on"), "result_folder": survey["folder"]}
            surveyed[row["plot_name"]].append(row | source)
    unfinished = any(row["notes"] == PENDING for row in surveys)
    plots = [_plot_row(plot, surveyed[plot["name"]], unfinished) for plot in listed["plots"]]
    return Tables(surveys, plots, listed["notes"])


def _when(survey: Row) -> tuple[str, ...]:
    return survey.get("flown_on", ""), survey.get("flown_time", ""), survey["survey"]


def _with_figures(row: Row, summary: dict[str, Any] | None) -> Row:
    if summary:
        return row | {key: summary[key] for key in FIGURES} | {"notes": " ".join(summary["warnings"])}
    return row | {"notes": f"Its result, {row['folder']}, is gone or damaged."} if "folder" in row else row


def _plot_row(plot: dict[str, Any], latest_first: list[Row], unfinished: bool) -> Row:
    """Give a plot one row, so that no sum counts it twice: that of its latest reliable survey, or its fullest."""
    best, *others = sorted(latest_first, key=_shortfall) or [_not_surveyed(plot, unfinished)]
    return best | {"other_surveys": "; ".join(each["result_folder"] for each in others)}


def _shortfall(row: Row) -> tuple[bool, float]:
    return (False, 0) if row["reliable"] else (True, round(row["missed_share"] or 0, 1))


def _not_surveyed(plot: dict[str, Any], unfinished: bool) -> Row:
    entry = plot | {"reliable": False, "unreliable_because": [PENDING if unfinished else NOT_SURVEYED]}
    return tables.plot_rows({"plots": [entry], "flown_at": None})[0]
