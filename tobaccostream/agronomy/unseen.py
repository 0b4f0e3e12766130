"""Ground among the crop that no look shows. With a boundary, each plot has its own check instead."""

import numpy as np
import shapely

from tobaccostream.agronomy import ground, holes
from tobaccostream.agronomy.layout import Layout
from tobaccostream.mapping import cameras
from tobaccostream.records import Mark

STRIP = 3  # its length over its width
ALLOWED = 0.03  # share of the rows' own ground


def among_rows(layout: Layout) -> tuple[float, list[Mark], list[str]]:
    """Return the area, with a mark if it lies between legs that do not overlap, or a note if it was flown round."""
    field_map, planted = layout.field_map, layout.crop.planted
    is_one_map = field_map.views.placed.all() or not np.ptp(field_map.views.stretch)
    if layout.plots or not planted.area or not is_one_map:
        return 0, [], []
    side = np.sqrt(np.median(shapely.area(ground.outlines_of(cameras.footprints(field_map)))))
    parts = holes.within(layout.seen.simplify(layout.reach / 20), side)
    parts = parts[shapely.area(parts) > layout.reach**2]
    if not len(parts):
        return 0, [], []
    near_crop = planted.simplify(layout.reach / 4).buffer(layout.reach, quad_segs=2)
    parts = shapely.intersection(parts, planted.convex_hull)
    edges = shapely.boundary(parts)
    parts = parts[shapely.length(shapely.intersection(edges, near_crop)) > holes.FLANKED * shapely.length(edges)]
    areas = shapely.area(parts)
    is_strip = (2 * shapely.minimum_bounding_radius(parts)) ** 2 > STRIP * areas
    said = (
        f"Ground among the rows with room for {areas.sum() / np.median(layout.crop.rows.ground):,.0f} plants is in no"
        " picture, so it is in neither the count nor the losses."
    )
    if areas[is_strip].sum() > ALLOWED * planted.area and not field_map.orthomosaic:
        return areas.sum(), [Mark(f"{said} The legs do not overlap: fly them closer together.", ("count",))], []
    return areas.sum(), [], [said] if areas.sum() > ALLOWED * planted.area else []
