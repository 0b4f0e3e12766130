"""The ground that a flight has shown so far, and the holes in it that the pilot should fly again."""

import numpy as np
import shapely

from tobaccostream.agronomy import ground, regions
from tobaccostream.geometry import neighbours
from tobaccostream.mapping import cameras
from tobaccostream.records import FieldMap

WIDEST_SLIT = 0.6  # of a picture's side; legs further apart than that were not meant to overlap
FLANKED = 0.6  # share of a hole's edge that has crop beside it
ENCLOSED = 0.8  # share of its edge that has seen ground beside it; a notch in the flight's outline has less
REACH = 2  # spacings from a plant, within which ground has crop beside it
LEAST_PLACES = 3  # a hole with room for fewer plants is not worth the flight
ROUGHNESS = 0.005  # of a picture's side: smaller kinks in an outline are smoothed away


def within(seen: shapely.Geometry, picture_side: float) -> np.ndarray:
    """Return the pieces of ground that the seen ground surrounds, or has close on both sides."""
    radius = WIDEST_SLIT * picture_side / 2
    closed = regions.parts(regions.grown(regions.grown(seen, radius), -radius))
    return regions.parts(regions.less(regions.union(shapely.polygons(shapely.get_exterior_ring(closed))), seen))


def seen_and_missed(field_map: FieldMap) -> tuple[list[shapely.Geometry], list[shapely.Geometry]]:
    """Return the ground of each stretch, and the holes among its crop.

    Stretches that nothing places are only set beside each other, so what lies between them is no hole.
    """
    outlines, views, plants = ground.outlines_of(cameras.footprints(field_map)), field_map.views, field_map.plants
    side = float(np.sqrt(np.median(shapely.area(outlines))))
    piece = np.where(views.placed, -1, views.stretch)
    seen, missed = [], []
    for number in np.unique(piece):
        seen.append(regions.union(outlines[piece == number]).simplify(ROUGHNESS * side))
        crop = plants.xy[piece[plants.look] == number]
        if len(crop) > LEAST_PLACES:
            missed += _among(crop, _enclosed(within(seen[-1], side), seen[-1].buffer(ROUGHNESS * side)))
    return seen, missed


def _enclosed(holes: np.ndarray, seen: shapely.Geometry) -> np.ndarray:
    edges = shapely.boundary(holes)
    return holes[shapely.length(shapely.intersection(edges, seen)) > ENCLOSED * shapely.length(edges)]


def _among(crop: np.ndarray, holes: np.ndarray) -> list[shapely.Geometry]:
    if not len(holes):
        return []
    spacing, index = float(np.median(neighbours.spacing(crop))), neighbours.Neighbours(crop)

    def is_flanked(hole: shapely.Geometry) -> bool:
        edge = shapely.line_interpolate_point(hole.exterior, np.arange(0, hole.exterior.length, spacing / 2))
        return bool(np.mean(index.nearest(shapely.get_coordinates(edge))[0] < REACH * spacing) > FLANKED)

    wide = (regions.without_slivers(hole, spacing / 4) for hole in holes[shapely.area(holes) > spacing**2])
    parts = [part for hole in wide for part in regions.parts(hole)]
    return [part for part in parts if part.area > LEAST_PLACES * spacing**2 and is_flanked(part)]
