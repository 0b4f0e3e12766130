"""Draw the map of plants and gaps, and the density heat map."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs import gallery
from tobaccostream.outputs.album import decoded
from tobaccostream.records import Survey

# Blue and orange, which colour-blind readers can tell apart and which stand out from leaves and soil.
PLANT, GAP, OUTSIDE, INK, WHITE = (200, 90, 0), (0, 110, 255), (130, 130, 130), (30, 30, 30), (255, 255, 255)
HEAT_RANGE = (0.6, 1.2)  # of the field's median density
HEAT_PLACES = 2  # the smoothing's reach
LEAST_FOR_HEAT = 120


def plant_map(survey: Survey, long_side: int = 900) -> np.ndarray:
    """Draw over the mosaic, or on blank paper of `long_side` while there is none."""
    if survey.gallery.mosaic:
        image, view = cv2.convertScaleAbs(decoded(survey.gallery.mosaic), alpha=0.8, beta=50), survey.gallery.to_mosaic
    else:
        view, size = gallery.framing(survey.field_map, long_side)
        image = np.full((*size[::-1], 3), gallery.PAPER, np.uint8)
    width_px = np.median(survey.field_map.plants.diameter) * view[0, 0] if len(survey.field_map.plants) else 8
    dot = int(np.clip(width_px / (4 if survey.gallery.mosaic else 2), 1, 7))
    for places, colour, radius in (
        (survey.outside, OUTSIDE, dot),
        (survey.plants, PLANT, dot),
        (survey.gaps, GAP, 2 * dot),
    ):
        # A line from a point to itself is a dot, and one call draws them all.
        dots = np.repeat(geometry.project(view, places.xy).round().astype(np.int32)[:, None], 2, 1)
        if colour == GAP:
            cv2.polylines(image, dots, False, WHITE, 2 * radius + 2)
        cv2.polylines(image, dots, False, colour, 2 * radius)
    return _finished(image, survey, view)


def heat_map(survey: Survey) -> np.ndarray | None:
    """Colour the ground by its density against the field's median: dark is thin."""
    places = survey.plants + survey.gaps
    if np.count_nonzero(places.ground) < LEAST_FOR_HEAT:
        return None
    view, size = gallery.framing(survey.field_map, 900)
    zoom = 4
    cells = size[0] // zoom, size[1] // zoom
    pixels = geometry.project(view, places.xy) / zoom
    side = np.sqrt(np.median(places.ground[places.ground > 0])) * view[0, 0] / zoom  # of one place's ground, in cells
    apart = Neighbours(pixels).nearest(geometry.grid(cells, *cells))[0].reshape(cells[::-1])
    planted = (apart < max(1.1 * side, 0.8)).astype(np.float32)

    def smoothed(weights: np.ndarray) -> np.ndarray:
        total = np.histogramdd(pixels[:, ::-1], cells[::-1], [(0, cells[1]), (0, cells[0])], weights=weights)[0]
        return cv2.GaussianBlur(total, (0, 0), max(HEAT_PLACES * side, 1.5))

    standing = (np.arange(len(places)) < survey.count) & (places.ground > 0)
    density = smoothed(standing * 1.0) / (smoothed(places.ground) + 1e-12)
    level = np.interp(density / np.median(density[planted > 0]), HEAT_RANGE, (0, 255)).astype(np.uint8)
    image = cv2.applyColorMap(cv2.resize(level, size), cv2.COLORMAP_VIRIDIS)
    image[cv2.resize(planted, size) < 0.4] = gallery.PAPER
    return _finished(image, survey, view)


def _finished(image: np.ndarray, survey: Survey, view: np.ndarray) -> np.ndarray:
    """Add the plots' outlines, and a scale bar and north arrow where they are known."""
    unit = max(round(max(image.shape) / 600), 1)
    rings = [geometry.project(view, ring).clip(-3e4, 3e4).round().astype(np.int32) for ring in survey.outlines]
    cv2.polylines(image, rings, True, INK, unit + 1, cv2.LINE_AA)
    if survey.field_map.scale_from:
        lengths = np.outer(10.0 ** np.arange(-1, 5), (1, 2, 5)).ravel()
        metres = lengths[max(np.searchsorted(lengths, image.shape[1] / 5 / view[0, 0]) - 1, 0)]
        label = f"{metres:g} m" + ("   north is up" if survey.field_map.origin else "")
        bar, base = round(metres * view[0, 0]), len(image) - 9 * unit
        text_px = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.4 * unit, 1)[0][0]
        cv2.rectangle(image, (0, base - 12 * unit), (bar + text_px + 22 * unit, len(image)), WHITE, -1)
        cv2.line(image, (8 * unit, base - 2 * unit), (8 * unit + bar, base - 2 * unit), INK, 2 * unit)
        cv2.putText(
            image, label, (bar + 15 * unit, base + 2 * unit), cv2.FONT_HERSHEY_SIMPLEX, 0.4 * unit, INK, 1, cv2.LINE_AA
        )
    return image
