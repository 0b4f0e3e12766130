"""Bare areas: ground with room for plants and none in it."""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream.agronomy import regions
from tobaccostream.agronomy.outline_fit import DECISIVE, HEADLAND_M, Reading
from tobaccostream.agronomy.plots import Laid
from tobaccostream.agronomy.rows import SAME_STEP, SAME_WAY, Rows
from tobaccostream.geometry.neighbours import Neighbours

NARROWEST = 0.7  # row spacings: a dead row is one wide, and the ragged ends of rows are less
LEAST_PLACES = 8  # of an area that no row is known to cross
WIDEST_BAND = 20  # row spacings; crops further apart are two fields
NOTCH = 0.66  # share of an area's edge that is crop. A corner's is less, and may be just the field's shape
WIDEST_HEADLAND_M = HEADLAND_M + 0.3  # with the error of the outline
THINNEST_EXCESS_M = 0.2  # over that, for a strip to be in doubt
WORTH_A_DOUBT = 0.02  # share of a plot
STAND_ALLOWED = 0.03  # share of the places that may hang on such a strip


@dataclass(frozen=True)
class Crop:
    """The rows, and their ground."""

    rows: Rows
    planted: shapely.Geometry
    breaks: shapely.Geometry  # open ground that rows are known to cross


def in_plot(
    plot: Laid, crop: Crop, seen: shapely.Geometry, apart: float, place: float
) -> tuple[list[shapely.Geometry], shapely.Geometry]:
    """Return a plot's losses, and the bare ground at its edge that may as well be headland as loss."""
    fit, sliver = plot.fit, NARROWEST * apart
    loose = _lost(plot, fit.loose, crop, seen, sliver, sliver, place)
    tight = _lost(plot, fit.tight, crop, seen, sliver, THINNEST_EXCESS_M, place)
    if tight.area - loose.area < WORTH_A_DOUBT * plot.own.area:
        return list(regions.parts(tight if fit.is_tight else loose)), shapely.Polygon()
    either = regions.without_slivers(regions.less(tight, loose), sliver)
    if fit.is_tight:
        return list(regions.parts(tight)), either if fit.tight_odds < DECISIVE else shapely.Polygon()
    is_ruled_out = fit.tight_odds < -DECISIVE or (not fit.differ_across_rows and _is_ordinary(plot, either))
    return list(regions.parts(loose)), shapely.Polygon() if is_ruled_out else either


def _is_ordinary(plot: Laid, strip: shapely.Geometry) -> bool:
    """Whether bare ground is no more than a headland where the outline was drawn, without any help from the fit."""
    beyond = regions.grown(plot.ground(Reading(np.zeros(2), 0)), -HEADLAND_M)
    return bool(beyond.area and strip.intersection(beyond).area < STAND_ALLOWED * plot.own.area)


def _lost(
    plot: Laid, reading: Reading, crop: Crop, seen: shapely.Geometry, sliver: float, least_excess: float, place: float
) -> shapely.Geometry:
    """Return the ground that is lost by one reading. At the plot's edge it reaches as far as the rest of the crop."""
    plantable = regions.overlap(plantable_ground(plot, reading), seen)
    bare = regions.without_slivers(regions.less(plantable, crop.planted), sliver)
    core = _beyond_headland(plot.ground(reading), bare, sliver, least_excess)
    reach = WIDEST_HEADLAND_M - min(reading.headland_m, HEADLAND_M) + sliver / 2
    lost = regions.union([regions.overlap(bare, regions.grown(core, reach)), regions.overlap(crop.breaks, plantable)])
    return regions.union(each for each in regions.parts(lost) if _is_large(each, crop, place))


def _beyond_headland(
    plot: shapely.Geometry, bare: shapely.Geometry, sliver: float, least_excess: float
) -> shapely.Geometry:
    """Return the bare ground that is too far inside a plot to be headland."""
    cores = [regions.without_slivers(regions.overlap(bare, regions.grown(plot, -WIDEST_HEADLAND_M)), least_excess)]

    # A terrace or a strip is too narrow to have such ground, but its middle is not bare for long by design.
    wide = regions.without_slivers(plot, 2 * (WIDEST_HEADLAND_M + sliver))
    for strip in regions.parts(regions.without_slivers(regions.less(plot, wide), sliver)):
        margin = max(shapely.maximum_inscribed_circle(strip).length - sliver, 0)
        parts = regions.parts(regions.without_slivers(regions.overlap(bare, regions.grown(strip, -margin)), sliver))
        cores += list(parts[2 * shapely.minimum_bounding_radius(parts) > WIDEST_HEADLAND_M + sliver])
    return regions.union(cores)


def plantable_ground(plot: Laid, reading: Reading) -> shapely.Geometry:
    own = plot.ground(reading)
    return regions.grown(own, -reading.headland_m) or own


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
