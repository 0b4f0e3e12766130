"""Decide whether a match of two maps is true, and where.

Rows line up anywhere, so that plants meet plants proves nothing. Three things last a season and differ from place to
place: how far each plant was set from its exact spot, its size against its neighbours', and the gaps. Each is weighed
under the match, and under the same match slipped by some places or rows. The match must beat every slip, and chance.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import cv2
import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.registration.maps import stand
from tobaccostream.registration.maps.growing import Growth
from tobaccostream.registration.maps.settings import GROW, PROVE
from tobaccostream.registration.maps.stand import Stand

Slip = tuple[int, int]  # places along the row, and rows across
NEAR_SLIPS = [(places, 0) for places in PROVE.along] + [(0, rows) for rows in PROVE.across]
FAR_SLIPS = [(way * places, 0) for places in PROVE.far_along for way in (1, -1)]
FAR_SLIPS += [(0, way * rows) for rows in PROVE.far_across for way in (1, -1)]
MEDIAN_SQUARE = 2 * np.log(2)  # of a point's distance from the middle of a round bell of deviation 1
LEAST_MISFIT = 0.01  # steps; no map is better


@dataclass(frozen=True)
class Found:
    """What is found at each earlier place under one alignment."""

    is_pair: np.ndarray
    misfit: np.ndarray  # in steps, less the shift that its neighbours share
    size: np.ndarray  # of the later plant
    is_vacant: np.ndarray
    usual_vacancy: np.ndarray  # where the earlier plants about it stood


@dataclass(frozen=True)
class Likeness:
    """How much of a plant lasts from one day to the other, on this field. Each may be nothing."""

    misfit: float
    chance_misfit: float
    correlation: float
    size_spreads: tuple[float, float]
    left_empty: float


@dataclass(frozen=True)
class Trial:
    """Earlier places with later plants about them, and where a match puts them."""

    places: Stand
    landed: np.ndarray
    turn: np.ndarray
    later: Stand  # plants only
    index: Neighbours  # of those

    @classmethod
    def of(cls, growth: Growth, later: Stand, index: Neighbours) -> tuple["Trial", np.ndarray]:
        """Return also which places those are: the nearest to the start come first."""
        own = np.flatnonzero(np.isfinite(growth.landed))
        step = abs(growth.earlier.step[own] * growth.turn[own])
        own = own[stand.nearest(index, growth.landed[own])[0] < PROVE.near_crop * step]
        own = own[np.argsort(abs(growth.earlier.where[own] - growth.centre), kind="stable")]
        return cls(growth.earlier[own], growth.landed[own], growth.turn[own], later, index), own

    def first(self, count: int) -> "Trial":
        return replace(self, places=self.places[:count], landed=self.landed[:count], turn=self.turn[:count])

    @cached_property
    def beside(self) -> np.ndarray:
        return stand.around(self.places.where, PROVE.neighbours)

    @cached_property
    def is_lone_gap(self) -> np.ndarray:
        """Gaps in a patch were left or filled together, so they are no separate witnesses."""
        return ~self.places.is_plant & (self.places.is_plant[self.beside].mean(1) >= 0.5)

    def found(self, slip: Slip = (0, 0)) -> Found:
        step, is_plant = self.places.step * self.turn, self.places.is_plant
        expected = self.landed + step * (slip[0] + 1j * slip[1] * self.places.apart / abs(self.places.step))
        distance, partner = stand.nearest(self.index, expected)
        is_met = distance < GROW.gate * abs(step)
        is_pair, is_vacant = is_met & is_plant, ~is_met | self.later.is_vacant[partner]
        shift = np.where(is_pair, (self.later.where[partner] - expected) / abs(step), 0)
        shared_shift = shift[self.beside].sum(1) / (is_pair[self.beside].sum(1) + 1)
        lost = is_vacant & is_plant
        overall = (lost.sum() + 1) / (is_plant.sum() + 2)
        nearby = (lost[self.beside].sum(1) + 2 * overall) / (is_plant[self.beside].sum(1) + 2)
        usual = np.maximum(nearby, overall)
        return Found(is_pair, abs(shift - shared_shift), self.later.size[partner], is_vacant, usual)

    def likeness(self, steps_repeat: bool, sizes_repeat: bool, gaps_repeat: bool) -> Likeness | None:
        """Return None if too few plants are paired to say."""
        own, slipped = self.found(), [self.found(slip) for slip in NEAR_SLIPS[:2]]
        if own.is_pair.sum() < GROW.least_plants:
            return None
        chance = min(*map(_usual_misfit, slipped), PROVE.widest_chance)
        misfit = (
            _usual_misfit(own) if _usual_misfit(own) < PROVE.telling_misfit * chance and not steps_repeat else chance
        )

        sizes = self.places.size[own.is_pair], own.size[own.is_pair]
        spreads = max(stand.spread(sizes[0]), 1e-3), max(stand.spread(sizes[1]), 1e-3)
        together, opposed = (stand.spread(sizes[0] / spreads[0] + way * sizes[1] / spreads[1]) ** 2 for way in (1, -1))
        correlation = (together - opposed) / max(together + opposed, 1e-9)

        gaps = self.is_lone_gap
        left_empty = (own.is_vacant - own.usual_vacancy)[gaps].sum() / ((1 - own.usual_vacancy[gaps]).sum() + 1)
        correlation = 0 if sizes_repeat else _counted(correlation, PROVE.correlation)
        left_empty = 0 if gaps_repeat else _counted(left_empty, PROVE.left_empty)
        return Likeness(misfit, chance, correlation, spreads, left_empty)

    def evidence(self, like: Likeness, slip: Slip = (0, 0)) -> np.ndarray:
        """Return each place's log odds that the alignment is true, against that it meets other ground."""
        found, rho = self.found(slip), like.correlation
        by_fit = 2 * np.log(like.chance_misfit / like.misfit)
        by_fit -= found.misfit**2 / 2 * (like.misfit**-2 - like.chance_misfit**-2)
        ours, theirs = (
            (sizes / spread).clip(-3, 3) for sizes, spread in zip((self.places.size, found.size), like.size_spreads)
        )
        by_size = (theirs**2 - (theirs - rho * ours) ** 2 / (1 - rho**2) - np.log(1 - rho**2)) / 2
        by_gap = np.log(1 - like.left_empty + like.left_empty * found.is_vacant / found.usual_vacancy)
        return found.is_pair * (_hedged(by_fit) + _hedged(by_size)) + self.is_lone_gap * by_gap


