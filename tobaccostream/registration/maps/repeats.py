"""Tell what is a place's own from what repeats along the rows.

A planter's wheel sets the same uneven steps at every turn, and a blocked cup leaves the same gap. Such a trait agrees
between any two fields that the machine planted, so it proves nothing.
"""

import numpy as np

from tobaccostream.registration.maps.settings import PROVE
from tobaccostream.registration.maps.stand import Stand

LEAST_WITNESSES = 15  # of a correlation


def shares(places: Stand) -> tuple[float, float, float]:
    """Return the share of the steps' unevenness, of the sizes' and of the gaps' that surely comes round again."""
    rows = places[places.slot >= 0]
    standing = np.where(rows.is_plant, 1, np.nan)

    def laid_out(values: np.ndarray) -> np.ndarray:
        line = np.full(rows.slot.max(initial=0) + PROVE.longest_repeat + 1, np.nan, complex)
        line[rows.slot] = values
        return line

    steps = np.diff(laid_out(rows.where * standing), append=np.nan)[rows.slot] / rows.step
    return _repeated(laid_out(steps)), _repeated(laid_out(rows.size * standing)), _repeated(laid_out(rows.is_plant))


def _repeated(line: np.ndarray) -> float:
    """Return the highest correlation of a line with itself, beyond the next places' and beyond chance."""
    known = line[np.isfinite(line)]
    if len(known) < LEAST_WITNESSES:
        return 0
    line = (line - known.mean()) / max(known.std(), 1e-9)
    correlations = [0.0]
    for lag in range(1, PROVE.longest_repeat + 1):
        products = (line[lag:] * line[:-lag].conj()).real
        products = products[np.isfinite(products)]
        correlations.append(products.mean() - PROVE.repeat_errors / len(products) ** 0.5 if len(products) else 0)
    # A patch of gaps or of small plants also makes neighbours alike, but that fades with distance and never returns.
    return float((correlations[1:] - np.minimum.accumulate(np.maximum(correlations[1:], 0))).max())
