"""Number rows as someone walking along the headland counts them, and turn them all to start at the same end."""

import heapq
from collections import defaultdict
from dataclasses import replace

import numpy as np

from tobaccostream.agronomy.rows import SAME_WAY, Rows
from tobaccostream.geometry import lattice, neighbours
from tobaccostream.geometry.neighbours import Neighbours

PROBED_EVERY = 3  # places
LEAST_FACING = 3  # probes from one row that meet another


def in_walking_order(rows: Rows) -> Rows:
    """Return rows that run from north to south or from west to east, numbered from the west or the north."""
    if not len(rows):
        return rows
    where, count = rows.xy @ [1, 1j], rows.row.max() + 1
    own, other = _side_by_side(rows)
    group = neighbours.components(count, rows.row[own], rows.row[other])  # of each row
    heading = _heading(_sums(group[rows.row], rows.direction**2))[group]
    is_backward = (_sums(rows.row, rows.direction) / heading).real < 0
    direction = np.where(is_backward[rows.row], -rows.direction, rows.direction)

    sideways = _sideways(heading)[rows.row] * direction
    spacings = ((where[other] - where[own]) / sideways[own]).real
    across = _chained(count, rows.row[own], rows.row[other], spacings)
    usual = _heading((rows.direction**2).sum())
    middles = _sums(group[rows.row], where) / np.bincount(group[rows.row])
    number = np.argsort(np.lexsort((across, group, (middles / (_sideways(usual) * usual)).real[group])))
    along = np.arange(len(rows)) * np.where(is_backward[rows.row], -1, 1)
    rows = replace(rows, row=number[rows.row], direction=direction, planting=group[rows.row])
    return rows[np.lexsort((along, rows.row))]


def starting_ends(rows: Rows, on_earth: bool) -> list[str]:
    """Name the end that each row is counted from."""
    names = ("west", "north", "east", "south") if on_earth else ("left", "top", "right", "bottom")
    return [names[round(np.angle(way) / (np.pi / 2)) % 4] for way in _sums(rows.row, rows.direction)]


def _sums(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(group, values.real) + 1j * np.bincount(group, values.imag)


def _heading(doubled: np.ndarray) -> np.ndarray:
    """Of the two ways along a line, return the one to the south or the east."""
    heading = np.exp(0.5j * np.angle(doubled))
    return np.where(heading.real + heading.imag < 0, -heading, heading)


def _sideways(heading: np.ndarray) -> np.ndarray:
    """Return the quarter turn from a heading to the way in which the rows' numbers rise."""
    return np.where(heading.imag > heading.real, -1j, 1j)


def _side_by_side(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return pairs of places that face each other in neighbouring rows."""
    own = np.tile(np.arange(0, len(rows), PROBED_EVERY), 2)
    way = np.repeat([1j, -1j], len(own) // 2)
    probes = rows.xy[own] @ [1, 1j] + way * rows.direction[own] * rows.apart[own]
    distance, other = (each[:, 0] for each in Neighbours(rows.xy).nearest(np.c_[probes.real, probes.imag]))
    facing = (distance < (lattice.ROW_REACH - 1) * rows.apart[own]) & (rows.row[own] != rows.row[other])
    facing &= abs((rows.direction[own] / rows.direction[other]).real) > SAME_WAY
    own, other = own[facing], other[facing]

    # A few weeds in line between two plots must not make them one, so such a stub keeps only its best neighbour.
    _, pair, votes = np.unique(rows.row[own] * len(rows) + rows.row[other], return_inverse=True, return_counts=True)
    is_firm = votes[pair] >= LEAST_FACING
    best_first = np.argsort(-votes[pair], kind="stable")
    best = best_first[np.unique(rows.row[own[best_first]], return_index=True)[1]]
    is_firm[best] = True
    return own[is_firm], other[is_firm]


def _chained(count: int, first: np.ndarray, second: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    """Return each row's distance across its group, adding spacings from row to row, so that bends do not matter."""
    pairs, member, support = np.unique(first * count + second, return_inverse=True, return_counts=True)
    beside = defaultdict(list)
    for pair, votes, spacing in zip(pairs.tolist(), support.tolist(), np.bincount(member, spacings) / support):
        one, other = divmod(pair, count)
        beside[one].append((-votes, other, spacing))
        beside[other].append((-votes, one, -spacing))
    across: dict[int, float] = {}
    for start in range(count):
        best_first = [(0, start, 0.0)]
        while best_first:
            _, row, offset = heapq.heappop(best_first)
            if row not in across:
                across[row] = offset
                for rank, other, spacing in beside[row]:
                    heapq.heappush(best_first, (rank, other, offset + spacing))
    return np.array([across[row] for row in range(count)])
