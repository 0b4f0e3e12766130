"""Rows, straight or curved, and the empty planting places in them."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import lattice, neighbours
from tobaccostream.geometry.lattice import NONE
from tobaccostream.geometry.neighbours import Neighbours

LEAST_PLANTS = 12
LEAST_IN_ROWS = 0.7  # share of the plants that must have a neighbour in line, or there are no rows
LONGEST_GAP = 25  # steps; a longer break ends the row
PATH_ROWS = 5  # a break that runs across this many rows is a path


@dataclass(frozen=True)
class Rows:
    """Arrays over the plants and then the gaps, so that both belong to a row and a block."""

    gaps: np.ndarray
    row: np.ndarray  # NONE for a plant outside any row
    block: np.ndarray
    step: np.ndarray  # along the row, at each place
    apart: np.ndarray  # between rows, at each place


def find(plants: np.ndarray) -> Rows | None:
    if len(plants) < LEAST_PLANTS:
        return None
    direction = lattice.row_directions(plants, 30)
    nearest = float(np.median(neighbours.spacing(plants)))
    first, second = _joined(lattice.row_neighbours(plants, direction, 0.45 * nearest, 12))
    if len(first) < LEAST_IN_ROWS * len(plants) or np.median(abs(direction)) < 0.5:
        return None
    direction = _along_links(plants, direction, first, second, nearest)
    apart = lattice.row_spacing(plants, direction, nearest)
    if apart is None:
        return None
    usual = float(np.median(apart))
    aside = min(0.3 * usual, 0.7 * nearest)
    first, second = _joined(lattice.row_neighbours(plants, direction, aside, 12))
    ends = np.flatnonzero(np.bincount(np.r_[first, second], minlength=len(plants)) < 2)
    beside = lattice.row_neighbours(plants[ends], direction[ends], aside, 40)
    more = ends[np.stack(_joined(beside))]
    piece = neighbours.components(len(plants), first, second)
    first, second = np.hstack([[first, second], more[:, piece[more[0]] != piece[more[1]]]])

    length = np.linalg.norm(plants[second] - plants[first], axis=1)
    step = _local_step(plants, (plants[first] + plants[second]) / 2, length)
    missing = np.maximum(np.floor(2 * length / (step[first] + step[second]) + 0.4).astype(int) - 1, 0)
    links = np.bincount(np.r_[first, second])
    stray = (missing >= 2) & (np.minimum(links[first], links[second]) == 1)  # a lone weed out on the headland
    kept = (missing <= LONGEST_GAP) & ~stray
    first, second, missing = first[kept], second[kept], missing[kept]
    link = np.repeat(np.arange(len(first)), missing)
    share = (np.arange(len(link)) - np.repeat(np.cumsum(missing) - missing, missing) + 1) / (missing[link] + 1)
    gaps = plants[first[link]] + share[:, None] * (plants[second[link]] - plants[first[link]])

    kept = np.ones(len(first), bool)
    kept[link[Neighbours(plants).nearest(gaps)[0][:, 0] < 0.5 * step[first[link]]]] = False  # it passes over plants
    kept[link[_on_paths(gaps, direction[first[link]], missing[link] * kept[link], usual)]] = False
    gaps, owner = gaps[kept[link]], first[link[kept[link]]]
    row = neighbours.components(len(plants), first[kept], second[kept])
    row = np.where(np.bincount(row)[row] >= 3, row, NONE)
    gaps, owner = gaps[row[owner] != NONE], owner[row[owner] != NONE]
    everything, like = np.vstack([plants, gaps]), np.r_[np.arange(len(plants)), owner]
    block = _blocks(everything, row[like], direction[like], usual)
    return Rows(gaps, _in_order(row[like], block, everything, direction), block, step[like], apart[like])


def _joined(beside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that chose each other."""
    own, other = np.repeat(np.arange(len(beside)), 2), beside.ravel()
    mutual = (other > own) & (beside[other] == own[:, None]).any(1)
    return own[mutual], other[mutual]


