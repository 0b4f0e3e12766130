"""Undo a tilted camera's foreshortening, which leaves the far plants flat and run together."""

import cv2
import numpy as np

from tobaccostream.detection import tiles
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.geometry import boxes
from tobaccostream.records import Detections

LEAST_PLANTS = 10  # in each of the picture's top and bottom thirds, to measure a slant by
SLANTED = 2.25  # near plants this many times as tall as far ones: a tilt of about 40°; less gains nothing
# How much each height of the picture is stretched, from top to bottom. The near plants have pixels to spare.
STRETCH = (1.6, 1.2, 0.95, 0.85, 0.8)


def is_slanted(sure: np.ndarray, height: int) -> bool:
    level, tall = boxes.centres(sure)[:, 1] / height, boxes.sides(sure)[:, 1]
    far, near = tall[level < 1 / 3], tall[level > 2 / 3]
    return min(len(far), len(near)) >= LEAST_PLANTS and bool(np.median(near) > SLANTED * np.median(far))


def detect(runtime: Runtime, image: np.ndarray, least: float) -> Detections:
    """Search a picture with its far part stretched, and return the boxes in the picture's own pixels."""
    rows = np.arange(len(image) + 1)
    stretched_rows = np.r_[0, np.interp(rows[1:], np.linspace(0, len(image), len(STRETCH)), STRETCH).cumsum()]
    source_rows = np.interp(np.arange(int(stretched_rows[-1])) + 0.5, stretched_rows, rows) - 0.5
    lookup = np.meshgrid(np.arange(image.shape[1], dtype=np.float32), source_rows.astype(np.float32))
    found = tiles.detect(runtime, cv2.remap(image, *lookup, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), least)
    found.boxes[:, 1::2] = np.interp(found.boxes[:, 1::2], stretched_rows, rows)
    return found
