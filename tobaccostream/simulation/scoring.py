"""Hold a count against a simulated field, plant by plant."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import FieldMap, Places
from tobaccostream.simulation.flight import Flight

SAME_M = 0.22
OWED_S = 0.5


@dataclass(frozen=True)
class Score:
    owed: int
    missed: int
    doubled: int
    false: int

    @property
    def error(self) -> float:
        return (self.doubled + self.false - self.missed) / self.owed

    @property
    def f1(self) -> float:
        wrong = self.missed + self.doubled + self.false
        return 1 - wrong / (2 * (self.owed - self.missed) + wrong)


def owed(flight: Flight, xy: np.ndarray, diameters: np.ndarray, frames: Iterable[int] | None = None) -> np.ndarray:
    """Return which places were wholly in view for half a second, or else in any one of `frames`."""
    stride = max(round(flight.rate / 10), 1)
    times = sum(flight.whole_in_view(frame, xy, diameters) * 1 for frame in frames or range(0, len(flight), stride))
    return np.asarray(times) >= (1 if frames else OWED_S * flight.rate / stride)


def score(
    field_map: FieldMap,
    places: Places,
    flights: dict[str, Flight | tuple[Flight, int]],
    truth: np.ndarray,
    due: np.ndarray,
) -> Score:
    """Count the true plants that no place claims, those that several do, and the places that claim none."""
    distance, nearest = identified(field_map, places, flights, truth)
    claims = np.bincount(nearest[distance < SAME_M], minlength=len(truth))
    doubled, false = int((claims - 1).clip(0).sum()), int((distance >= SAME_M).sum())
    return Score(int(due.sum()), int((due & (claims == 0)).sum()), doubled, false)


def identified(
    field_map: FieldMap, places: Places, flights: dict[str, Flight | tuple[Flight, int]], truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Follow each place's best sighting through the true camera. A photo's entry also gives its frame.

    Return how far it lands from the nearest true place, and which that is.
    """
    distance, nearest, index = np.full(len(places), np.inf), np.zeros(len(places), int), Neighbours(truth)
    for look in np.unique(places.look):
        shot, rows = field_map.shots[look], np.flatnonzero(places.look == look)
        entry = flights[shot.source]
        flight, frame = entry if isinstance(entry, tuple) else (entry, shot.index)
        for height in [flight.canopy_m, *([flight.tall_crop.height_m] if flight.tall_crop else [])]:
            landed = flight.to_ground(frame, boxes.centres(places.box[rows]), height)
            apart, which = (each[:, 0] for each in index.nearest(np.nan_to_num(landed, nan=1e6)))
            nearer = (apart < distance[rows]) & (flight.crop_height(truth[which]) == height)
            distance[rows[nearer]], nearest[rows[nearer]] = apart[nearer], which[nearer]
    return distance, nearest
