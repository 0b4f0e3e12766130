"""Each look as a layer of the mosaic: where it reaches, how well it shows a place, and how it is bent to fit."""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs.mosaic.settings import MOSAIC
from tobaccostream.records import FieldMap, Look

SAMPLES = 17  # a side, of the grid of pixels that shows how far a look reaches


@dataclass(frozen=True)
class Layer:
    number: int
    look: Look
    from_map: np.ndarray
    bounds: np.ndarray  # west, north, east and south on the map
    pixel: float  # the mosaic's, in map units
    sharpness: float  # beside the flight's usual
    plants: np.ndarray  # the numbers of those that it saw whole
    pins: np.ndarray  # their places on the map
    misses: np.ndarray  # where each is in the look, less where the look's plane puts it
    reach: float

    def pixels(self, xy: np.ndarray) -> np.ndarray:
        """Return where places on the map are in the look. Its plane is bent so that its plants land on their own
        places, which takes out the lens and the relief as far as there are plants."""
        flat = geometry.project(self.from_map, xy)
        if not len(self.pins):
            return flat
        distance, near = Neighbours(self.pins).nearest(xy, min(MOSAIC.pins, len(self.pins)))
        weight = 1 / ((distance / self.reach) ** 2 + MOSAIC.pin_reach**-2 / 4) ** 2
        return flat + np.einsum("nk,nkd->nd", weight, self.misses[near]) / (weight.sum(1, keepdims=True) + 1)

    def shows(self, xy: np.ndarray, clearance: float) -> np.ndarray:
        """Return which places, once it is bent, are so many of the mosaic's pixels inside the look."""
        start, end = self.look.shot.window_px.reshape(2, 2)
        return geometry.margin(self.pixels(xy) - start, end - start) > clearance * MOSAIC.finer / self.look.scale / 2

    def merit(self, xy: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """Return how well the look shows places, given where they are in it: zero where it does not."""
        start, end = self.look.shot.window_px.reshape(2, 2)
        share = (pixels - start) / (end - start)
        central = (4 * share * (1 - share)).clip(0).prod(1)
        detail = geometry.magnification(self.from_map, xy) * self.look.scale * self.pixel
        return central * detail.clip(max=1) * (detail > 1 / MOSAIC.coarsest) * self.sharpness**MOSAIC.sharpness_power


def of(field_map: FieldMap, every_look: bool = False) -> list[Layer]:
    """Return the looks that have a place on the map. On the earth, those that are only set beside it have none."""
    evidence, views, plants = field_map.evidence, field_map.views, field_map.plants
    assert evidence is not None
    usable = views.placed if field_map.origin else np.ones(len(views), bool)
    with_plants = usable & np.isin(views.stretch, views.stretch[plants.look])
    numbers = np.flatnonzero((with_plants if with_plants.any() else usable) | every_look).tolist()
    looks = {number: evidence.looks[number] for number in numbers}
    centres = {number: np.divide([look.shot.size], 2) for number, look in looks.items()}
    pixels = [geometry.magnification(views.to_map[n], centres[n])[0] / look.scale for n, look in looks.items()]
    pixel = float(np.median(pixels)) * MOSAIC.finer
    sharpness = np.nan_to_num([look.quality.sharpness for look in looks.values()], nan=1) + 1e-3
    reach = MOSAIC.pin_reach * (float(np.median(plants.diameter)) if len(plants) else 1)
    by_id, starts, layers = np.argsort(plants.id), evidence.starts, []
    for (number, look), sharp in zip(looks.items(), (sharpness / np.median(sharpness)).clip(0.3, 1.15)):
        to_map, ids = views.to_map[number], evidence.ids[starts[number] : starts[number + 1]]
        is_pin = np.isin(ids, plants.id) & boxes.are_whole(look.found.boxes, look.shot.window_px)
        own = by_id[np.searchsorted(plants.id, ids[is_pin], sorter=by_id)]
        pins, from_map = plants.xy[own], np.linalg.inv(to_map)
        misses = boxes.centres(look.found.boxes[is_pin]) - geometry.project(from_map, pins)
        grid = np.mgrid[0 : 1 : SAMPLES * 1j, 0 : 1 : SAMPLES * 1j].reshape(2, -1).T * look.shot.size
        near = grid[geometry.magnification(to_map, grid) / look.scale < MOSAIC.coarsest * pixel]
        if len(near):
            xy = np.vstack([geometry.project(to_map, near), pins])
            bounds = np.r_[xy.min(0), xy.max(0)]
            layers.append(Layer(number, look, from_map, bounds, pixel, sharp, own, pins, misses, reach))
    return layers
