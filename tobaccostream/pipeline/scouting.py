"""Find plants on ground that a live feed shows and no look has reached yet, so that boxes go to the picture's edge.

They are only for the eye. The scout has a detector of its own, and nothing that it finds reaches the count.
"""

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tobaccostream import geometry
from tobaccostream.detection import runtimes, tiles
from tobaccostream.geometry import boxes, coverage
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.pipeline import replay
from tobaccostream.records import Detections, Frame, Labels, Look, Size

LEAST_CONFIDENCE = 0.5  # a scouted box has no second look to bear it out
BUSY_SHARE = 0.3  # of the time; between searches the last one's boxes are carried along
CROP_STEP_PX = 96  # few distinct sizes, as each new one costs the runtime a compilation
SAME_PLANT = 0.6  # of its width: a scouted box this near a counted one is that plant


class Scout:
    def __init__(self, weights: Path) -> None:
        self._weights, self._due = weights, 0.0
        self._last: Look | None = None

    @cached_property
    def _runtime(self) -> runtimes.Runtime:
        return runtimes.open_runtime(self._weights, "cpu")

    def plants(self, frame: Frame, look: Look, labels: Labels) -> tuple[Labels, np.ndarray]:
        """Return the look's plants in this frame, and the boxes of others, on ground that the look does not show."""
        now = replay.as_look(frame)
        moved = replay.motion(look, now)
        counted = replay.carried([(moved, labels)])
        if time.monotonic() > self._due:
            runtime, started = self._runtime, time.monotonic()
            known = [] if moved is None else [(np.linalg.inv(moved), look.shot.size)]
            self._last = replace(now, found=_search(runtime, frame, look.scale, known))
            self._due = started + (time.monotonic() - started) / BUSY_SHARE
        if not self._last or (motion := replay.motion(self._last, now)) is None:
            return counted, np.empty((0, 4))
        ahead = geometry.project_boxes(motion, self._last.found.boxes)
        apart = Neighbours(boxes.centres(counted.box)).nearest(boxes.centres(ahead))[0].ravel()
        return counted, ahead[apart > SAME_PLANT * boxes.diameters(ahead)]


def _search(runtime: runtimes.Runtime, frame: Frame, scale: float, known: list[tuple[np.ndarray, Size]]) -> Detections:
    """Search the part of the frame that holds its new ground."""
    new = coverage.unseen_spots(frame.shot.size, known) * scale
    if not len(new):
        return Detections()
    size = geometry.scaled_size(frame.shot.size, scale)
    left, top = ((new.min(0) - tiles.SEAM_PX) // CROP_STEP_PX * CROP_STEP_PX).clip(0).astype(int)
    right, bottom = (((new.max(0) + tiles.SEAM_PX) // CROP_STEP_PX + 1) * CROP_STEP_PX).astype(int)
    found = tiles.detect(runtime, frame.render(size)[top:bottom, left:right], LEAST_CONFIDENCE)
    return replace(found, boxes=(found.boxes + np.tile((left, top), 2)) * np.tile(np.divide(frame.shot.size, size), 2))
