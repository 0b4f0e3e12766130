"""Lay a boundary's plots over the map."""

from functools import partial

import numpy as np
import shapely

from tobaccostream.mapping import cameras, earth
from tobaccostream.records import FieldMap

OUTSIDE = -1


def on_map(field_map: FieldMap, plots: list[tuple[str, str]]) -> list[shapely.Geometry]:
    assert field_map.origin is not None
    project = partial(earth.to_metres, field_map.origin)
    return [shapely.make_valid(shapely.transform(shapely.from_wkt(wkt), project)) for _, wkt in plots]


def membership(shapes: list[shapely.Geometry], xy: np.ndarray) -> np.ndarray:
    """Return each place's plot, or OUTSIDE. Where plots overlap, the first has it, so nothing is counted twice."""
    plot = np.full(len(xy), len(shapes))
    shape, place = shapely.STRtree(shapely.points(xy)).query(shapes, predicate="intersects")
    np.minimum.at(plot, place, shape)
    return np.where(plot < len(shapes), plot, OUTSIDE)


def ground_seen(field_map: FieldMap) -> shapely.Geometry:
    return shapely.union_all(shapely.convex_hull(shapely.multipoints(cameras.footprints(field_map))))


def outlines(shapes: list[shapely.Geometry]) -> tuple[np.ndarray, ...]:
    return tuple(shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shapes)))
