"""From checked cells to the true count: the count, plus each error found over its chance of being found.

The interval treats each error as one of a gamma-distributed number like it in the cells not checked. On each side,
half the resamples also allow for one more wrong cell than was found. That is the mid-p interval for weighted counts,
and it is why finding no error does not make the interval a point.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tobaccostream.agronomy.audit.drawing import Drawn
from tobaccostream.agronomy.audit.settings import AUDIT
from tobaccostream.records import Mark

TAIL = 0.025  # on each side of a 95% interval


def figures(
    drawn: Sequence[Drawn], checked: Sequence[int], count: int, plot: str | None = None, tail: float = TAIL
) -> dict[str, Any]:
    """Return the estimate from the first cells, which `checked` has the true numbers of: of all, or of one plot."""
    threshold = drawn[len(checked) - 1].next_priority
    own = [(cell, true) for cell, true in zip(drawn, checked) if plot in (None, cell.plot)]
    error = np.array([true - cell.counted for cell, true in own], int)
    # Each stands for so many cells, itself included.
    stands_for = np.array([max(threshold / cell.weight, 1) * cell.with_edge for cell, _ in own])
    ordinary = max(threshold, 1) * (np.mean([cell.with_edge for cell, _ in own]) if own else 1)
    plants, rng = sum(true for _, true in own), np.random.default_rng(0)

    def unchecked(cells: np.ndarray) -> np.ndarray:
        """Resample how many cells like each are among those not checked."""
        return rng.gamma(1 - 1 / cells, cells, (AUDIT.resamples, len(cells)))

    def unfound(is_like: np.ndarray, cells: float) -> np.ndarray:
        """Resample what one more wrong cell that stands for so many would add, or one like those found if worse."""
        whole_cell = AUDIT.cell_places * unchecked(np.array([cells]))[:, 0]
        at_stake = abs(error[is_like]) * (stands_for[is_like] - 1)
        typical = (at_stake**2).sum() / at_stake.sum() if at_stake.any() else 0
        size = rng.exponential(typical, AUDIT.resamples) if typical > whole_cell.mean() else whole_cell
        return size * (np.arange(AUDIT.resamples) % 2)

    # Once the crop has been found on ground that was thought empty, or if hardly any was counted, it may be where the
    # draw is thinnest.
    is_spare = np.array([cell.is_spare for cell, _ in own], bool)
    is_at_large = (error[is_spare] > 0).sum() >= AUDIT.spread_cells or count < AUDIT.a_crop
    thinnest = np.quantile(stands_for[is_spare], 0.75) if is_at_large and is_spare.any() else 0
    totals = count + (1 + unchecked(stands_for[error != 0])) @ error[error != 0]
    low = np.quantile(totals - unfound(error < 0, ordinary), tail)
    high = np.quantile(totals + unfound(error > 0, max(ordinary, thinnest)), 1 - tail)
    estimate = max(round(count + error @ stands_for), plants)
    return {
        "estimate": estimate,
        "low": min(max(int(np.floor(low)), plants), estimate),
        "high": max(int(np.ceil(high)), estimate + (threshold > 0)),
        "cells_checked": len(own),
        "plants_checked": plants,
        "missed": int(error.clip(0).sum()),
        "extra": int((-error).clip(0).sum()),
    }


def marks(audited: dict[str, Any] | None, count: int, where: str = "") -> list[Mark]:
    """A count outside its own interval is not reliable."""
    if not audited or audited["low"] <= count <= audited["high"]:
        return []
    found = "{estimate:,} plants{0} ({low:,} to {high:,})".format(where, **audited)
    remedy = "Use the audit's figure, or teach the model this field with `tobaccostream train` and count again."
    return [Mark(f"The audit finds {found}, not the {count:,} counted. {remedy}", ("count", "stand"))]
