"""A batch's two tables: a row for each survey, and a row for each plot of the boundary."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tobaccostream.agronomy.boundary import Plot
from tobaccostream.outputs import tables
from tobaccostream.pipeline.batch import PENDING, Outcome
from tobaccostream.pipeline.batch_plan import EARLIER
from tobaccostream.sources import finding
from tobaccostream.sources.finding import Unread
from tobaccostream.support.storage import replacing

Row = dict[str, Any]
FIGURES = ("count", "complete", "reliable", "possible_doubles", "missing_plants", "stand_percent", "plants_per_ha")
SURVEY_COLUMNS = ("survey", *FIGURES, "folder", "notes", "from_folder", "flown_on", "flown_time", "lat", "lon")
SOURCE_COLUMNS = ("result_folder", "other_surveys")
NOT_SURVEYED = "No flight that could be counted surveyed this plot."


def survey_rows(outcomes: Sequence[Outcome], unread: Sequence[Unread]) -> list[Row]:
    """A file that cannot be read has a row too, and the raw photos of a folder have one together."""
    rows = [_survey_row(each) for each in outcomes]
    raw = defaultdict(list)
    for each in unread:
        if each.other_format:
            raw[each.path.parent].append(each)
        else:
            rows.append({"survey": each.name, "notes": each.why})
    rows += [{"survey": photos[0].name, "notes": " ".join(finding.left_out(photos))} for photos in raw.values()]
    return sorted(rows, key=lambda row: row["survey"])


def _survey_row(outcome: Outcome) -> Row:
    task, summary = outcome.task, outcome.summary
    row: Row = {"survey": task.title, "from_folder": task.owner, "notes": outcome.failure}
    row |= {"flown_on": f"{task.flown:%Y-%m-%d}", "flown_time": f"{task.flown:%H:%M}"} if task.flown else {}
    row |= zip(("lat", "lon"), task.place or ())
    if summary:
        row |= {key: summary[key] for key in FIGURES}
        row |= {"folder": task.folder.name, "notes": " ".join(summary["warnings"])}
    return row


def plot_rows(outcomes: Sequence[Outcome], plots: Sequence[Plot]) -> list[Row]:
    """Give a plot one row, so that no sum counts it twice: that of its latest reliable survey, or its fullest."""
    surveyed: dict[str, list[Row]] = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda each: (str(each.task.flown or ""), each.task.title), reverse=True):
        if outcome.summary and outcome.task.options.boundary:
            for row in tables.plot_rows(outcome.summary):
                flown_on = outcome.task.flown and f"{outcome.task.flown:%Y-%m-%d}"
                surveyed[row["plot_name"]].append(
                    row | {"flown_on": flown_on, "result_folder": outcome.task.folder.name}
                )
    rows, unfinished = [], any(each.failure == PENDING for each in outcomes)
    for plot in plots:
        best, *others = sorted(surveyed[plot.name], key=_shortfall) or [_not_surveyed(plot, unfinished)]
        rows.append(best | {"other_surveys": "; ".join(each["result_folder"] for each in others)})
    return rows


def _shortfall(row: Row) -> tuple[bool, float]:
    return (False, 0) if row["reliable"] else (True, round(row["missed_share"] or 0, 1))


def _not_surveyed(plot: Plot, unfinished: bool) -> Row:
    why = PENDING if unfinished else NOT_SURVEYED
    entry = {"name": plot.name, "attributes": plot.attributes, "reliable": False, "unreliable_because": [why]}
    return tables.plot_rows({"plots": [entry], "flown_at": None})[0]


def write(
    outcomes: Sequence[Outcome], unread: Sequence[Unread], boundary: Sequence[Plot], out: Path
) -> tuple[list[Row], list[Row]]:
    """Write the tables, and return the rows of each."""
    surveys, plots = survey_rows(outcomes, unread), plot_rows(outcomes, boundary)
    if not plots and (out / "plots.csv").exists():  # an earlier run's, which these results may no longer bear out
        (out / EARLIER).mkdir(exist_ok=True)
        (out / "plots.csv").replace(out / EARLIER / "plots.csv")
    figures = (*tables.PLOT_COLUMNS, *SOURCE_COLUMNS)
    attributes = dict.fromkeys(key for row in plots for key in row if key not in figures)
    for name, rows, header in (("surveys.csv", surveys, SURVEY_COLUMNS), ("plots.csv", plots, (*attributes, *figures))):
        if rows:
            with replacing(out / name) as partial:
                partial.write_bytes(tables.records_as_csv(rows, header))
    return surveys, plots
