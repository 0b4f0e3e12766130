"""The cameras of some looks: where the map has them, and what the drone recorded there."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tobaccostream.mapping import cameras
from tobaccostream.records import FieldMap, Table


@dataclass(frozen=True)
class Stations(Table):
    """Places and directions are complex numbers, in map units."""

    under: np.ndarray
    height: np.ndarray
    facing: np.ndarray
    uphill: np.ndarray  # as long as the sine of the ground's slope
    time_s: np.ndarray
    clock: np.ndarray  # the name of the look's video. Photos share one clock, with no name

    @classmethod
    def of(cls, field_map: FieldMap) -> "Stations":
        shots = field_map.shots
        looks = Counter(shot.source for shot in shots)
        clock = [shot.source if shot.index or looks[shot.source] > 1 else "" for shot in shots]
        under, height, facing = cameras.stations(field_map)
        normal, forward = field_map.views.normal, np.cross(field_map.views.down, (-1, 0, 0))
        uphill = facing * ((normal * forward).sum(1) + 1j * normal[:, 0])
        return cls(under, height, facing, uphill, np.array([shot.time_s for shot in shots], float), np.array(clock))

    def thinned(self, most: int) -> "Stations":
        return self[spread_over(len(self), most)]

    @property
    def spread(self) -> float:
        return float(self.under.std())


def spread_over(count: int, most: int) -> np.ndarray:
    """Return at most `most` indices, evenly spaced, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
