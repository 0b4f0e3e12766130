"""Geometry of boxes, held as rows of left, top, right, bottom."""

import numpy as np

CLEARANCE = 0.04  # of a box's size: one nearer the picture's edge may be cut by it


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:4]) / 2


def sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2:4] - boxes[:, :2]


def diameters(boxes: np.ndarray) -> np.ndarray:
    """Return the side of the square with each box's area: the one meaning of "plant size"."""
    return np.sqrt((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def from_centres(centre: np.ndarray, side: np.ndarray) -> np.ndarray:
    return np.hstack([centre - side / 2, centre + side / 2])


def clip(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return boxes.clip(0, np.tile(size, 2))


def are_whole(boxes: np.ndarray, window: np.ndarray, clearance: float = CLEARANCE) -> np.ndarray:
    """Return which boxes are clear of the edges of a window, or of one window each."""
    inside = np.minimum(boxes[:, :2] - window[..., :2], window[..., 2:] - boxes[:, 2:])
    return np.minimum(inside[:, 0], inside[:, 1]) > clearance * diameters(boxes)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the area shared by boxes, broadcasting over the leading axes."""
    shared = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return shared.clip(0).prod(-1)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersection over union of every box in `first` with every box in `second`."""
    shared = overlap(first[:, None], second[None])
    return shared / (sides(first).prod(1)[:, None] + sides(second).prod(1) - shared + 1e-9)
