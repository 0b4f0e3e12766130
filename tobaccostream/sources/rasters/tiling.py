"""Which rasters are tiles of one orthomosaic, and which are other fields or other days."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import product

import cv2
import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.geometry.neighbours import components
from tobaccostream.sources.rasters.canvas import Canvas
from tobaccostream.sources.rasters.raster import WGS84, Raster

SAME_PLACE_M = 60  # as for flights
METRES_PER_DEGREE = 111_000
MOSTLY = 0.3  # of the smaller of two rasters: a wider overlap must show the same picture in both
PATCH_M, PATCH_PX = 6, 128  # of ground that is compared, and the size that it is compared at
LEAST_SHARED_M2 = 0.5
MOST_COMPARED = 100  # overlaps: with more, the rasters are tiles cut from one
SLIP_PX, SOFTEN_PX = 2, 3  # at that size: about 10 cm
LEAST_COMPARED_PX = 200
PLAIN = 0.1  # levels: a patch that varies less has nothing to compare
ALIKE = 0.9  # the correlation of two copies of one picture; another day's light and growth give much less


def mosaics(rasters: list[Raster]) -> list[list[Raster]]:
    """Group the rasters that lie together. Those that show the same ground differently are never in one group."""
    groups = [near for own in _by(rasters, lambda each: each.crs is None) for near in _near(own)]
    for key in (lambda each: (each.path.parent, each.grid), lambda each: each.path):
        groups = [part for group in groups for part in (_by(group, key) if _disagree(group) else [group])]
    return groups


def _by(rasters: list[Raster], key: Callable[[Raster], Hashable]) -> list[list[Raster]]:
    groups = defaultdict(list)
    for each in rasters:
        groups[key(each)].append(each)
    return list(groups.values())


def _near(rasters: list[Raster]) -> list[list[Raster]]:
    crs = WGS84 if rasters[0].crs else None
    outlines = shapely.polygons([each.coordinates(geometry.corners(each.size), crs) for each in rasters])
    pairs = shapely.STRtree(outlines).query(outlines, "dwithin", SAME_PLACE_M / (METRES_PER_DEGREE if crs else 1))
    return _by(rasters, dict(zip(rasters, components(len(rasters), *pairs).tolist())).__getitem__)


def _disagree(rasters: list[Raster]) -> bool:
    if len(rasters) < 2:
        return False
    canvas = Canvas(rasters)
    with canvas.reading():
        return any(
            _differ(canvas, first, second, shared)
            for first, second, shared, share in _overlaps(canvas)
            if share > MOSTLY
        )


def mismatched(canvas: Canvas) -> list[shapely.Geometry]:
    """Return the overlaps where two rasters differ, as blocks do that were processed apart. The canvas is reading."""
    overlaps = [each for each in _overlaps(canvas) if each[3] <= MOSTLY]  # wider ones were compared to group them
    step = len(overlaps) // MOST_COMPARED + 1
    return [shared for first, second, shared, _ in overlaps[::step] if _differ(canvas, first, second, shared)]


def _overlaps(canvas: Canvas) -> Iterator[tuple[Raster, Raster, shapely.Geometry, float]]:
    """Yield each two rasters that overlap, their shared ground, and its share of the smaller."""
    outlines = canvas.outlines
    for first, second in shapely.STRtree(outlines).query(outlines, "intersects").T:
        shared = outlines[first].intersection(outlines[second]) if first < second else shapely.Polygon()
        if shared.area * canvas.pixel_m**2 > LEAST_SHARED_M2:
            share = shared.area / min(outlines[first].area, outlines[second].area)
            yield canvas.rasters[first], canvas.rasters[second], shared, share


def _differ(canvas: Canvas, first: Raster, second: Raster, shared: shapely.Geometry) -> bool:
    """Compare them at the first place where both have a picture, from the middle outwards."""
    middle = shapely.get_coordinates(shared.centroid)
    towards_corners = shapely.get_coordinates(shared.envelope)[:4] - middle
    for place in np.vstack([middle + share * towards_corners[: 4 if share else 1] for share in (0, 0.4, 0.8)]):
        if (likeness := _likeness(canvas, first, second, place)) is not None:
            return likeness < ALIKE
    return False


def _likeness(canvas: Canvas, first: Raster, second: Raster, place: np.ndarray) -> float | None:
    """Return the best correlation of two patches, with a slip too small to double a plant."""
    reach = PATCH_M / 2 / canvas.pixel_m
    left, top, right, bottom = np.r_[place - reach, place + reach].astype(int).tolist()
    pieces = [canvas.read((left, top, right, bottom), each) for each in (first, second)]

    def small(picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, (PATCH_PX, PATCH_PX), interpolation=cv2.INTER_AREA)

    room = np.ones((2 * (SLIP_PX + SOFTEN_PX // 2) + 1,) * 2, np.uint8)
    both = cv2.erode(small(pieces[0].mask & pieces[1].mask), room, borderValue=0) == 255
    ours, theirs = (cv2.blur(small(each.picture).mean(2), (SOFTEN_PX, SOFTEN_PX)) for each in pieces)
    if both.sum() < LEAST_COMPARED_PX or min(ours[both].std(), theirs[both].std()) < PLAIN:
        return None
    slips = product(range(-SLIP_PX, SLIP_PX + 1), repeat=2)
    return max(float(np.corrcoef(ours[both], np.roll(theirs, slip, (0, 1))[both])[0, 1]) for slip in slips)
