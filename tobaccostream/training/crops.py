"""Cut augmented training crops at the scale where the detector works."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.training.corruptions import tilting
from tobaccostream.training.labelled import Labelled

CROP_PX = 192
PLANT_PX = (12, 46)  # sizes that the network learns well
OVERSIZE_PX = (46, 110)  # sizes that it learns well enough to tell the scale search to zoom out
# Labellers disagree on how much of a plant must show at the edge, so each crop draws its own rule. The network then
# grows less sure as a sliver thins, and does not take it for ground all at once.
LEAST_SHOWN = (0.05, 0.45)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def plant_size(rng: np.random.Generator) -> float:
    if rng.random() < 0.06:
        return log_uniform(rng, *OVERSIZE_PX)
    return float(np.exp(rng.triangular(*np.log([PLANT_PX[0] * 0.85, 23, PLANT_PX[1] * 1.15]))))


class Pyramid:
    """A picture at sizes √2 apart, so that any scale can be cut from it without aliasing."""

    def __init__(self, picture: Labelled) -> None:
        self.levels = [picture.scaled(min(1, OVERSIZE_PX[1] / (picture.plant_px or 1)))]
        while min(self.levels[-1].size) > 48:
            self.levels.append(self.levels[0].scaled(0.5 ** (len(self.levels) / 2)))

    def crop(self, rng: np.random.Generator) -> Labelled:
        top = self.levels[0]
        scale = plant_size(rng) / top.plant_px if top.plant_px else log_uniform(rng, 0.2, 1.5)
        level = self.levels[int(np.clip(-2 * np.log2(scale), 0, len(self.levels) - 1))]
        return cut(level, scale * top.size[0] / level.size[0], rng)


def cut(picture: Labelled, scale: float, rng: np.random.Generator) -> Labelled:
    """Cut one crop, mirrored, turned and tilted at random."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
    room = np.maximum(np.divide(picture.size, 2) - 0.45 * CROP_PX / scale, 0)
    centre = np.divide(picture.size, 2) + rng.uniform(-1, 1, 2) * room
    mirror = np.diag([rng.choice([1, -1]) * rng.uniform(0.9, 1.1), 1, 1])
    transform = geometry.similarity(scale, angle, (CROP_PX / 2,) * 2) @ mirror @ geometry.similarity(shift=-centre)
    if rng.random() < 0.25:
        transform = tilting((CROP_PX, CROP_PX), rng.uniform(15, 55), 4 * CROP_PX) @ transform
    return picture.warped(transform, (CROP_PX, CROP_PX), int(rng.choice([0, 114, 114])), rng.uniform(*LEAST_SHOWN))


def mosaic(first: Labelled, second: Labelled, rng: np.random.Generator) -> Labelled:
    """Join two crops along a random upright or level seam."""
    seam, axis = int(rng.uniform(0.3, 0.7) * CROP_PX), int(rng.integers(2))
    size, shift = np.full(2, CROP_PX), np.zeros(2)
    size[axis], shift[axis] = seam, seam
    head = Labelled(first.image[: size[1], : size[0]], first.boxes).trimmed(rng.uniform(*LEAST_SHOWN))
    size[axis] = CROP_PX - seam
    tail = Labelled(second.image[: size[1], : size[0]], second.boxes).trimmed(rng.uniform(*LEAST_SHOWN))
    image = np.concatenate([head.image, tail.image], 1 - axis)
    return Labelled(image, np.vstack([head.boxes, tail.boxes + np.tile(shift, 2)]))
