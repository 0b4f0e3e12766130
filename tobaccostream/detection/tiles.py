"""One pass of the network over a picture: cut it into tiles, join their boxes, keep one box a plant."""

import itertools
from typing import TypeVar

import cv2
import numpy as np

from tobaccostream.detection.balancing import PADDING
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections

Found = TypeVar("Found", bound=Detections)
TILE_PX = 1408
SEAM_PX = 48  # a tile reaches this far past its share, so a plant on the seam is whole in it
SAME_IOU = 0.5
NESTED_SHARE = 0.8


def detect(runtime: Runtime, image: np.ndarray, least: float) -> Detections:
    size = image.shape[1], image.shape[0]
    (width, columns), (height, rows) = map(_cuts, size)
    places = list(itertools.product(columns, rows))
    tiles = np.empty((len(places), height, width, 3), np.uint8)
    for tile, (x, y) in zip(tiles, places):
        part = image[y[0] : y[0] + height, x[0] : x[0] + width]
        below, beside = height - part.shape[0], width - part.shape[1]
        cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_CONSTANT, tile, PADDING)
    parts = []
    for (x, y), found in zip(places, runtime(tiles, least)):
        found = found + np.array([x[0], y[0], 0, 0, 0])
        parts.append(found[((found[:, :2] >= (x[1], y[1])) & (found[:, :2] <= (x[2], y[2]))).all(1)])
    found = np.concatenate(parts)
    result = Detections(boxes.clip(boxes.from_centres(found[:, :2], found[:, 2:4]), size), found[:, 4])
    return one_box_each(result[(boxes.sides(result.boxes) > 2).all(1)])


def _cuts(length: int) -> tuple[int, list[tuple[int, float, float]]]:
    """Return the tiles' side, and for each its start and the range in which it answers for centres."""
    count = max(-(-(length - 2 * SEAM_PX) // (TILE_PX - 2 * SEAM_PX)), 1)
    side = -(-(length + 2 * SEAM_PX * (count - 1)) // (32 * count)) * 32
    starts = [index * (side - 2 * SEAM_PX) for index in range(count)]
    seams = [-np.inf, *(start + SEAM_PX for start in starts[1:]), np.inf]
    slack = 6  # both tiles may claim a plant on the seam; neither may leave it to the other
    return side, [(start, low - slack, high + slack) for start, low, high in zip(starts, seams, seams[1:])]


def one_box_each(found: Found) -> Found:
    """Drop each box that overlaps or nests in a more confident one. Only near boxes are compared: time is linear."""
    found = found[np.argsort(-found.confidence, kind="stable")]
    while len(found) > 1:
        centres, area = boxes.centres(found.boxes), boxes.sides(found.boxes).prod(1)
        near = Neighbours(centres).nearest(centres, min(7, len(found)))[1]
        shared, other = boxes.overlap(found.boxes[:, None], found.boxes[near]), area[near]
        same = shared > SAME_IOU * (area[:, None] + other - shared)
        same |= shared > NESTED_SHARE * np.minimum(area[:, None], other)
        rows, columns = np.nonzero(same & (near != np.arange(len(found))[:, None]))
        if not len(rows):
            break
        winner, loser = np.minimum(rows, near[rows, columns]), np.maximum(rows, near[rows, columns])
        kept = np.ones(len(found), bool)
        kept[loser[~np.isin(winner, loser)]] = False  # a box that is itself beaten suppresses nothing
        found = found[kept]
    return found
