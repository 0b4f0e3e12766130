"""Plants in rows: which way the rows run, who stands next in one, and how far apart they are."""

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours

NONE = -1
ROW_REACH = 1.6  # in usual row spacings: rows further apart have a road or a headland between them


def row_directions(points: np.ndarray, around: int) -> np.ndarray:
    """Return the row's direction at each point, as a complex number of either sign.

    Plants stand closer along a row than across it, so the `around` nearest plants vote with their nearest
    neighbour's direction. The length, up to 1, is how well they agree.
    """
    distance, near = Neighbours(points).nearest(points, around)
    where = points @ [1, 1j]
    doubled = np.exp(2j * np.angle(where[near[:, 1]] - where))
    vote = (doubled[near] * np.isfinite(distance)).sum(1) / np.isfinite(distance).sum(1)
    return abs(vote) * np.exp(0.5j * np.angle(vote))


def row_neighbours(points: np.ndarray, direction: np.ndarray, aside: np.ndarray | float, among: int) -> np.ndarray:
    """Return the next point each way along the row, or NONE: the nearest that is at most `aside` off the line."""
    distance, near = (each[:, 1:] for each in Neighbours(points).nearest(points, among + 1))
    where, unit = points @ [1, 1j], np.exp(1j * np.angle(direction))
    theirs = unit[near] * np.where((unit[near] / unit[:, None]).real < 0, -1, 1)
    offset = (where[near] - where[:, None]) * np.exp(-1j * np.angle(theirs + unit[:, None]))  # along a bent row's chord
    inline = np.isfinite(distance) & (abs(offset.imag) < np.minimum(np.reshape(aside, (-1, 1)), abs(offset.real)))
    sides = [inline & (way * offset.real > 0) for way in (1, -1)]
    rows = np.arange(len(points))
    return np.stack([np.where(side.any(1), near[rows, side.argmax(1)], NONE) for side in sides], 1)


def row_spacing(plants: np.ndarray, direction: np.ndarray, nearest: float) -> np.ndarray | None:
    """Return the local mean distance between rows. Both sides count, so paired rows come out right."""
    distance, near = Neighbours(plants).nearest(plants, 24)
    where = plants @ [1, 1j]
    across = ((where[near] - where[:, None]) * np.exp(-1j * np.angle(direction[:, None]))).imag
    sides = []
    for way in (1, -1):
        beyond = np.isfinite(distance) & (way * across > 0.75 * nearest)
        sides.append(np.where(beyond.any(1), abs(across[np.arange(len(plants)), beyond.argmax(1)]), np.nan))
    apart = np.stack(sides, 1)
    if np.isnan(apart).mean() > 0.8:
        return None
    usual = np.mean(np.nanquantile(apart, [0.3, 0.7]))
    fair = apart < ROW_REACH * usual
    return (np.where(fair, apart, 0).sum(1)[near].sum(1) + usual) / (fair.sum(1)[near].sum(1) + 1)
