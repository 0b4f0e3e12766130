"""The planting pattern round each plant: the way its row runs, the step along it, and the distance to the next.

All of it is local, so each plot of a survey has its own.
"""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import lattice, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Table

LEAST_PLANTS = 12
AROUND = 24  # the plants or links that make a neighbourhood: about five rows by five places
ANGLES = 24  # bins in half a turn
TIED = 0.55  # a second direction with this share of the best one's votes makes a square or triangular grid
ASIDE = 0.45  # of the distance to the nearest plant: how far off the line the next in a row may stand
LEAST_IN_LINE = 0.7  # share of the plants that must have a neighbour in line, or there are no rows
LEAST_AGREEMENT = 0.5  # of the nearest neighbours on a direction; scattered points reach about 0.2
EVEN = 0.25  # a link this near to the local step, as a share of it, is one step
GRID_EVENNESS = 0.65  # share of such links that shows a grid, where no one direction stands out
ORDERLY = 0.45  # and the share under which plants are too scattered to show their own pattern


@dataclass(frozen=True)
class Pattern(Table):
    direction: np.ndarray  # complex, of length 1 and either sign
    step: np.ndarray
    apart: np.ndarray


def measure(plants: np.ndarray) -> Pattern | None:
    """Return the pattern at each plant, or None if they do not stand in rows."""
    if len(plants) < LEAST_PLANTS:
        return None
    distance, near = Neighbours(plants).nearest(plants, min(AROUND, len(plants)))
    where = plants @ [1, 1j]
    offsets = where[near] - where[:, None]
    nearest = np.median(distance[near, 1], axis=1)
    if not nearest.all():
        return None

    direction = _voted_direction(offsets, near)
    first, second = mutual(lattice.row_neighbours(plants, direction, ASIDE * nearest, 12))
    if len(first) < LEAST_IN_LINE * len(plants):
        return None
    links = where[second] - where[first]
    links_near = Neighbours((plants[first] + plants[second]) / 2).nearest(plants, min(AROUND, len(first)))[1]
    direction = _along_links(links[links_near], direction)
    step, evenness = _step(abs(links)[links_near])
    agreement = np.cos(2 * np.angle(offsets[:, 1] / direction))[near].mean(1)
    if np.median(agreement) < LEAST_AGREEMENT and np.median(evenness) < GRID_EVENNESS:
        return None
    apart = _apart((offsets / direction[:, None]).imag, near, nearest)

    # The survivors of a flood stand too far apart to show a pattern, so they take that of the nearest whole crop.
    orderly = np.isfinite(apart) & (evenness >= ORDERLY)
    if orderly.sum() < LEAST_PLANTS:
        orderly = np.isfinite(apart)
    if not orderly.any():
        return None
    like = np.arange(len(plants))
    like[~orderly] = like[orderly][Neighbours(plants[orderly]).nearest(plants[~orderly])[1][:, 0]]
    return Pattern(direction, step, apart)[like]


def mutual(beside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that chose each other."""
    own, other = np.repeat(np.arange(len(beside)), 2), beside.ravel()
    chosen = (other > own) & (beside[other] == own[:, None]).any(1)
    return own[chosen], other[chosen]


def _voted_direction(offsets: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Plants stand closest along a row, so each votes with the ways to its closest neighbours."""
    closest = offsets[:, 1:5]
    weight = (abs(closest[:, :1]) / abs(closest).clip(1e-12)) ** 4
    angle = np.round(np.angle(closest) / np.pi * ANGLES).astype(int) % ANGLES
    ballots = np.zeros((len(near), ANGLES), np.float32)
    np.add.at(ballots, (np.arange(len(near))[:, None], angle), weight.astype(np.float32))
    turn = np.pi * (np.arange(ANGLES)[:, None] - np.arange(ANGLES)) / ANGLES
    alike = np.cos(turn) ** 2  # of two bins: 1 for the same, 0 at right angles
    votes = np.zeros_like(ballots)
    for neighbour in near.T:
        votes += ballots[neighbour]
    votes = votes @ (alike**12).astype(np.float32)  # about 12 degrees of slack

    # On a grid two or three ways are as good. Each patch of it takes one, by all its votes together.
    best = votes.argmax(1)
    tied = (votes * (alike[best] < 0.6)).max(1) > TIED * votes.max(1)
    on_grid = np.flatnonzero(tied[near].mean(1) > 0.3)
    first, second = np.repeat(on_grid, 8), near[on_grid, 1:9].ravel()
    patch = neighbours.components(len(near), first, second)
    totals = np.zeros_like(votes)
    np.add.at(totals, patch[on_grid], votes[on_grid])
    best[on_grid] = (votes[on_grid] * (0.3 + alike[totals.argmax(1)[patch[on_grid]]] ** 2)).argmax(1)
    return np.exp(1j * np.pi * best / ANGLES)


def _along_links(links: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Sharpen the directions: along a row, the errors of successive links cancel. Another plot's links have no say."""
    doubled = links**2 / abs(links).clip(1e-12)
    alike = (doubled / direction[:, None] ** 2).real > 0.3 * abs(doubled)
    return np.exp(0.5j * np.angle((doubled * alike).sum(1) + 1e-9 * direction**2))


def _step(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of the links that span no gap, and the share of the links that are close to it."""
    step = np.sort(lengths, axis=1)[:, [int(0.3 * lengths.shape[1])]]
    single = (lengths < 1.55 * step) & (lengths > 0.55 * step)
    step = (lengths * single).sum(1, keepdims=True) / single.sum(1, keepdims=True).clip(1)
    return step[:, 0], (abs(lengths - step) < EVEN * step).mean(1)


def _apart(across: np.ndarray, near: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Return the local mean distance between rows, or NaN. Both sides count, so paired rows come out right."""
    everyone, sides = np.arange(len(near)), []
    for way in (1, -1):
        beyond = way * across > 0.65 * nearest[:, None]
        sides.append(np.where(beyond.any(1), abs(across[everyone, beyond.argmax(1)]), np.inf)[near])
    apart = np.sort(np.hstack(sides), axis=1)
    known = np.isfinite(apart).sum(1)
    usual = (apart[everyone, known * 3 // 10] + apart[everyone, known * 7 // 10]) / 2
    fair = apart < lattice.ROW_REACH * usual[:, None]
    return np.where(known > 0.2 * apart.shape[1], np.where(fair, apart, 0).sum(1) / fair.sum(1).clip(1), np.nan)
