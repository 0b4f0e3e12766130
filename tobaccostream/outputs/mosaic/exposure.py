"""Even out the light: the camera's exposure from look to look, and clouds and vignetting within one."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.outputs.mosaic.layers import Layer
from tobaccostream.outputs.mosaic.settings import MOSAIC


@dataclass(frozen=True)
class Gains:
    """What a look's blue, green and red are multiplied by, on a coarse grid over the map."""

    values: np.ndarray
    corner: np.ndarray  # the place of its first point, in steps
    step: float

    def at(self, xy: np.ndarray) -> np.ndarray:
        """`xy` is a grid of places."""
        where = (xy / self.step - self.corner).astype(np.float32)
        return cv2.remap(self.values, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def gains(layers: list[Layer], thumbnail: Callable[[int], np.ndarray]) -> list[Gains]:
    # Every look's colour at the points of one coarse grid.
    step = float(np.median([min(each.look.shot.size) * each.look.scale for each in layers]))
    step *= layers[0].pixel / MOSAIC.finer / MOSAIC.light_cells
    grids = [_points(each.bounds / step) for each in layers]
    colours, weights = zip(*(_sampled(each, grid * step, thumbnail(each.number)) for each, grid in zip(layers, grids)))
    colour, weight = np.concatenate(colours), np.concatenate(weights)
    point = np.unique(np.concatenate([each.reshape(-1, 2) for each in grids]) @ [1, 1j], return_inverse=True)[1]
    layer = np.repeat(np.arange(len(layers)), list(map(len, weights)))

    def mean(values: np.ndarray, group: np.ndarray) -> np.ndarray:
        sums = np.stack([np.bincount(group, weight * each) for each in values.T], 1)
        return sums / (np.bincount(group, weight)[:, None] + 1e-9)

    # The ground's own colours and the looks' exposures, each in turn from the other.
    exposure = np.zeros((len(layers), 3))
    for _ in range(MOSAIC.light_rounds):
        ground = mean(colour - exposure[layer], point)
        exposure = mean(colour - ground[point], layer)

    # What is left varies within a look. It is smoothed, and carried on past the look's edges.
    found, ends = [], np.cumsum(list(map(len, weights)))[:-1]
    for grid, own, wanted, whole in zip(grids, weights, np.split(ground[point] - colour, ends), exposure):
        known = (own > 0).reshape(*grid.shape[:2], 1) * np.ones(3)
        rest, support = (
            cv2.GaussianBlur(each, (0, 0), 0.8) for each in ((wanted + whole).reshape(known.shape) * known, known)
        )
        values = np.exp(rest / (support + 0.01) - whole).clip(1 / MOSAIC.most_gain, MOSAIC.most_gain)
        found.append(Gains(values.astype(np.float32), grid[0, 0], step))
    return found


def _points(bounds: np.ndarray) -> np.ndarray:
    """Return the whole-numbered points that span the bounds, as rows and columns of x and y."""
    (west, north), (east, south) = np.floor(bounds[:2]), np.ceil(bounds[2:]) + 1
    return np.stack(np.meshgrid(np.arange(west, east), np.arange(north, south)), -1)


def _sampled(layer: Layer, grid: np.ndarray, thumbnail: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the logarithm of the look's colour about each point, and how much that is worth."""
    xy, size = grid.reshape(-1, 2), layer.look.shot.size
    pixels, zoom = geometry.project(layer.from_map, xy), 3 * MOSAIC.light_cells / min(size)
    small = cv2.resize(thumbnail, geometry.scaled_size(size, zoom), interpolation=cv2.INTER_AREA)
    where = (pixels / size * small.shape[1::-1] - 0.5).clip(-1, 1e4).astype(np.float32).reshape(grid.shape)
    blurred = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.2)
    colour = cv2.remap(blurred, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.log(colour.reshape(-1, 3) + 4.0), layer.merit(xy, pixels)