def _along_links(
    plants: np.ndarray, direction: np.ndarray, first: np.ndarray, second: np.ndarray, nearest: float
) -> np.ndarray:
    """Sharpen the directions: along a row, the errors of successive links cancel."""
    links = (plants[second] - plants[first]) @ [1, 1j]
    doubled = links**2 / abs(links).clip(nearest / 10)
    near = Neighbours((plants[first] + plants[second]) / 2).nearest(plants, min(24, len(first)))[1]
    return np.exp(0.5j * np.angle(doubled[near].sum(1) + 1e-6 * direction**2))


def _local_step(plants: np.ndarray, middles: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Return the mean single step near each plant, leaving out the steps that span a gap."""
    near = length[Neighbours(middles).nearest(plants, min(24, len(length)))[1]]
    low = np.quantile(near, 0.35, axis=1, keepdims=True, method="lower")
    single = (near < 1.55 * low) & (near > 0.55 * low)
    return (near * single).sum(1) / single.sum(1).clip(1)


def _on_paths(gaps: np.ndarray, direction: np.ndarray, missing: np.ndarray, apart: float) -> np.ndarray:
    """Return the gaps in a band of wide breaks that crosses many rows and is much longer than it is wide."""
    wide = np.flatnonzero(missing >= 2)
    distance, near = Neighbours(gaps[wide]).nearest(gaps[wide], 12)
    rows, columns = np.nonzero(distance < 1.35 * apart)
    group = neighbours.components(len(wide), rows, near[rows, columns])
    on_path = np.zeros(len(gaps), bool)
    for number in np.flatnonzero(np.bincount(group) >= 2 * PATH_ROWS):
        members = wide[group == number]
        heading = np.exp(0.5j * np.angle((direction[members] ** 2).sum()))
        across = ((gaps[members] @ [1, 1j]) / heading).imag
        crossed = np.ptp(across) / apart + 1
        breadth = np.median(missing[members]) * np.median(neighbours.spacing(gaps[members]))
        on_path[members] = crossed >= PATH_ROWS - 0.5 and crossed * apart > 2.5 * breadth
    return np.flatnonzero(on_path)


def _blocks(places: np.ndarray, row: np.ndarray, direction: np.ndarray, apart: float) -> np.ndarray:
    """Group rows that lie side by side, largest group first. A plant outside the rows joins the nearest."""
    inline = np.flatnonzero(row != NONE)
    if not len(inline):
        return np.zeros(len(places), int)
    index, where = Neighbours(places[inline]), places[inline] @ [1, 1j]
    first, second = [], []
    for way in (1, -1):
        probe = where + way * 1j * direction[inline] * apart
        distance, near = (each[:, 0] for each in index.nearest(np.c_[probe.real, probe.imag]))
        first.append(row[inline][distance < (lattice.ROW_REACH - 1) * apart])
        second.append(row[inline][near][distance < (lattice.ROW_REACH - 1) * apart])
    group = neighbours.components(row.max() + 1, np.concatenate(first), np.concatenate(second))[row[inline]]
    # A stub of a row is part of the block next to it, not a block of its own.
    solid = np.bincount(group)[group] >= min(LEAST_PLANTS, np.bincount(group).max())
    block = group[solid][Neighbours(places[inline][solid]).nearest(places)[1][:, 0]]
    return np.argsort(np.argsort(-np.bincount(block), kind="stable"))[block]


def _in_order(row: np.ndarray, block: np.ndarray, places: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Number the rows from 0, block by block and from one side to the other."""
    inline = row != NONE
    _, first, member = np.unique(row[inline], return_index=True, return_inverse=True)
    across = ((places[inline] @ [1, 1j]) * np.exp(-0.5j * np.angle((direction**2).sum()))).imag
    order = np.lexsort((np.bincount(member, across) / np.bincount(member), block[inline][first]))
    numbered = np.full(len(row), NONE)
    numbered[inline] = np.argsort(order)[member]
    return numbered
