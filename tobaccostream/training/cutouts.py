"""Take single plants and empty ground out of labelled pictures, to be planted again."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.simulation.drawing import SPRITE_PX, outline
from tobaccostream.training.labelled import Labelled

GROUND_PLANT_PX = 48  # squares of ground are kept at the scale where a plant is this wide


def plants(picture: Labelled, masks: np.ndarray | None) -> list[np.ndarray]:
    """Return sprites of the whole, free-standing plants. Without `masks` (0 is ground), colour finds the leaves."""
    sprites = []
    crowded = (boxes.iou(picture.boxes, picture.boxes) > 0.03).sum(1) > 1
    whole = geometry.margin(picture.boxes.reshape(-1, 2, 2), picture.size).min(1) > 2
    for box in picture.boxes[whole & ~crowded].round().astype(int):
        window = np.s_[box[1] : box[3], box[0] : box[2]]
        width, height = box[2:] - box[:2]
        longest = 1.35 if masks is not None else 2  # a long mask is usually two plants
        if min(width, height) < 55 or max(width, height) > longest * min(width, height):
            continue
        if masks is None:
            mask = _leaves(picture.image, window)
        else:
            mask = masks[window] == np.bincount(masks[window][masks[window] > 0]).argmax()
        if mask is not None:
            alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), min(width, height) / 110)[..., None]
            sprite = np.dstack([picture.image[window] * alpha, alpha * 255]).astype(np.uint8)
            left, top, right, bottom = outline(sprite).astype(int)
            sprites.append(cv2.resize(sprite[top:bottom, left:right], (SPRITE_PX,) * 2, interpolation=cv2.INTER_AREA))
    return sprites


def _leaves(image: np.ndarray, window: tuple[slice, slice]) -> np.ndarray | None:
    """Return the plant's mask, or None where colour cannot tell it from the ground around it."""
    blue, green, red = cv2.split(cv2.blur(image, (3, 3)).astype(np.float32))
    greenness = ((2 * green - red - blue) / (red + green + blue + 60) * 400 + 60).clip(0, 255).astype(np.uint8)
    level = cv2.threshold(greenness[window], 0, 1, cv2.THRESH_OTSU)[0]
    leafy = cv2.morphologyEx((greenness > level).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    inside = leafy[window]
    if not inside.any() or leafy.sum() - inside.sum() > 0.1 * (leafy.size - inside.size):
        return None
    contour = max(cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    mask = cv2.fillPoly(np.zeros_like(inside), [contour], 1)
    return mask if 0.28 < mask.mean() < 0.7 and np.prod(cv2.boundingRect(contour)[2:]) > 0.6 * mask.size else None


def ground(picture: Labelled, rng: np.random.Generator, tries: int = 150) -> list[np.ndarray]:
    """Return squares of ground with no labelled plant on them."""
    small = picture.scaled(GROUND_PLANT_PX / (picture.plant_px or GROUND_PLANT_PX))
    side = int(1.5 * GROUND_PLANT_PX)
    if min(small.size) <= side:
        return []
    starts = rng.integers(0, np.subtract(small.size, side), (tries, 2))
    squares = np.hstack([starts - 4, starts + side + 4])
    empty = ~(boxes.overlap(squares[:, None], small.boxes[None]) > 0).any(1)
    return [small.image[top : top + side, left : left + side].copy() for left, top in starts[empty]]
