"""Notice a boundary that is further from its field than GPS explains, and say why."""

import numpy as np
import shapely
from shapely.affinity import translate

from tobaccostream.agronomy import regions
from tobaccostream.agronomy.plots import Laid
from tobaccostream.mapping import earth
from tobaccostream.records import FieldMap, Mark

CHINA = shapely.box(72, 17.8, 135.2, 54)
GCJ_02_OFF_M = (30, 800)  # from an outline in that system to its field
SAME_SHAPE = 0.7  # the overlap, over the union, of an outline and the planted block that it was drawn round
CUT_OFF = 0.1  # share of that block which, left outside, shows that the outline is out of place
IN_GCJ_02 = (
    "It is probably in GCJ-02, as outlines traced on Amap, Tencent or other Chinese maps are. Convert it to WGS 84."
)
PLOT_FIGURES = ("count", "stand")


def far_off(field_map: FieldMap, shapes: dict[str, shapely.Geometry], seen: shapely.Geometry) -> Mark:
    """Say why a flight that is over none of the plots was counted whole."""
    reason, remedy = "The flight is over no plot of the boundary, so all that it saw is counted.", "Check the file."
    if shapes:
        name = min(shapes, key=lambda each: shapes[each].distance(seen))
        metres = shapes[name].centroid.distance(seen.centroid)
        reason += f" The nearest, {name}, is {metres:,.0f} m away."
        if _is_in_china(field_map) and GCJ_02_OFF_M[0] < metres and shapes[name].distance(seen) < GCJ_02_OFF_M[1]:
            remedy = f"If this field is in the file, the file is out of place. {IN_GCJ_02}"
    return Mark(f"{reason} {remedy}", PLOT_FIGURES)


def by_gcj_02(
    field_map: FieldMap,
    shapes: dict[str, shapely.Geometry],
    flown: list[str],
    crop: shapely.Geometry,
    seen: shapely.Geometry,
) -> list[Mark]:
    """In a district's file that is in GCJ-02, some other grower's plot lands on the flight, and fits it badly."""
    if not _is_in_china(field_map):
        return []
    assert field_map.origin is not None
    here = np.array([field_map.origin[::-1]])
    back = -earth.to_metres(field_map.origin, here + _gcj_02_offset(*here[0]))[0]
    sought = translate(seen, *-back)
    converted = [translate(shape, *back) for shape in shapes.values() if sought.intersects(shape)]
    as_given = _likeness(regions.union([shapes[name] for name in flown]), crop, seen)
    if converted and as_given < SAME_SHAPE - 0.2 and _likeness(regions.union(converted), crop, seen) > SAME_SHAPE:
        reason = f"The boundary fits the crop only when it is moved {np.hypot(*back):.0f} m. {IN_GCJ_02}"
        return [Mark(reason, PLOT_FIGURES)]
    return []


def beside_its_crop(plot: Laid, crop: shapely.Geometry, claimed: shapely.Geometry) -> Mark | None:
    """Notice a planted block of the plot's own shape that lies partly in no plot."""
    for block in regions.parts(crop)[shapely.intersects(regions.parts(crop), plot.own)]:
        shift = shapely.get_coordinates([block.centroid, plot.own.centroid]).T @ (1, -1)
        moved = translate(plot.own, *shift)
        is_alike = block.intersection(moved).area > max(SAME_SHAPE * moved.area, (1 - CUT_OFF / 2) * block.area)
        if is_alike and block.difference(claimed).area > CUT_OFF * block.area:
            return Mark(
                f"The outline of {plot.name} is {np.hypot(*(shift + plot.fit.shift)):.0f} m from a planted block of its"
                " shape, which is more than GPS explains. Check the map, and move the outline.",
                PLOT_FIGURES,
            )
    return None


def _likeness(outline: shapely.Geometry, crop: shapely.Geometry, seen: shapely.Geometry) -> float:
    outline = regions.overlap(outline, seen)
    blocks = regions.union([each for each in regions.parts(crop) if each.intersects(outline)])
    return float(outline.intersection(blocks).area / (outline.union(blocks).area or 1))


def _is_in_china(field_map: FieldMap) -> bool:
    return field_map.origin is not None and bool(shapely.contains_xy(CHINA, *field_map.origin[::-1]))


def _gcj_02_offset(lon: float, lat: float) -> np.ndarray:
    """Return the degrees of longitude and latitude that GCJ-02 adds to a place, by its widely published formula."""
    x, y = lon - 105, lat - 35

    def waves(degrees: float, amplitudes: tuple[int, ...], periods: tuple[float, ...]) -> float:
        return 2 / 3 * float(np.dot(amplitudes, np.sin(np.pi * degrees / np.array(periods))))

    shared = waves(x, (20, 20), (1 / 6, 1 / 2))
    east = 300 + x + 2 * y + 0.1 * x * (x + y) + 0.1 * abs(x) ** 0.5 + waves(x, (20, 40, 150, 300), (1, 3, 12, 30))
    north = -100 + 2 * x + 3 * y + y * (0.2 * y + 0.1 * x) + 0.2 * abs(x) ** 0.5
    north += waves(y, (20, 40, 160, 320), (1, 3, 12, 30))
    return np.array([(east + shared) / np.cos(np.radians(lat)) / 111_400, (north + shared) / 110_900])
