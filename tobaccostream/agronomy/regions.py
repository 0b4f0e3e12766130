"""Pieces of ground, added to and taken from each other.

Each result is a MultiPolygon on a fine grid. Off one, two shapes whose edges nearly coincide may be found not to
overlap; and the lines that are left where two shapes only touch cannot be overlaid again.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import shapely

Region: TypeAlias = shapely.Geometry
GRID = 1e-5  # map units


def of(shape: shapely.Geometry) -> Region:
    parts = shapely.get_parts(shapely.get_parts(shape))
    polygons = shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
    return shapely.set_precision(polygons if polygons.is_valid else _mended(polygons), GRID)


def _mended(shape: shapely.Geometry) -> shapely.Geometry:
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)


def union(shapes: Iterable[shapely.Geometry]) -> Region:
    return of(shapely.union_all([each for each in shapes if each.area]))


def overlap(first: Region, second: Region) -> Region:
    return of(first.intersection(second))


def less(first: Region, second: Region) -> Region:
    return of(first.difference(second))


def grown(shape: Region, by: float) -> Region:
    """Move every edge outward, or inward if `by` is negative, keeping the corners."""
    with np.errstate(invalid="ignore"):  # GEOS trips the flag at a corner between parallel edges
        return of(shape.buffer(by, join_style="mitre", mitre_limit=2))


def without_slivers(shape: Region, width: float) -> Region:
    return overlap(shape, grown(grown(shape, -width / 2), width / 2))


def parts(shape: Region) -> np.ndarray:
    polygons = shapely.get_parts(shape)
    return polygons[shapely.area(polygons) > 0]
