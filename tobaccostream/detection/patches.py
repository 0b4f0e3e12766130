"""Search a few small patches at a scale that would be dear for the whole picture."""

import itertools
from collections.abc import Iterator

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Size

PATCH_PX = 352  # enough for two rows of the smallest plants
CLUMP = 6  # the most spots that a patch is laid about: a row of the smallest plants has as many in one
_STRIDES = np.array([0.7548776662, 0.5698402910])  # of Roberts' sequence, whose every run is evenly spread


class Patches:
    """Each picture's patches fall between those of the pictures before it."""

    def __init__(self) -> None:
        self._numbers = itertools.count()

    def of(self, image: np.ndarray, share: float) -> Iterator[np.ndarray]:
        size: Size = image.shape[1], len(image)
        room = np.maximum(np.subtract(size, PATCH_PX), 0)
        for number in itertools.islice(self._numbers, int(np.ceil(share * np.prod(size) / PATCH_PX**2))):
            left, top = ((0.5 + number * _STRIDES) % 1 * room).astype(int)
            yield image[top : top + PATCH_PX, left : left + PATCH_PX]


def about(image: np.ndarray, spots: np.ndarray) -> np.ndarray:
    """Return the patch about the thickest clump of the spots."""
    distance, near = Neighbours(spots).nearest(spots, min(CLUMP, len(spots)))
    is_within = distance < PATCH_PX / 2
    thickest = is_within.sum(1).argmax()
    middle = spots[near[thickest, is_within[thickest]]].mean(0)
    left, top = np.minimum(middle - PATCH_PX / 2, np.subtract(image.shape[1::-1], PATCH_PX)).clip(0).astype(int)
    return image[top : top + PATCH_PX, left : left + PATCH_PX]
