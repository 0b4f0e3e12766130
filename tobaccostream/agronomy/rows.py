"""Rows, straight or curved, as lines of planting places."""

from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.agronomy import pattern
from tobaccostream.agronomy.pattern import Pattern
from tobaccostream.geometry import lattice, neighbours
from tobaccostream.geometry.lattice import NONE
from tobaccostream.geometry.neighbours import Neighbours

SHORTEST_ROW = 3  # plants
LONGEST_BREAK = 25  # row spacings; a longer one ends the row
SHORT_BREAK = 6  # places; a row goes on beyond a longer one only in the same pattern
SAME_WAY = np.cos(np.radians(20))
SAME_STEP = 1.2  # the ratio of two steps
OFF_LINE = 0.55  # steps by which a plant may miss its place
ENDS_SEARCHED = 128  # for the end that continues a row
MOST_LOST_AT_AN_END = 5  # places; more is a notch in the field's edge
RARE_END = 0.005  # and so is a loss that is rarer than this
THIN = 0.2  # the loss from which so many rows are short that only the longest show where the field ends


@dataclass(frozen=True)
class Rows(Pattern):
    """Planting places, row by row and in order along each. `direction` points to the next."""

    xy: np.ndarray
    row: np.ndarray  # from 0
    plant: np.ndarray  # the index of the plant that stands there, or NONE
    planting: np.ndarray  # rows that lie side by side in one pattern share a number, once they are in walking order

    @property
    def empty(self) -> np.ndarray:
        return self.plant == NONE

    @property
    def loss(self) -> float:
        """The chance that the place after a plant is empty. A washout hardly raises it."""
        breaks = int(np.sum(self.empty[1:] & ~self.empty[:-1]))
        return float(np.clip(breaks / max(int(np.sum(~self.empty)), 1), 0.02, 0.9))

    @property
    def ground(self) -> np.ndarray:
        return self.step * self.apart


def none() -> Rows:
    nothing, no_index = np.empty(0), np.empty(0, int)
    return Rows(np.empty(0, complex), nothing, nothing, np.empty((0, 2)), no_index, no_index, no_index)


def find(plants: np.ndarray) -> Rows:
    """Return the places from each row's first plant to its last."""
    local = pattern.measure(plants)
    if local is None:
        return none()
    first, second = _links(plants, local)
    kept = _plausible(plants, local, first, second)
    order, row = _walked(len(plants), first[kept], second[kept])
    if not len(order):
        return none()

    goes_on = np.r_[row[1:] == row[:-1], False]
    following = np.where(goes_on, np.roll(order, -1), order)
    places = _missing(plants, local, order, following) + 1
    link, share = _shares(places)
    start, end, ahead = plants[order], plants[following], np.diff(plants[order] @ [1, 1j], append=0)
    ahead = np.where(goes_on, ahead, np.roll(ahead, 1))
    direction = local.direction[order] * np.where((ahead / local.direction[order]).real < 0, -1, 1)
    xy = start[link] + share[:, None] * (end - start)[link]
    owner = order[link]
    standing = np.where(share, NONE, owner)
    rows = Rows(direction[link], local.step[owner], local.apart[owner], xy, row[link], standing, row[link])

    # A plant set a little off the line is in no link, but its place is not empty.
    empty = np.flatnonzero(rows.empty)
    loose = np.delete(np.arange(len(plants)), order)
    place, plant = neighbours.assign(xy[empty], Neighbours(plants[loose]), OFF_LINE * rows.step[empty])
    rows.plant[empty[place]] = loose[plant]
    is_crowded = Neighbours(plants).nearest(xy[empty])[0][:, 0] < OFF_LINE * rows.step[empty]
    return rows[np.delete(np.arange(len(rows)), empty[is_crowded & rows.empty[empty]])]


def _links(plants: np.ndarray, local: Pattern) -> tuple[np.ndarray, np.ndarray]:
    """Link each plant to the next in line, and then the ends of the pieces to each other."""
    aside = np.minimum(0.3 * local.apart, 0.7 * local.step)
    first, second = pattern.mutual(lattice.row_neighbours(plants, local.direction, aside, 12))
    is_linked = np.zeros((len(plants), 2), bool)  # ahead, and behind
    for own, other in ((first, second), (second, first)):
        is_behind = ((plants[other] - plants[own]) @ [1, 1j] / local.direction[own]).real < 0
        is_linked[own, is_behind.astype(int)] = True
    ends = np.flatnonzero(~is_linked.all(1))
    if len(ends) < 2:
        return first, second
    beside = lattice.row_neighbours(plants[ends], local.direction[ends], aside[ends], min(ENDS_SEARCHED, len(ends)))
    more = ends[np.stack(pattern.mutual(np.where(is_linked[ends], NONE, beside)))]
    piece = neighbours.components(len(plants), first, second)
    first, second = np.hstack([[first, second], more[:, piece[more[0]] != piece[more[1]]]])
    return first, second


