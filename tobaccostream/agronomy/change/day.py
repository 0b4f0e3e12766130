"""One day's count, as a comparison needs it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tobaccostream.agronomy.change.settings import JUDGE, WEED
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Listed, Survey
from tobaccostream.registration.maps import stand
from tobaccostream.registration.maps.settings import GUESS
from tobaccostream.registration.maps.stand import Stand

CLOSE = 0.15  # quantile of the spacing: where too few are left to show rows, so many still have their neighbour
Greenness = Callable[[np.ndarray, float], np.ndarray]  # of the ground at places on the map, for plants of a width


@dataclass(frozen=True)
class Day:
    """`places` are the plants, inside the boundary and outside it, then the gaps, then the green places."""

    survey: Survey
    places: Listed
    stand: Stand
    is_green: np.ndarray
    greenness: Greenness | None = None  # None if the result has no picture

    @classmethod
    def of(cls, survey: Survey, greenness: Greenness | None = None) -> "Day":
        plants = survey.plants + survey.outside
        places = plants + survey.gaps + survey.green
        number, where = np.arange(len(places)), places.xy @ [1, 1j]
        size = np.zeros(len(places))
        size[: len(plants)] = stand.against_neighbours(where[: len(plants)], np.log(plants.diameter))
        slot = _slots(places, bool(survey.plots))
        stretch = survey.field_map.views.stretch[places.look]
        is_plant = number < len(plants)
        is_vacant = np.r_[stand.are_small(size[is_plant]), np.ones((~is_plant).sum(), bool)]
        own = Stand(where, is_plant, size, is_vacant, *_pattern(places, slot), slot, stretch)
        return cls(survey, places, own, number >= len(places) - len(survey.green), greenness)

    @property
    def is_whole(self) -> np.ndarray:
        """Which plants no picture's edge has cut, so that their width is known."""
        windows = np.array([shot.window_px for shot in self.survey.field_map.shots])
        return boxes.are_whole(self.places.box, windows[self.places.look])

    @property
    def is_sound(self) -> np.ndarray:
        """Which places hold a plant that is too large to be taken for a weed."""
        diameter, is_plant = self.places.diameter, self.stand.is_plant
        return is_plant & (diameter > WEED.width * np.median(diameter[is_plant]))

    @property
    def is_stray(self) -> np.ndarray:
        """Which plants stand between the rows, as weeds do."""
        is_in_row = self.places.row > 0
        return ~is_in_row & (is_in_row[self.stand.is_plant].mean() >= JUDGE.in_rows)


def _slots(places: Listed, has_plots: bool) -> np.ndarray:
    """Lay the rows end to end, so far apart that no fingerprint spans two."""
    plot = np.unique(places.plot.astype(str), return_inverse=True)[1] * has_plots  # each counts its own places
    row = np.unique(places.row * (plot.max(initial=0) + 1) + plot, return_inverse=True)[1]
    lengths = np.zeros(row.max(initial=0) + 1, int)
    np.maximum.at(lengths, row, places.place + GUESS.reach)
    return np.where(places.row > 0, (np.cumsum(lengths) - lengths)[row] + places.place, -1)


def _pattern(places: Listed, slot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the step to the next place, and the distance to the next row."""
    order, where = np.argsort(slot, kind="stable"), places.xy @ [1, 1j]
    is_next = (np.diff(slot[order]) == 1) & (slot[order[:-1]] >= 0)
    first, second = order[:-1][is_next], order[1:][is_next]
    if len(first) < stand.AROUND:
        close, usual = np.quantile(neighbours.spacing(places.xy), [CLOSE, 0.5])
        return np.full(len(places), max(close, usual / 3), complex), np.full(len(places), usual)
    step, near = where[second] - where[first], stand.around(where[first])
    for _ in range(2):  # along a row, the errors of successive steps cancel
        relative = step[near] / step[:, None]
        relative *= np.sign(relative.real)
        is_alike = abs(relative - 1) < 0.5  # another plot's rows have no say
        step = step * (1 + (relative * is_alike).sum(1)) / (1 + is_alike.sum(1))
    like = Neighbours(places.xy[first]).nearest(places.xy)[1][:, 0]
    return step[like], (places.ground[first] / abs(step))[like]
