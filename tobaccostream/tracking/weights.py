"""How much a look's word on a plant counts. `window` and `scale` are the look's, or one for each box."""

import numpy as np

from tobaccostream.geometry import boxes
from tobaccostream.tracking.settings import CONFIRM


def of_sightings(found: np.ndarray, window: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    return np.where(boxes.are_whole(found, window), 1, CONFIRM.cut_weight) * _legibility(found, scale)


def of_misses(expected: np.ndarray, window: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    return boxes.are_whole(expected, window, CONFIRM.miss_clearance) * _legibility(expected, scale)


def alertness(found_again: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return what a miss is worth in a look that detected so many of the known plants in its view."""
    rate = found_again / np.maximum(expected, 1)
    return np.where(expected >= CONFIRM.least_witnesses, rate**CONFIRM.alertness_power, 1)


def mean_confidence(support: np.ndarray, views: np.ndarray) -> np.ndarray:
    """`support` sums weight times confidence over a plant's sightings; `views` sums the weights, misses included."""
    return support / (views + CONFIRM.head_start)


def _legibility(found: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    least = CONFIRM.illegible_weight
    return np.interp(boxes.diameters(found) * scale, CONFIRM.legible_px, [least, 1, 1, least])
