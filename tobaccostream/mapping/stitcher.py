"""Keep an orthomosaic's looks and its running count, as the mapper does a flight's."""

from collections.abc import Sequence

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.records import Evidence, Labels, Look
from tobaccostream.records.orthomosaic import Window
from tobaccostream.support import limits
from tobaccostream.tracking import weights
from tobaccostream.tracking.settings import CONFIRM


class Stitcher:
    def __init__(self, windows: Sequence[Window]) -> None:
        """`windows` may still be growing. It has each look's by the time that the look is added."""
        self.looks: list[Look] = []
        self.count, self._windows = 0, windows
        self._ids = [np.empty(0, int)]

    def add(self, look: Look) -> Labels:
        is_own = self._windows[len(self.looks)].depth_m(look.found.boxes) > 0
        is_new = is_own & (weights.mean_confidence(look.found.confidence, np.ones(1)) >= CONFIRM.confidence)
        self._ids.append((self.count + np.cumsum(is_new)) * is_new)
        self.looks.append(look.without_pictures())
        self.count += int(is_new.sum())
        if self.count > limits.PLANTS:
            raise InputError(f"This raster holds more than the limit of {limits.PLANTS:,} plants. Count it in parts.")
        return Labels(look.found.boxes, self._ids[-1], is_new)[is_new]

    def evidence(self) -> Evidence:
        return Evidence(tuple(self.looks), (), np.concatenate(self._ids), self.count)
