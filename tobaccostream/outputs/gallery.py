"""Make a survey's pictures from the album: a quick mosaic, and close-ups of what is worth checking."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs.album import Album, jpeg
from tobaccostream.records import Gallery, Listed, Survey
from tobaccostream.support import limits, threads

MOSAIC_PX = (1200, 2400)  # the long side, for a small field and a large one
CROP_PX, CROP_PLANTS = 132, 3  # a close-up's side, in pixels and in plant widths
REVIEWED, TYPICAL = 30, 8
PAPER = 245


def make(survey: Survey, album: Album) -> Gallery:
    shown = least_certain(survey) + typical(survey) + _spread(survey.gaps, REVIEWED) + _spread(survey.green, TYPICAL)

    def close_up(look: int, centre: np.ndarray, side: float) -> bytes:
        square = album.close_up(look, centre, CROP_PLANTS * side, survey.field_map.shots[look].size[0])
        return jpeg(ringed(cv2.resize(square, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC)))

    with ThreadPoolExecutor(limits.WORKERS) as pool:
        crops = pool.map(close_up, shown.look, boxes.centres(shown.box), boxes.diameters(shown.box))
        mosaic, to_mosaic = _mosaic(survey, album.thumbnail)
        return Gallery(jpeg(mosaic, 90), to_mosaic, shown.xy, tuple(crops), survey.gallery.cover)


def ringed(square: np.ndarray) -> np.ndarray:
    """Draw a ring round the plant in the middle of a close-up."""
    side = len(square)
    return cv2.circle(
        square, (side // 2,) * 2, int(0.75 * side / CROP_PLANTS), (255,) * 3, side // CROP_PX, cv2.LINE_AA
    )


def least_certain(survey: Survey) -> Listed:
    return survey.plants[np.argsort(survey.plants.confidence, kind="stable")[:REVIEWED]]


def typical(survey: Survey) -> Listed:
    return _spread(survey.plants, TYPICAL)


def _spread(places: Listed, count: int) -> Listed:
    return places[np.linspace(0, len(places) - 1, min(count, len(places))).astype(int)]


def pictured(gallery: Gallery, places: Listed) -> list[tuple[Listed, bytes]]:
    """Return each of the places that has a close-up. They are matched by position, which corrections keep."""
    distance, nearest = (each[:, 0] for each in Neighbours(gallery.crop_xy).nearest(places.xy))
    return [(places[[row]], gallery.crops[nearest[row]]) for row in np.flatnonzero(distance < places.diameter / 2)]


def framing(survey: Survey, long_side: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the transform from the map to a picture of the plots, or else the plants, or all the ground."""
    field_map, points = survey.field_map, survey.field_map.plants.xy
    if survey.plots:
        shown = [plot.geometry for plot in survey.plots if not plot.facts["holds_other_plots"]]
        points = np.vstack([shapely.get_coordinates(shown), survey.plants.xy])
    if len(points) < (3 if survey.plots else 30):
        outlines = (
            geometry.project(view, geometry.corners(s.size)) for view, s in zip(field_map.views.to_map, field_map.shots)
        )
        points = np.vstack([points, *outlines])
    extent = np.ptp(points, axis=0)
    extent = np.maximum(extent + 0.12 * extent.max(), extent.max() / 8)
    zoom, middle = long_side / extent.max(), (points.min(0) + points.max(0)) / 2
    width, height = np.ceil(extent * zoom).astype(int).tolist()
    return geometry.similarity(zoom, 0, (extent / 2 - middle) * zoom), (width, height)


def _mosaic(survey: Survey, thumbnail_of: Callable[[int], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Give each part of the map to the look that has it nearest its centre."""
    field_map = survey.field_map
    to_mosaic, size = framing(survey, int(np.clip(np.sqrt(len(field_map.plants)) * 20, *MOSAIC_PX)))
    coarse, views = 8, to_mosaic @ field_map.views.to_map
    cells = -(-size[0] // coarse), -(-size[1] // coarse)
    best, owner = np.zeros(cells[::-1]), np.full(cells[::-1], -1)
    places = geometry.grid((cells[0] * coarse, cells[1] * coarse), *cells).reshape(*cells[::-1], 2)
    for look, (view, shot) in enumerate(zip(views, field_map.shots)):
        outline = (geometry.project(view, geometry.corners(shot.size)) / coarse).clip(0, cells)
        (left, top), (right, bottom) = outline.min(0).astype(int), np.ceil(outline.max(0)).astype(int)
        window = np.s_[top:bottom, left:right]
        depth = geometry.margin(geometry.project(np.linalg.inv(view), places[window]) / shot.size, (1, 1))
        better = depth > np.where(best[window] > 0, best[window] + 0.12, 0)  # a clear gain, so that fewer are decoded
        best[window][better], owner[window][better] = depth[better], look

    def piece_of(look: int) -> tuple[np.ndarray, np.ndarray, int, int]:
        own = (owner == look).astype(np.uint8)
        left, top, width, height = cv2.boundingRect(own)
        mask = cv2.resize(own[top : top + height, left : left + width], None, fx=coarse, fy=coarse, interpolation=0)
        thumbnail, shot = thumbnail_of(look), field_map.shots[look]
        while (
            geometry.magnification(views[look], np.divide([shot.size], 2))[0] * shot.size[0]
            < thumbnail.shape[1] / 1.6
            > 16
        ):
            thumbnail = cv2.pyrDown(thumbnail)
        left, top = left * coarse, top * coarse
        warp = (
            geometry.similarity(shift=(-left, -top))
            @ views[look]
            @ geometry.similarity(shot.size[0] / thumbnail.shape[1])
        )
        piece = cv2.warpPerspective(thumbnail, warp, mask.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return piece, mask, left, top

    mosaic = np.full((cells[1] * coarse, cells[0] * coarse, 3), PAPER, np.uint8)
    for piece, mask, left, top in threads.mapped(piece_of, np.unique(owner[owner >= 0]).tolist(), limits.WORKERS):
        cv2.copyTo(piece, mask, mosaic[top : top + len(mask), left : left + mask.shape[1]])
    return mosaic[: size[1], : size[0]], to_mosaic
