"""Find evenly spaced stripes in a picture, such as a crop's rows, as a lone peak in a patch's spectrum."""

from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream.records import Table

PATCH_PX = 64  # every patch is brought to this size
FEWEST, MOST = 2.8, 24  # stripes across a patch: fewer are a road and its verges, and more are too fine to resolve
LEAST_AMPLITUDE = 0.15  # in the picture's own units
PROMINENCE = 5  # over other directions at that spacing; random texture reaches 3 or 4 somewhere in a patch
VALLEY = 2.5  # over wider stripes that run the same way, as a single edge is strong at every spacing
WIDER = np.linspace(0.36, 0.64, 5)  # where that valley is looked for, in shares of the peak's frequency
OVERHANG = 0.2  # of a patch, that may be left out at the picture's end


@dataclass(frozen=True)
class Patches(Table):
    corner: np.ndarray  # left and top, in the picture's pixels
    side: np.ndarray
    values: np.ndarray  # [patch, row, column, channel]


def patches(image: np.ndarray) -> Patches:
    """Tile a picture with squares as wide as its short side, then half as wide, and so on."""
    corners, values = [], []
    sides: list[float] = []
    side = float(min(image.shape[:2]))
    while not sides or side > 1.2 * PATCH_PX:
        zoom = PATCH_PX / side
        size = [max(round(length * zoom), PATCH_PX) for length in image.shape[1::-1]]
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        lefts, tops = (np.linspace(0, n - PATCH_PX, int(np.ceil(n / PATCH_PX - OVERHANG)), dtype=int) for n in size)
        for left in lefts:
            for top in tops:
                corners.append((left / zoom, top / zoom))
                sides.append(side)
                values.append(small[top : top + PATCH_PX, left : left + PATCH_PX])
        side /= 2
    return Patches(np.array(corners), np.array(sides), np.array(values))


def across(values: np.ndarray) -> np.ndarray:
    """Return how many stripes cross each one-channel patch, or 0."""
    window = np.outer(*[np.hanning(PATCH_PX).astype(np.float32)] * 2)
    level = (values * window).sum((1, 2), keepdims=True) / window.sum()
    amplitude = abs(np.fft.rfft2((values - level) * window)) * 2 / window.sum() + 1e-4
    down, right = np.meshgrid(np.fft.fftfreq(PATCH_PX), np.fft.rfftfreq(PATCH_PX), indexing="ij")
    down, right = down * PATCH_PX, right * PATCH_PX
    frequency = np.hypot(down, right)
    is_tried = (frequency >= FEWEST) & (frequency <= MOST)

    ring = frequency.round().astype(int)
    in_ring = (ring.reshape(-1, 1) == np.arange(MOST + 1)).astype(np.float32)
    usual = np.exp(np.log(amplitude).reshape(len(values), ring.size) @ in_ring / in_ring.sum(0))[:, ring[is_tried]]
    rows, columns = ((each[is_tried] * WIDER[:, None]).round().astype(int) for each in (down, right))
    wider = np.sqrt((amplitude[:, rows, columns] ** 2).mean(1))
    clearance = amplitude[:, is_tried] / np.maximum(np.maximum(PROMINENCE * usual, VALLEY * wider), LEAST_AMPLITUDE)
    return np.where(clearance.max(1) > 1, frequency[is_tried][clearance.argmax(1)], 0)
