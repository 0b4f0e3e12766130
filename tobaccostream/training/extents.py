"""Give a box to a plant of which only the centre is known, by how far its leaves reach."""

from collections.abc import Sequence

import cv2
import numpy as np

from tobaccostream.geometry import boxes, neighbours

Marked = tuple[np.ndarray, np.ndarray, np.ndarray]  # a picture, its plants' centres, and their sides or NaN
WIDTHS = 2 ** np.arange(0, 6.01, 0.125)  # tried, in units of the smallest
SMALLEST_PX = 7
RING = 1.5  # the ground that a plant is told from reaches to so many times its radius
SPOKES, STEPS = 48, 96  # at which a picture is sampled round a centre
TO_BOX = 1.25  # a box holds the leaves' tips, which reach past the disc that stands out most
LAB_WEIGHTS = np.array([0.25, 1, 1])  # lightness counts for less, as a shadow is no part of a plant
LEAST_KNOWN = 5  # boxes, from which they show the crop's width better than the leaves do
OVERLAP = 1.3  # the widest that a plant is, beside the way to the next: a closed row would pass for one plant
RANGE = (0.5, 1.8)  # of a plant's width, beside the crop's


def boxed(marked: Sequence[Marked], pixel: np.ndarray) -> tuple[list[np.ndarray], float | None]:
    """Return each picture's boxes, and the crop's typical width. `pixel` is each one's pixel size, in any one unit."""
    sides = np.vstack([sides * size for (*_, sides), size in zip(marked, pixel)])
    is_open = np.isnan(sides[:, 0])
    if is_open.any():
        tried = SMALLEST_PX * float(np.median(pixel)) * WIDTHS
        contrast = np.array(
            [
                _contrast(image, centre, tried / size)
                for (image, centres, _), size in zip(marked, pixel)
                for centre in centres
            ]
        )
        # One plant's leaves may mislead, as among weeds. All of them together do not.
        usual = TO_BOX * tried[(contrast / contrast.max(1, keepdims=True).clip(1e-6)).mean(0).argmax()]
        if (~is_open).sum() >= LEAST_KNOWN:
            usual = np.median(np.sqrt(sides[~is_open].prod(1)))
        is_likely = (TO_BOX * tried >= RANGE[0] * usual) & (TO_BOX * tried <= RANGE[1] * usual)
        own = np.clip(TO_BOX * tried[(contrast * is_likely).argmax(1)], *np.multiply(RANGE, usual))
        apart = np.concatenate([neighbours.spacing(centres) * size for (_, centres, _), size in zip(marked, pixel)])
        sides[is_open] = np.minimum(own, np.maximum(OVERLAP * apart, RANGE[0] * own))[is_open, None]
    parts = np.split(sides, np.cumsum([len(centres) for _, centres, _ in marked])[:-1])
    found = [boxes.from_centres(centres, each / size) for (_, centres, _), each, size in zip(marked, parts, pixel)]
    return found, float(np.median(np.sqrt(sides.prod(1)))) if len(sides) else None


def _contrast(image: np.ndarray, centre: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Return how far the mean colour of a disc of each width is from that of the ring round it."""
    radii = np.geomspace(widths[0] / 8, widths[-1] * RING / 2, STEPS)
    spots = centre @ (1, 1j) - (0.5 + 0.5j) + radii[:, None] * np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)
    x, y = spots.real.astype(np.float32), spots.imag.astype(np.float32)
    colour = cv2.cvtColor(cv2.remap(image, x, y, cv2.INTER_LINEAR), cv2.COLOR_BGR2Lab) * LAB_WEIGHTS
    area = ((x >= 0) & (y >= 0) & (x <= image.shape[1] - 1) & (y <= image.shape[0] - 1)) * radii[:, None] ** 2
    total, weight = (colour * area[..., None]).sum(1).cumsum(0), area.sum(1).cumsum()[:, None]
    disc, ring = (np.searchsorted(radii, each * widths / 2).clip(max=STEPS - 1) for each in (1, RING))
    beyond = weight[ring] - weight[disc]
    difference = total[disc] / weight[disc].clip(1e-9) - (total[ring] - total[disc]) / beyond.clip(1e-9)
    return np.linalg.norm(difference, axis=1) * (beyond[:, 0] > 0)
