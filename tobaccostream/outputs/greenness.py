"""How green the ground is, in the pictures of the looks."""

from collections.abc import Callable

import numpy as np

from tobaccostream.geometry import boxes
from tobaccostream.records import FieldMap
from tobaccostream.support import limits, threads

HEART = 0.3  # the radius that is sampled, in plant widths: neighbours' leaves reach the rest of an empty place
DISC = HEART * np.r_[0, 0.5 * np.exp(2j * np.pi * np.arange(6) / 6), np.exp(2j * np.pi * np.arange(12) / 12)]


def of_boxes(
    field_map: FieldMap, picture: Callable[[int], np.ndarray], looks: np.ndarray, found: np.ndarray
) -> np.ndarray:
    points = (boxes.centres(found) @ [1, 1j])[:, None] + DISC * boxes.diameters(found)[:, None]
    return of_colours(colours_at(field_map, picture, looks, points).mean(1))


def colours_at(
    field_map: FieldMap, picture: Callable[[int], np.ndarray], looks: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Each look comes with an array of points, as complex numbers in its source's pixels."""
    colours, order = np.zeros((*points.shape, 3)), np.argsort(looks, kind="stable")
    by_look = np.split(order, np.flatnonzero(np.diff(looks[order])) + 1)
    images = threads.mapped(picture, [int(looks[own[0]]) for own in by_look], limits.WORKERS)
    for image, own in zip(images, by_look):
        pixels = points[own] * image.shape[1] / field_map.sizes[looks[own[0]], 0]
        rows, columns = pixels.imag.clip(0, image.shape[0] - 1), pixels.real.clip(0, image.shape[1] - 1)
        colours[own] = image[rows.astype(int), columns.astype(int)]
    return colours


def of_colours(colours: np.ndarray) -> np.ndarray:
    """Return the excess of green over red and blue, scaled so that shade dims it only a little. Colours are floats."""
    blue, green, red = np.moveaxis(colours, -1, 0)
    return (2 * green - red - blue) / np.sqrt(blue + green + red + 30)
