"""Bare areas: ground with room for plants and none in it."""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream.agronomy import regions
from tobaccostream.agronomy.outline_fit import HEADLAND_M
from tobaccostream.agronomy.plots import Laid
from tobaccostream.agronomy.rows import SAME_STEP, SAME_WAY, Rows
from tobaccostream.geometry.neighbours import Neighbours

NARROWEST = 0.7  # row spacings: a dead row is one wide, and the ragged ends of rows are less
LEAST_PLACES = 8  # of an area that no row is known to cross
WIDEST_BAND = 20  # row spacings; crops further apart are two fields
NOTCH = 0.66  # share of an area's edge that is crop. A corner's is less, and may be just the field's shape
WIDEST_HEADLAND_M = HEADLAND_M + 0.3  # with the error of the outline


@dataclass(frozen=True)
class Crop:
    """The rows, and their ground."""

    rows: Rows
    planted: shapely.Geometry
    breaks: shapely.Geometry  # open ground that rows are known to cross


def in_plot(plot: Laid, crop: Crop, seen: shapely.Geometry, apart: float, place: float) -> list[shapely.Geometry]:
    """Return a plot's bare areas. Those at its edge reach as far as the rest of the crop does."""
    plantable = regions.overlap(plantable_ground(plot), seen)
    bare = regions.without_slivers(regions.less(plantable, crop.planted), NARROWEST * apart)
    core = beyond_headland(plot.own, bare, NARROWEST * apart)
    reach = WIDEST_HEADLAND_M - min(plot.headland_m, HEADLAND_M) + NARROWEST * apart / 2
    lost = regions.union([regions.overlap(bare, regions.grown(core, reach)), regions.overlap(crop.breaks, plantable)])
    return [each for each in regions.parts(lost) if _is_large(each, crop, place)]


def beyond_headland(plot: shapely.Geometry, bare: shapely.Geometry, sliver: float) -> shapely.Geometry:
    """Return the bare ground that is too far inside a plot to be headland."""
    cores = [regions.without_slivers(regions.overlap(bare, regions.grown(plot, -WIDEST_HEADLAND_M)), sliver)]

    # A terrace or a strip is too narrow to have such ground, but its middle is not bare for long by design.
    wide = regions.without_slivers(plot, 2 * (WIDEST_HEADLAND_M + sliver))
    for strip in regions.parts(regions.without_slivers(regions.less(plot, wide), sliver)):
        margin = max(shapely.maximum_inscribed_circle(strip).length - sliver, 0)
        parts = regions.parts(regions.without_slivers(regions.overlap(bare, regions.grown(strip, -margin)), sliver))
        cores += list(parts[2 * shapely.minimum_bounding_radius(parts) > WIDEST_HEADLAND_M + sliver])
    return regions.union(cores)


def plantable_ground(plot: Laid) -> shapely.Geometry:
    inner = regions.grown(plot.own, -plot.headland_m)
    return inner if inner.area else plot.own


def among_rows(crop: Crop, seen: shapely.Geometry) -> list[tuple[shapely.Geometry, bool]]:
    """Return the bare areas that show without a boundary, and whether each has crop all round it."""
    if not crop.planted.area:
        return []
    apart, place = float(np.median(crop.rows.apart)), float(np.median(crop.rows.ground))
    filled = regions.union(shapely.polygons(shapely.get_exterior_ring(regions.parts(crop.planted))))
    rough, radius = filled.simplify(apart / 4), 1.5 * WIDEST_BAND * apart
    spanned = regions.overlap(rough.buffer(radius, quad_segs=12).buffer(-radius, quad_segs=12), seen)
    unplanted = regions.without_slivers(regions.less(regions.union([spanned, filled]), crop.planted), NARROWEST * apart)
    areas, places = [], Neighbours(crop.rows.xy[~crop.rows.empty])
    blocks = regions.parts(filled)
    for area in regions.parts(regions.overlap(regions.union([unplanted, crop.breaks]), seen)):
        if not _is_large(area, crop, place):
            continue
        if filled.contains(area.representative_point()):
            areas.append((area, True))
            continue
        margin = regions.grown(area, apart / 4)
        beside = blocks[shapely.intersects(blocks, margin)]
        is_notch = filled.intersection(margin.boundary).length > NOTCH * margin.length
        is_band = len(beside) > 1 and 2 * area.area / area.length < WIDEST_BAND * apart
        if (is_notch or is_band) and _one_pattern(area, crop.rows[~crop.rows.empty], places):
            areas.append((area, False))
    return areas


def _is_large(area: shapely.Geometry, crop: Crop, place: float) -> bool:
    return not area.area < LEAST_PLACES * place or area.intersection(crop.breaks).area > place / 2


def _one_pattern(area: shapely.Geometry, standing: Rows, index: Neighbours) -> bool:
    """Ground between crops set out differently is a border, not a loss."""
    edge = shapely.get_coordinates(area.exterior.interpolate(np.linspace(0, 1, 40, endpoint=False), normalized=True))
    around = standing[index.nearest(edge)[1][:, 0]]
    same_way = abs((around.direction[:, None] / around.direction).real) > SAME_WAY
    same_step = abs(np.log(around.step[:, None] / around.step)) < np.log(SAME_STEP)
    return bool((same_way & same_step).mean() > 0.6)
