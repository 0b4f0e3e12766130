"""The stand over several dates, on the places that every date shows. Each date is held against the first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from tobaccostream.agronomy.change import figures
from tobaccostream.agronomy.change.comparing import Match
from tobaccostream.agronomy.change.settings import PAIR
from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Mark, Table
from tobaccostream.records.comparison import NOT_SEEN, Changes, Comparison

COLUMNS = ("plot", "result", "flown_on", "places", "standing", "died", "new", "stand_percent", "reliable")


@dataclass(frozen=True)
class Followed(Table):
    """Places, with a column for each date."""

    plot: np.ndarray
    has_plant: np.ndarray
    has_row: np.ndarray  # in that date's changes; for the first date, in its own lists


def of(matches: Sequence[Match], comparisons: Sequence[Comparison], names: Sequence[str]) -> Comparison:
    """Return the first date against the last, with the table of all, and the marks of those between."""
    last = comparisons[-1]
    reasons = [
        f"Against {name}: {reason}"
        for name, each in zip(names[1:], comparisons[:-1])
        for reason in each.summary["unreliable_because"]
        if reason not in last.summary["unreliable_because"]
    ]
    disorder = [mark.reason for before, after in pairwise(comparisons) for mark in _of_the_order(before, after)]
    marked = [*last.summary["unreliable_figures"], *["change"] * bool(disorder)]
    marked += ["stand_over_time"] * bool(reasons or "change" in marked)
    reasons += disorder
    added = {
        "reliable": last.reliable and not reasons,
        "unreliable_figures": [figure for figure in figures.FIGURES if figure in marked],
        "unreliable_because": last.summary["unreliable_because"] + reasons,
        "warnings": reasons + last.summary["warnings"],
        "stand_over_time": _table(matches, comparisons, names, is_in_order=not disorder),
    }
    return replace(last, summary=last.summary | added)


def _of_the_order(before: Comparison, after: Comparison) -> list[Mark]:
    first, second = before.summary["growth"], after.summary["growth"]
    return figures.of_the_order(before.later, after.later, second / first if first and second else None)


def _table(
    matches: Sequence[Match], comparisons: Sequence[Comparison], names: Sequence[str], is_in_order: bool
) -> list[dict[str, Any]]:
    """Return a row a date, for the whole and then for each plot."""
    changes = [each.changes for each in comparisons]
    places, table = _listed(changes) + _unlisted(matches, changes), []
    surveys = [comparisons[0].earlier, *(each.later for each in comparisons)]
    summaries = [surveys[0].summary, *(each.summary for each in comparisons)]
    for plot in ["", *(each["name"] for each in comparisons[-1].summary["plots"])]:
        own = places[places.plot == plot] if plot else places
        said = [figures.said_of(each, plot) for each in summaries]
        room = np.array([each["still_bare_places"] for each in said[1:]]) - (~own.has_row[:, 1:]).sum(0)
        total = len(own) + max(int(room.min()), 0)  # with those of the lost areas that no date lists
        for date, (name, survey) in enumerate(zip(names, surveys)):
            was, now = own.has_plant[:, date - 1], own.has_plant[:, date]
            died, new = (int(each.sum()) if date else None for each in (was & ~now, ~was & now))
            flown_on, standing = survey.run.flown_at and survey.run.flown_at[:10], int(now.sum())
            share, is_reliable = figures.percent(standing, total), is_in_order and said[date]["reliable"]
            table.append(dict(zip(COLUMNS, (plot, name, flown_on, total, standing, died, new, share, is_reliable))))
    return table


def _listed(changes: Sequence[Changes]) -> Followed:
    """Follow the first date's plants and gaps."""
    shared = np.setdiff1d(_keys(changes[0]), 0)
    for each in changes:
        shared = np.intersect1d(shared, _keys(each[(each.change != NOT_SEEN) & ~each.is_at_edge]))
    rows = [each[np.intersect1d(_keys(each), shared, return_indices=True)[1]] for each in changes]
    has_plant = np.column_stack([shared > 0, *(each.later_id > 0 for each in rows)])
    return Followed(rows[-1].plot, has_plant, np.ones_like(has_plant))


def _unlisted(matches: Sequence[Match], changes: Sequence[Changes]) -> Followed:
    """Follow the places that only later dates list, as in a lost area that was replanted."""
    changes = [each[(_keys(each) == 0) & np.isfinite(each.earlier_xy[:, 0])] for each in changes]
    gate = PAIR.same_place * matches[0].before.view.step
    xy, plot = np.empty((0, 2)), np.empty(0, object)
    for each in reversed(changes):
        judged = each[each.change != NOT_SEEN]
        fresh = judged[Neighbours(xy).nearest(judged.earlier_xy)[0][:, 0] > gate]
        xy, plot = np.vstack([xy, fresh.earlier_xy]), np.r_[plot, fresh.plot]

    has_plant, has_row = np.zeros((2, len(xy), len(changes) + 1), bool)
    is_always_seen = np.ones(len(xy), bool)
    for date, (match, each) in enumerate(zip(matches, changes), 1):
        place, row = neighbours.assign(xy, Neighbours(each.earlier_xy), np.full(len(xy), gate))
        has_row[place, date], has_plant[place, date] = True, each.later_id[row] > 0
        is_seen = match.after.view.shows(match.on_the_later_map(xy))
        is_seen[place] = each.change[row] != NOT_SEEN
        is_always_seen &= is_seen
    return Followed(plot, has_plant, has_row)[is_always_seen]


def _keys(changes: Changes) -> np.ndarray:
    """Name the earlier day's places: plants by their IDs, gaps by their numbers negated, and any other by 0."""
    return changes.earlier_id - changes.earlier_gap
