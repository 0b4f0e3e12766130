"""Undo a tilted camera's foreshortening, which leaves the far plants flat and run together."""

from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream.detection import tiles
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.geometry import boxes
from tobaccostream.records import Detections, Frame

LEAST_PLANTS = 10  # in each of the picture's top and bottom thirds, to measure a slant by
SLANTED = 2.25  # near plants this many times as tall as far ones: a tilt of about 40°; less gains nothing
OVERLAP = 0.05  # of the height: a band reaches this far past its share, so a plant on the seam is whole in it


@dataclass(frozen=True)
class Band:
    """Shares of the picture's height, and how much wider and taller they are made than the look's own scale."""

    top: float
    bottom: float
    wider: float
    taller: float


# The furthest plants are then half as wide as the middle ones, and flatter still. Near ones have pixels to spare.
BANDS = (Band(0, 0.2, 1.6, 2.4), Band(0.2, 0.45, 1.15, 1.45), Band(0.45, 1, 0.85, 0.9))


def is_slanted(sure: np.ndarray, height: int) -> bool:
    level, tall = boxes.centres(sure)[:, 1] / height, boxes.sides(sure)[:, 1]
    far, near = tall[level < 1 / 3], tall[level > 2 / 3]
    return min(len(far), len(near)) >= LEAST_PLANTS and bool(np.median(near) > SLANTED * np.median(far))


def detect(runtime: Runtime, frame: Frame, scale: float, least: float) -> Detections:
    """Search a frame band by band, each from its full resolution, and return the boxes in the frame's pixels."""
    picture, found = frame.render(frame.shot.size), Detections()
    height = len(picture)
    for band in BANDS:
        top = round(max(band.top - OVERLAP, 0) * height)
        part = picture[top : round((band.bottom + OVERLAP) * height)]
        size = np.maximum(np.rint(np.multiply(part.shape[1::-1], (band.wider, band.taller)) * scale), 1).astype(int)
        method = cv2.INTER_AREA if size[1] < len(part) / 2 else cv2.INTER_LINEAR
        own = tiles.detect(runtime, cv2.resize(part, size.tolist(), interpolation=method), least)
        own = Detections(own.boxes * np.tile(part.shape[1::-1] / size, 2) + (0, top, 0, top), own.confidence)
        level = boxes.centres(own.boxes)[:, 1] / height
        found += own[(level > band.top - OVERLAP / 10) & (level < band.bottom + OVERLAP / 10)]
    return tiles.one_box_each(found)
