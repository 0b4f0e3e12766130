"""The stand over several dates, on the places of the first that every date shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tobaccostream.agronomy.change import figures
from tobaccostream.records.comparison import NEW, NOT_SEEN, SURVIVED, Changes, Comparison

COLUMNS = ("plot", "result", "flown_on", "places", "standing", "died", "new", "stand_percent", "reliable")


def stand_over_time(comparisons: Sequence[Comparison], names: Sequence[str]) -> list[dict[str, Any]]:
    """Return a row a date, for the whole and then for each plot. Each comparison is of the first date with another."""
    keys = [_keys(each.changes[each.changes.change != NOT_SEEN]) for each in comparisons]
    shared = np.unique(keys[0][keys[0] != 0])
    for own, each in zip(keys, comparisons):
        shared = np.setdiff1d(np.intersect1d(shared, own), each.changes.earlier_id[each.changes.is_at_edge])
    rows = [each.changes[np.intersect1d(_keys(each.changes), shared, return_indices=True)[1]] for each in comparisons]
    stands = np.array([shared > 0, *((each.change == SURVIVED) | (each.change == NEW) for each in rows)])
    surveys = [comparisons[0].earlier, *(each.later for each in comparisons)]

    table = []
    for plot in ["", *(each["name"] for each in comparisons[-1].summary["plots"])]:
        own = stands[:, rows[-1].plot == plot] if plot else stands
        is_reliable = [surveys[0].reliable, *(_is_reliable(each, plot) for each in comparisons)]
        for date, (name, survey) in enumerate(zip(names, surveys)):
            changed = (own[date - 1] & ~own[date], ~own[date - 1] & own[date])
            died, new = (int(each.sum()) if date else None for each in changed)
            flown_on, places, standing = survey.run.flown_at and survey.run.flown_at[:10], own.shape[1], own[date].sum()
            share = figures.percent(int(standing), places)
            table.append(
                dict(zip(COLUMNS, (plot, name, flown_on, places, int(standing), died, new, share, is_reliable[date])))
            )
    return table


def _keys(changes: Changes) -> np.ndarray:
    """Name the earlier day's places: plants by their IDs, gaps by their numbers negated, and any other by 0."""
    return changes.earlier_id - changes.earlier_gap


def _is_reliable(comparison: Comparison, plot: str) -> bool:
    said = next((each for each in comparison.summary["plots"] if each["name"] == plot), comparison.summary)
    return bool(said["reliable"])
