"""Ground as polygons on the map: what the rows take up, and what the camera saw."""

import numpy as np
import shapely

from tobaccostream.agronomy import regions
from tobaccostream.agronomy.rows import Rows, ends_of
from tobaccostream.geometry.lattice import NONE, ROW_REACH
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import cameras
from tobaccostream.records import FieldMap

LEAST_BLOCK = 12  # places; a stub of a row is part of the block next to it
SMOOTHED = 0.15  # row spacings by which a row's line may pass a plant


def seen(field_map: FieldMap) -> shapely.Geometry:
    if field_map.orthomosaic:
        return shapely.from_wkt(field_map.orthomosaic.seen)
    return regions.union(outlines_of(cameras.footprints(field_map)))


def seen_on_earth(field_map: FieldMap) -> shapely.Geometry:
    if field_map.orthomosaic and field_map.origin:
        return seen(field_map)
    return regions.union(outlines_of(cameras.footprints(field_map)[field_map.views.placed]))


def outlines_of(footprints: np.ndarray) -> np.ndarray:
    return shapely.convex_hull(shapely.multipoints(footprints))


def strips(rows: Rows, chosen: np.ndarray, longer: float, wider: float) -> shapely.Geometry:
    """Return the ground of the chosen places, a step by a row's width each, and so much more at the ends and sides."""
    if not chosen.any():
        return shapely.Polygon()
    run, places = (np.cumsum(~chosen) + rows.row)[chosen], rows[chosen]
    first, last = ends_of(run)
    where, reach = places.xy @ [1, 1j], places.direction * (places.step / 2 + longer)
    points = np.r_[where[first] - reach[first], where, where[last] + reach[last]]
    numbers = np.arange(len(first))
    line = np.r_[numbers, np.repeat(numbers, last - first + 1), numbers]
    order = np.argsort(line, kind="stable")
    lines = shapely.linestrings(np.c_[points.real, points.imag][order], indices=line[order])
    apart = np.add.reduceat(places.apart, first) / (last - first + 1)
    lines = shapely.simplify(lines, SMOOTHED * apart, preserve_topology=False)
    return regions.union(shapely.buffer(lines, apart / 2 + wider, cap_style="flat", join_style="bevel"))


def planted(rows: Rows, is_open: np.ndarray) -> tuple[shapely.Geometry, shapely.Geometry]:
    """Return the rows' own ground, and the open ground that breaks them."""
    slack = (ROW_REACH - 1) / 2 * np.median(rows.apart) if len(rows) else 0  # closes up uneven rows
    breaks = strips(rows, is_open, 0, slack / 4)
    return regions.less(regions.grown(strips(rows, ~is_open, slack, slack), -slack), breaks), breaks


def blocks(ground: shapely.Geometry, rows: Rows, xy: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Number the separate parts of each planting, largest first. A place outside them joins the nearest."""
    part = np.full(len(xy), NONE)
    for number, polygon in enumerate(regions.parts(ground)):
        near = np.flatnonzero(((xy >= polygon.bounds[:2]) & (xy <= polygon.bounds[2:])).all(1))
        shapely.prepare(polygon)
        part[near[shapely.contains_xy(polygon, xy[near])]] = number
    is_known = (part != NONE) & (slot != NONE)
    if not is_known.any():
        return np.zeros(len(xy), int)
    block = np.unique(part * len(rows) + rows.planting[slot], return_inverse=True)[1]
    sizes = np.bincount(block, is_known)
    solid = is_known & (sizes[block] >= min(LEAST_BLOCK, sizes.max()))
    if not solid.all():
        block[~solid] = block[solid][Neighbours(xy[solid]).nearest(xy[~solid])[1][:, 0]]
    return np.argsort(np.argsort(-np.bincount(block), kind="stable"))[block]


def samples(shape: shapely.Geometry, most: int, spacing: float) -> np.ndarray:
    """Return up to about `most` points spread evenly over a shape, and at least one."""
    west, north, east, south = shape.bounds
    spacing = max(spacing, np.sqrt(shape.area / most), np.sqrt((east - west) * (south - north)) / 300)
    xy = np.mgrid[west + spacing / 2 : east : spacing, north + spacing / 2 : south : spacing].reshape(2, -1).T
    shapely.prepare(shape)
    return np.vstack([shapely.get_coordinates(shape.representative_point()), xy[shapely.contains_xy(shape, xy)]])