def _missing(plants: np.ndarray, local: Pattern, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    steps = 2 * np.linalg.norm(plants[second] - plants[first], axis=1) / (local.step[first] + local.step[second])
    return np.maximum(np.floor(steps + 0.4).astype(int) - 1, 0)


def _shares(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut links into so many parts each. Return each part's link, and how far along it the part starts."""
    link = np.repeat(np.arange(len(parts)), parts)
    return link, (np.arange(len(link)) - (np.cumsum(parts) - parts)[link]) / parts[link]


def _plausible(plants: np.ndarray, local: Pattern, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return which links run along one row, and not out to a weed, into another plot or over other plants."""
    missing, chord = _missing(plants, local, first, second), plants[second] - plants[first]
    links = np.bincount(np.r_[first, second], minlength=len(plants))
    to_a_stray = (missing >= 2) & (np.minimum(links[first], links[second]) == 1)
    same_way = abs((local.direction[first] / local.direction[second]).real) > SAME_WAY
    same_step = abs(np.log(local.step[first] / local.step[second])) < np.log(SAME_STEP)
    length = np.linalg.norm(chord, axis=1)
    kept = ~to_a_stray & (length < LONGEST_BREAK * local.apart[first])
    kept &= (same_way | (missing == 0)) & (same_step | (missing <= SHORT_BREAK))

    link, share = _shares(np.where(kept & (missing >= 2), missing + 1, 0))
    nearest = Neighbours(plants).nearest(plants[first[link]] + share[:, None] * chord[link])[0][:, 0]
    to_own_end = np.minimum(share, 1 - share) * length[link]
    passed_over = np.bincount(link, nearest < np.minimum(0.5 * local.apart[first[link]], 0.7 * to_own_end), len(first))
    return kept & (passed_over <= missing / 3)


def _walked(count: int, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the plants of each row from one end to the other, and their rows."""
    linked: list[list[int]] = [[] for _ in range(count)]
    for one, other in zip(first.tolist(), second.tolist()):
        linked[one].append(other)
        linked[other].append(one)
    is_walked, rows = [False] * count, []
    for start in sorted(range(count), key=lambda plant: len(linked[plant])):  # ends first; what is left is a ring
        row, ahead = [], [] if is_walked[start] else [start]
        while ahead:
            row.append(ahead[0])
            is_walked[ahead[0]] = True
            ahead = [each for each in linked[ahead[0]] if not is_walked[each]]
        if len(row) >= SHORTEST_ROW:
            rows.append(row)
    order = np.array([plant for row in rows for plant in row], int)
    return order, np.repeat(np.arange(len(rows)), [len(row) for row in rows])


def ends_of(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each run of equal numbers starts, and where it ends."""
    return np.flatnonzero(np.diff(group, prepend=-2)), np.flatnonzero(np.diff(group, append=-2))


def with_lost_ends(rows: Rows) -> tuple[Rows, np.ndarray]:
    """Add the places by which a row stops short of the rows on both sides. Return also which those are."""
    first, last = ends_of(rows.row)
    tips, way = np.r_[first, last], np.repeat([-1, 1], len(first))
    ends, outward = rows[tips], rows.direction[tips] * way
    distance, near = Neighbours(ends.xy).nearest(ends.xy, 14)
    offsets = (ends.xy[near] - ends.xy[:, None]) @ [1, 1j] / outward[:, None]
    alongside = np.isfinite(distance) & ((outward[near] / outward[:, None]).real > SAME_WAY)
    rows_away = np.array([1, 2, 3])
    sides = []  # by how many steps each of those rows goes further
    for away in (*rows_away, *-rows_away):
        is_it = alongside & (abs(offsets.imag / ends.apart[:, None] - away) < 0.4)
        sides.append(np.where(is_it, offsets.real, -np.inf).max(1, initial=-np.inf) / ends.step)
    left, right = np.split(np.array(sides), 2)

    # Rows start up to a step apart, so the line of their ends is known well only if the next four all show it.
    nearest = np.r_[left[:2], right[:2]]
    by_their_mean = np.minimum(nearest.mean(0) + 0.2, nearest.min(0) + 1.2)
    left_share = (rows_away / (rows_away + rows_away[:, None]))[..., None]
    by_the_longest = (left_share * left[:, None] + (1 - left_share) * right).max((0, 1)) - 0.15
    short_by = np.maximum(by_their_mean, by_the_longest) if rows.loss > THIN else by_their_mean
    lost = short_by.clip(0, MOST_LOST_AT_AN_END + 1).astype(int)
    lost[(lost > MOST_LOST_AT_AN_END) | (rows.loss**lost < RARE_END)] = 0

    end, share = _shares(lost)
    steps_out = share * lost[end] + 1
    beyond = steps_out * ends.step[end] * outward[end]
    added = replace(ends[end], xy=ends.xy[end] + np.c_[beyond.real, beyond.imag], plant=np.full(len(end), NONE))
    order = np.argsort(np.r_[np.arange(len(rows)), tips[end] + way[end] * steps_out / (2 * MOST_LOST_AT_AN_END + 1)])
    return (rows + added)[order], order >= len(rows)
