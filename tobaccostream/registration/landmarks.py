"""What a look is recognised by: its texture, and its whole, confident plants."""

from functools import cached_property

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.records import Detections, Look
from tobaccostream.registration import fingerprints

ANCHOR_CONFIDENCE = 0.4


def is_whole(found: np.ndarray, size: tuple[int, int] | np.ndarray) -> np.ndarray:
    return geometry.margin(found.reshape(-1, 2, 2), size).min(1) > 0.04 * boxes.diameters(found)


class Landmarks:
    def __init__(self, look: Look) -> None:
        self.shot, self.size, self.texture = look.shot, look.shot.size, look.texture
        self.rise = 0.0  # of the plants' tops over the plane that texture gives, as last measured
        found = look.found.boxes
        found = found[(look.found.confidence >= ANCHOR_CONFIDENCE) & is_whole(found, self.size)]
        self.points, self.diameters = boxes.centres(found), boxes.diameters(found)
        self.plant_px = float(np.median(self.diameters)) if len(found) else 0.0
        crowding = np.median(neighbours.spacing(self.points) / self.diameters) if len(found) > 3 else np.inf
        self._gate = min(0.8, 0.55 * crowding)

    def emptied(self) -> "Landmarks":
        empty = Landmarks(Look(self.shot, Detections()))
        empty.plant_px = self.plant_px
        return empty

    def gate(self, diameters: np.ndarray) -> np.ndarray:
        """Return how far from its predicted place a plant may be found: under a step of the row."""
        return self._gate * np.maximum(diameters, 0.8 * self.plant_px)

    @property
    def index(self) -> neighbours.Neighbours:
        return neighbours.Neighbours(self.points)

    @cached_property
    def fingerprints(self) -> tuple[np.ndarray, np.ndarray]:
        return fingerprints.read(self.points, self.diameters)
