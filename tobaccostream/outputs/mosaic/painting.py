"""Paint any part of the mosaic, giving each place to the look that shows it best."""

from collections.abc import Callable

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs.mosaic import exposure, layers
from tobaccostream.outputs.mosaic.settings import MOSAIC
from tobaccostream.records import FieldMap

NONE = -1
FOUND_IT = 2  # more than any other merit
UNIT_GAIN = 100  # gains are spread over a tile as bytes


class Painter:
    """Given the looks' thumbnails, it paints for a file, and evens out their light. Without, it paints for the screen,
    where looks that hold no plant or are only set beside the map must show too."""

    def __init__(self, field_map: FieldMap, thumbnail: Callable[[int], np.ndarray] | None = None) -> None:
        self.layers = layers.of(field_map, every_look=thumbnail is None)
        self.bounds = np.array([each.bounds for each in self.layers]).reshape(-1, 4)
        self._gains = exposure.gains(self.layers, thumbnail) if thumbnail else None
        self._plants, self._index = field_map.plants, Neighbours(field_map.plants.xy)

    def paint(self, mesh: np.ndarray, picture: Callable[[int], np.ndarray]) -> np.ndarray:
        """Return RGBA, given the map's places at the centres of its cells. Those at the edge are cut off, as they
        only guide their neighbours. `picture` gives a look's, at any size."""
        owner, cell = self._owners(mesh), MOSAIC.cell_px
        tile = np.zeros((len(mesh) * cell, mesh.shape[1] * cell, 3), np.uint8)
        for number in np.unique(owner[owner != NONE]):
            own = (owner == number).view(np.uint8)
            left, top, width, height = cv2.boundingRect(cv2.dilate(own, None))
            cells = np.s_[top : top + height, left : left + width]
            region = tile[top * cell : (top + height) * cell, left * cell : (left + width) * cell]
            piece = self._piece(number, mesh[cells], picture(self.layers[number].number))
            cv2.copyTo(piece, _spread(own[cells], cv2.INTER_NEAREST), region)
        tile = cv2.cvtColor(tile, cv2.COLOR_BGR2RGBA)
        tile[..., 3] = _spread((owner != NONE) * np.uint8(255), cv2.INTER_NEAREST)
        return tile[cell:-cell, cell:-cell]

    def _owners(self, mesh: np.ndarray) -> np.ndarray:
        """A cell of a plant is judged at the plant's centre, so that one look shows all of it. That is a look which
        found the plant, if any will do: in the others a tree or a bank may hide it."""
        xy = mesh.reshape(-1, 2)
        judged, best, owner = xy.copy(), np.zeros(len(xy)), np.full(len(xy), NONE)
        distance, nearest = (each[:, 0] for each in self._index.nearest(xy))
        on_plant = distance < MOSAIC.whole_plant * np.append(self._plants.diameter, 0)[nearest]
        judged[on_plant] = self._plants.xy[nearest[on_plant]]
        for number in self.under(xy):
            layer = self.layers[number]
            merit = layer.merit(judged, geometry.project(layer.from_map, judged))
            merit += FOUND_IT * (on_plant & np.isin(nearest, layer.plants))
            cells = np.flatnonzero(merit > best)  # bending is slow, so it is tried only where the look is ahead
            cells = cells[layer.shows(xy[cells], MOSAIC.cell_px)]
            best[cells], owner[cells] = merit[cells], number
        return owner.reshape(mesh.shape[:2])

    def under(self, xy: np.ndarray) -> np.ndarray:
        """Return the layers that may reach the rectangle about some places."""
        return np.flatnonzero(((self.bounds[:, :2] < xy.max(0)) & (self.bounds[:, 2:] > xy.min(0))).all(1))

    def _piece(self, number: int, mesh: np.ndarray, picture: np.ndarray) -> np.ndarray:
        layer = self.layers[number]
        pixels = layer.pixels(mesh.reshape(-1, 2)) / layer.look.shot.size * picture.shape[1::-1] - 0.5
        where = _spread(pixels.reshape(mesh.shape).clip(-1e4, 3e4).astype(np.float32), cv2.INTER_LINEAR)
        piece = cv2.remap(picture, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        if self._gains is None:
            return piece
        gain = cv2.convertScaleAbs(self._gains[number].at(mesh), alpha=UNIT_GAIN)
        return cv2.multiply(piece, _spread(gain, cv2.INTER_LINEAR), scale=1 / UNIT_GAIN)


def _spread(cells: np.ndarray, method: int) -> np.ndarray:
    return cv2.resize(cells, None, fx=MOSAIC.cell_px, fy=MOSAIC.cell_px, interpolation=method)
