"""Tell the breaks in rows that are open ground, such as a washout, a track or a bund, from plants lost one by one."""

import numpy as np

from tobaccostream.agronomy.rows import SHORT_BREAK, Rows
from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours

BY_CHANCE = 0.02  # a break that is rarer than this at the field's rate of loss is wide
LEAST_ROWS, LEAST_PLACES = 3, 12  # of a patch of wide breaks
LINE_BY_CHANCE = 1e-4  # gaps in line across the rows, rarer than this, are a bund or a drain
STRAIGHT = 0.6  # steps by which they may stray from the line


def open_ground(rows: Rows, plants: np.ndarray) -> np.ndarray:
    """Return which places lie in open ground."""
    is_open = np.zeros(len(rows), bool)
    if not rows.empty.any():
        return is_open
    empties, standing = rows[rows.empty], Neighbours(plants)
    which_break = np.unique(np.cumsum(~rows.empty)[rows.empty] + empties.row, return_inverse=True)[1]
    lengths = np.bincount(which_break)
    loss = rows.loss
    first, second = _touching(empties)

    is_wide = loss ** lengths[which_break] < BY_CHANCE
    both = is_wide[first] & is_wide[second]
    patch = neighbours.components(len(empties), first[both], second[both])
    in_patch = ((_rows_crossed(patch, empties.row) >= LEAST_ROWS) & (np.bincount(patch) >= LEAST_PLACES))[patch]

    is_alone = standing.nearest(empties.xy)[0][:, 0] > 1.4 * empties.apart
    is_unflanked = (lengths > SHORT_BREAK) & (np.bincount(which_break, is_alone) > lengths / 4)
    found = in_patch | is_unflanked[which_break]

    line = neighbours.components(len(empties), first, second)
    crossed = _rows_crossed(line, empties.row)
    members = np.split(np.argsort(line, kind="stable"), np.cumsum(np.bincount(line))[:-1])
    for number in np.flatnonzero(crossed >= LEAST_ROWS):
        is_rare = loss ** (crossed[number] - 1) < LINE_BY_CHANCE
        found[members[number]] |= _is_a_line(empties[members[number]], standing, is_rare)
    is_open[rows.empty] = found
    return is_open


def _touching(empties: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that are next in a row, or side by side in neighbouring rows."""
    distance, near = Neighbours(empties.xy).nearest(empties.xy, 12)
    offsets = (empties.xy[near] - empties.xy[:, None]) @ [1, 1j] / empties.direction[:, None]
    steps, rows_away = abs(offsets.real) / empties.step[:, None], abs(offsets.imag) / empties.apart[:, None]
    first, column = np.nonzero(
        np.isfinite(distance) & (rows_away < 1.5) & (steps < np.where(rows_away < 0.4, 1.4, 0.9))
    )
    return first, near[first, column]


def _rows_crossed(group: np.ndarray, row: np.ndarray) -> np.ndarray:
    span = row.max() + 1
    return np.bincount(np.unique(group * span + row) // span)


def _is_a_line(gaps: Rows, standing: Neighbours, is_rare: bool) -> bool:
    """Gaps in a straight line are no accident if it is long, or if it runs right through the rows in view."""
    step, apart, way = gaps.step.mean(), gaps.apart.mean(), gaps.direction[0]
    middle = gaps.xy.mean(0) @ [1, 1j]
    offsets = (gaps.xy @ [1, 1j] - middle) / way
    slant = (offsets.real * offsets.imag).sum() / max((offsets.imag**2).sum(), 1e-12)
    if np.std(offsets.real - slant * offsets.imag) > STRAIGHT * step:
        return False
    beyond = middle + (slant + 1j) * way * np.array([offsets.imag.min() - apart, offsets.imag.max() + apart])
    is_stopped = standing.nearest(np.c_[beyond.real, beyond.imag])[0] < 0.7 * step
    is_through = not is_stopped.any() and np.ptp(offsets.real - slant * offsets.imag) < STRAIGHT * step
    return is_rare or is_through
