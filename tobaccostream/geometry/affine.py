"""Affine transforms, as 3x3 matrices."""

import numpy as np

from tobaccostream.geometry.projection import similarity


def fit(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the affine transform that best carries `source` to `target`."""
    start, end = source.mean(0), target.mean(0)
    linear = np.linalg.lstsq(source - start, target - end)[0].T
    return np.vstack([np.c_[linear, end - linear @ start], (0, 0, 1)])


def between_centres(transform: np.ndarray) -> np.ndarray:
    """Return a transform between pictures as OpenCV wants it, with pixels counted from the first one's centre."""
    return similarity(shift=(-0.5, -0.5)) @ transform @ similarity(shift=(0.5, 0.5))
