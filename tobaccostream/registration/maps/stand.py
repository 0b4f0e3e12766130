"""What a day's map is recognised by: its planting places, and how each differs from those about it."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Table
from tobaccostream.registration.maps.settings import GUESS

AROUND = 12  # places that make a neighbourhood


@dataclass(frozen=True)
class Stand(Table):
    """Plants and empty places. Positions and steps are complex numbers, in the map's own units."""

    where: np.ndarray
    is_plant: np.ndarray
    size: np.ndarray  # the logarithm of its width over its neighbours'; 0 for an empty place
    is_vacant: np.ndarray  # empty, or holding a plant so small that it may be a replacement
    step: np.ndarray  # to the next place along its row
    apart: np.ndarray  # from the next row
    slot: np.ndarray  # its number along all the rows laid end to end, well apart; negative outside the rows
    stretch: np.ndarray

    @property
    def xy(self) -> np.ndarray:
        return as_xy(self.where)


def as_xy(where: np.ndarray) -> np.ndarray:
    return np.stack([where.real, where.imag], -1)


def nearest(index: Neighbours, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distance to the nearest point and its number, in the shape of `where`."""
    distance, which = index.nearest(as_xy(where.ravel()))
    return distance.reshape(where.shape), which.reshape(where.shape)


def around(where: np.ndarray, count: int = AROUND) -> np.ndarray:
    """Return each point's nearest others."""
    xy = as_xy(where)
    return Neighbours(xy).nearest(xy, min(count + 1, len(xy)))[1][:, int(len(xy) > 1) :]


def against_neighbours(where: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - np.median(values[around(where)], axis=1) if len(values) else values


def are_small(sizes: np.ndarray) -> np.ndarray:
    return sizes < -np.clip(GUESS.small * spread(sizes), *GUESS.small_bounds)


def spread(values: np.ndarray) -> float:
    """Return the standard deviation about zero, as if there were no wild values."""
    return 1.48 * float(np.median(abs(values))) if len(values) else 0
