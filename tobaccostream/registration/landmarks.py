"""What a look is recognised by: its texture, and its whole, confident plants."""

from functools import cached_property

import numpy as np

from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Look
from tobaccostream.registration import fingerprints
from tobaccostream.registration.settings import GUESS, REFINE

SMALL_SHARE = 0.15  # of the plants are gated as if larger: a runt's place is no better known than its neighbours'


class Landmarks:
    """`points` and `diameters` are the anchors': the detections `anchors`, which steer a registration.

    `crop` says which of them are as confident as the crop is. The rest may be weeds, which come and go.
    """

    def __init__(self, number: int, look: Look) -> None:
        self.number, self.shot, self.size, self.texture = number, look.shot, look.shot.size, look.texture
        self.found = look.found.boxes
        self.whole = np.flatnonzero(boxes.are_whole(self.found, look.shot.window_px))
        self.anchors = self.whole[look.found.confidence[self.whole] >= GUESS.anchor_confidence]
        self.points, self.diameters = boxes.centres(self.found[self.anchors]), boxes.diameters(self.found[self.anchors])
        confidence = look.found.confidence[self.anchors]
        usual = np.quantile(confidence, 0.75) if len(confidence) else 1
        self.crop = confidence >= max(GUESS.crop_confidence * usual, GUESS.least_crop_confidence)
        self.plant_px = float(np.median(self.diameters)) if len(self.anchors) else 0.0
        step = np.median(neighbours.spacing(self.points) / self.diameters) if len(self.anchors) > 3 else np.inf
        self._small_px = np.quantile(self.diameters, SMALL_SHARE) if len(self.anchors) else 0
        self.gate_widths = min(REFINE.widest_gate, REFINE.gate_of_step * step)

    def gate(self, diameters: np.ndarray) -> np.ndarray:
        """Return how far from its predicted place a plant may be found: under a step of the row."""
        return self.gate_widths * np.maximum(diameters, self._small_px)

    @cached_property
    def index(self) -> Neighbours:
        return Neighbours(self.points)

    @cached_property
    def fingerprints(self) -> tuple[np.ndarray, np.ndarray]:
        return fingerprints.read(self.points, self.diameters)