def _usual_misfit(found: Found) -> float:
    squares = found.misfit[found.is_pair] ** 2
    return max(float(np.sqrt(np.median(squares) / MEDIAN_SQUARE)), LEAST_MISFIT) if len(squares) else np.inf


def _counted(value: float, bounds: tuple[float, float]) -> float:
    return 0 if value < bounds[0] else float(min(value, bounds[1]))


def _hedged(log_odds: np.ndarray) -> np.ndarray:
    return np.log(PROVE.odd + (1 - PROVE.odd) * np.exp(log_odds))


def about_the_start(trial: Trial, enough: float, repeating: list[bool]) -> tuple[float, Likeness | None]:
    """Return the evidence by which the ground about the start beats chance and every slip, and what it goes by."""
    best: tuple[float, Likeness | None] = 0, None
    if len(trial.places) < GROW.least_plants:
        return best
    for count in sorted({min(each, len(trial.places)) for each in PROVE.discs}, reverse=True):
        disc = trial.first(count)
        if not (like := disc.likeness(*repeating)):
            continue
        if (own := disc.evidence(like).sum()) > best[0]:
            lead = own - max(0, *(disc.evidence(like, slip).sum() for slip in NEAR_SLIPS + FAR_SLIPS))
            best = (float(lead), like) if lead > best[0] else best
        if best[0] >= enough:
            break
    return best


def region(trial: Trial, like: Likeness) -> np.ndarray:
    """Return which places are proved: the smallest part about each that is decisive must be for the match."""
    own = trial.evidence(like)
    by_plants = trial.evidence(replace(like, left_empty=0))  # a crew that fills every gap does not refute a match
    rivals = np.array([trial.evidence(like, slip) for slip in NEAR_SLIPS])
    leads = np.vstack([own - rivals, by_plants, own])
    step = float(np.median(abs(trial.places.step)))
    totals = [lambda values: values + values[:, trial.beside].sum(2)]
    totals += [partial(_sums, trial.places.xy / (step * side)) for side in PROVE.cells]

    verdict, decided_by, fits_a_slip = np.zeros(len(own)), np.zeros(len(own), int), np.zeros(len(own), bool)
    for number, total in enumerate(totals):
        is_open, (sums, own_sums) = verdict == 0, np.split(total(leads), [-1])
        fits_a_slip[is_open] = ((own_sums - sums[:-1]).max(0) > PROVE.decisive / 3)[is_open]
        is_for, is_against = sums[:-1].min(0) >= PROVE.decisive, sums.min(0) <= -PROVE.decisive
        verdict[is_open], decided_by[is_open] = np.select([is_against, is_for], [-1, 1])[is_open], number

    # One odd plant refutes nothing. The edge of a slip may lie anywhere in a part that reaches it.
    is_refuted = (verdict < 0) & ((verdict < 0)[trial.beside].mean(1) >= 0.5)
    reaches_it = np.array([total((is_refuted & fits_a_slip)[None] * 1.0)[0] > 0.5 for total in totals])
    return (
        (verdict != 0) & ~is_refuted & ~is_refuted[trial.beside].any(1) & ~reaches_it[decided_by, np.arange(len(own))]
    )


def _sums(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return, for each row of values and each point, their sum over the point's cell and the eight about it."""
    column, row = (cells - cells.min(0)).astype(int).T
    shape = row.max() + 1, column.max() + 1
    totals = (np.bincount(row * shape[1] + column, each, shape[0] * shape[1]).reshape(shape) for each in values)
    summed = (cv2.boxFilter(each, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) for each in totals)
    return np.array([each[row, column] for each in summed])
