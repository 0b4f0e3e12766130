"""Find the look that shows a cell best, and the cell's outline in it."""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy.audit.cells import Cells
from tobaccostream.agronomy.audit.guides import Guides
from tobaccostream.agronomy.audit.settings import AUDIT
from tobaccostream.geometry import boxes
from tobaccostream.records import FieldMap

GUIDE_REACH = 4  # cell widths
CLEAR = 0.5  # cell widths inside a picture, beyond which only sharpness matters


@dataclass(frozen=True)
class Framed:
    look: int
    outline: shapely.Polygon  # in that look's pixels
    xy: np.ndarray  # its middle, on the map
    sites: np.ndarray  # those of the cell's that the look shows well
    counted: int  # the plants among them


class Framer:
    def __init__(self, field_map: FieldMap, cells: Cells) -> None:
        self._cells, self._guides = cells, Guides(field_map, GUIDE_REACH * cells.side)
        self._windows = np.array([shot.window_px for shot in field_map.shots])
        self._plant_width = float(np.median(cells.places.diameter)) if len(cells.places) else cells.side / 4
        self._framed: dict[int, Framed | None] = {}

    def __call__(self, cell: int) -> Framed | None:
        """Return None for a cell that lies at the very edge of every picture."""
        if cell not in self._framed:
            self._framed[cell] = self._frame(np.flatnonzero(self._cells.cell == cell))
        return self._framed[cell]

    def plants(self, framed: Framed) -> np.ndarray:
        """Return the boxes of a cell's counted plants, in its look."""
        return self._guides.boxes(framed.look, self._cells.places[framed.sites[framed.sites < self._cells.plants]])

    def _frame(self, sites: np.ndarray) -> Framed | None:
        middle = self._cells.xy[sites].mean(0)
        look, px_per_unit = self._best_look(middle)
        to_pixels = self._guides.to_pixels(look, middle)
        inset = AUDIT.edge * self._plant_width * px_per_unit
        shown = shapely.box(*self._windows[look]).buffer(-inset)
        # A plant on that line is left out with all its ground, so that the line never cuts one that was counted.
        sites = sites[shapely.contains_xy(shown.buffer(-inset / 2), geometry.project(to_pixels, self._cells.xy[sites]))]
        if not len(sites):
            return None
        outline = shapely.transform(self._cells.ground_of(sites), lambda xy: geometry.project(to_pixels, xy))
        outline = shapely.make_valid(outline).intersection(shown)
        counted = int((sites < self._cells.plants).sum())
        return Framed(look, outline, self._cells.xy[sites].mean(0), sites, counted) if outline.area else None

    def _best_look(self, xy: np.ndarray) -> tuple[int, float]:
        """The choice ignores which look counted a plant, or ground that was counted twice would pass twice."""
        probes = np.c_[xy + self._cells.side * np.array([(0, 0), (1, 0), (0, 1)]), np.ones(3)]
        lifted = self._guides.from_map @ probes.T
        centre, east, south = np.moveaxis(lifted[:, :2] / lifted[:, 2:].clip(1e-9), 2, 0)
        side_px = np.sqrt(abs(np.linalg.det(np.stack([east - centre, south - centre], 1)))).clip(1e-9)
        depth = np.minimum(centre - self._windows[:, :2], self._windows[:, 2:] - centre).min(1)
        is_clear = depth > (1 + CLEAR) * side_px
        if is_clear.any():
            centrality = depth / boxes.sides(self._windows).min(1)
            look = int((is_clear * side_px * (1 + centrality) * (1 + self._guides.has_plants)).argmax())
        else:
            look = int((depth / side_px).argmax())
        return look, float(side_px[look]) / self._cells.side
