"""Draw the map of plants and gaps, and the density heat map."""

from collections.abc import Sized

import cv2
import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs import gallery, labels, wording
from tobaccostream.outputs.album import decoded
from tobaccostream.records import Listed, Survey

# Blue and orange, which colour-blind readers can tell apart and which stand out from leaves and soil.
PLANT, GAP, OUTSIDE, INK, WHITE = (200, 90, 0), (0, 110, 255), (130, 130, 130), (30, 30, 30), (255, 255, 255)
DOUBT = (0, 230, 255)
BARE = {"loss": (60, 20, 220), "in doubt": (190, 40, 150), "track": (90, 90, 90), "overgrown": (60, 110, 0)}
LEAST_GAP = 1 / 450  # of the long side: a gap's radius, so that it can be seen in print however large the field
END_OF_FONT = "\u0250"  # OpenCV's has only Latin letters, so a plot with a name in others goes by its number
HEAT_RANGE = (0.6, 1.2)  # of the field's median density
HEAT_PLACES = 2  # the smoothing's reach
LEAST_FOR_HEAT = 120


def plant_map(survey: Survey, long_side: int = 900) -> np.ndarray:
    """Draw over the mosaic, or on blank paper of `long_side` while there is none."""
    return labelled(survey, *unlabelled(survey, long_side))


def unlabelled(survey: Survey, long_side: int = 900) -> tuple[np.ndarray, np.ndarray]:
    """Return the picture without its words, which a page sets as text, and the transform to it from the map."""
    if survey.gallery.mosaic:
        image, view = _background(survey)
    else:
        view, size = gallery.framing(survey, long_side)
        image = np.full((*size[::-1], 3), gallery.PAPER, np.uint8)
    unit, everyone = _unit(image), survey.plants + survey.outside
    width_px = np.median(everyone.diameter) * view[0, 0] if len(everyone) else 8
    dot = float(np.clip(width_px / (4 if survey.gallery.mosaic else 2), 0.5, 7))
    large = max(2 * dot, LEAST_GAP * max(image.shape))

    def dots(places: Listed, colour: tuple[int, int, int], radius: float) -> None:
        # A line from a point to itself is a dot, and one call draws them all.
        points = np.repeat(geometry.project(view, places.xy).round().astype(np.int32)[:, None], 2, 1)
        cv2.polylines(image, points, False, colour, round(2 * radius))

    for area in survey.bare_areas:
        rings, colour = _rings(area.geometry, view), BARE[area.facts["kind"]]
        left, top, width, height = cv2.boundingRect(np.vstack(rings).clip(0, np.subtract(image.shape[1::-1], 1)))
        window = image[top : top + height, left : left + width]
        window[:] = cv2.addWeighted(
            window, 0.65, cv2.fillPoly(window.copy(), rings, colour, offset=(-left, -top)), 0.35, 0
        )
        cv2.polylines(image, rings, True, colour, unit, cv2.LINE_AA)
    dots(everyone[everyone.in_doubt], DOUBT, 2 * dot + 1)
    dots(survey.outside, OUTSIDE, dot)
    dots(survey.plants, PLANT, dot)
    for places, colour in ((survey.green, BARE["overgrown"]), (survey.gaps, GAP)):
        dots(places, WHITE, large + 1)
        dots(places, colour, large)
    return _finished(image, survey, view), view


def _background(survey: Survey) -> tuple[np.ndarray, np.ndarray]:
    """Return the mosaic, paled. A boundary that was given after the count may reach beyond it, onto blank paper."""
    image, view = cv2.convertScaleAbs(decoded(survey.gallery.mosaic), alpha=0.7, beta=75), survey.gallery.to_mosaic
    shown = [plot.geometry for plot in survey.plots if not plot.facts["holds_other_plots"]]
    if (geometry.margin(geometry.project(view, shapely.get_coordinates(shown)), image.shape[1::-1]) >= 0).all():
        return image, view
    wider, size = gallery.framing(survey, max(image.shape))
    return cv2.warpAffine(image, (wider @ np.linalg.inv(view))[:2], size, borderValue=(gallery.PAPER,) * 3), wider


def labelled(survey: Survey, image: np.ndarray, view: np.ndarray) -> np.ndarray:
    image, font = image.copy(), cv2.FontFace("sans")
    for number, label in enumerate(labels.of(survey, view, image.shape[1::-1]), 1):
        is_drawn = all(each.isprintable() and each < END_OF_FONT for each in label.text)
        text = label.text[: labels.LONGEST_NAME] if is_drawn else f"Plot {number}"
        size = round(max(image.shape) / (65 if label.kind == "row" else 50))
        left, top, width, height = cv2.getTextSize((0, 0), text, (0, 0), font, size)
        corner = (label.xy - (width / 2, height / 2)).round().astype(int)
        cv2.rectangle(image, (corner - 2).tolist(), (corner + np.array([width, height]) + 2).tolist(), WHITE, -1)
        cv2.putText(image, text, (corner - (left, top)).tolist(), INK, font, size)
    return image


def legend(survey: Survey) -> list[tuple[str, str, str]]:
    """Return the meaning, the web colour and the shape of each sign that the map has."""
    dots: dict[str, tuple[Sized, tuple[int, int, int]]] = {
        "plant": (survey.plants, PLANT),
        "empty place": (survey.gaps, GAP),
        "green, with no counted plant": (survey.green, BARE["overgrown"]),
        "outside the boundary": (survey.outside, OUTSIDE),
        "in doubt at the line": (range(survey.summary["plants_in_doubt"] or 0), DOUBT),
    }
    signs = [(meaning, colour, "dot") for meaning, (places, colour) in dots.items() if len(places)]
    kinds = dict.fromkeys(area.facts["kind"] for area in survey.bare_areas)
    signs += [(f"bare area: {wording.BARE_KINDS[kind]}", BARE[kind], "area") for kind in kinds]
    return [(meaning, web_colour(colour), shape) for meaning, colour, shape in signs]


def web_colour(bgr: tuple[int, int, int]) -> str:
    return f"#{bytes(bgr[::-1]).hex()}"


def _unit(image: np.ndarray) -> int:
    return max(round(max(image.shape) / 600), 1)


def _rings(shape: shapely.Geometry, view: np.ndarray) -> list[np.ndarray]:
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shape)))
    return [geometry.project(view, ring).clip(-3e4, 3e4).round().astype(np.int32) for ring in rings]


def heat_map(survey: Survey) -> np.ndarray | None:
    """Colour the ground by its density against the field's median: dark is thin."""
    places = survey.plants + survey.gaps
    if np.count_nonzero(places.ground) < LEAST_FOR_HEAT:
        return None
    view, size = gallery.framing(survey, 900)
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
    for area in survey.bare_areas:
        if area.facts["kind"] == "loss":
            cv2.fillPoly(image, _rings(area.geometry, view), (84, 1, 68))  # the scale's darkest
    return _finished(image, survey, view)


def _finished(image: np.ndarray, survey: Survey, view: np.ndarray) -> np.ndarray:
    """Add the plots' outlines, and a scale bar and north arrow where they are known."""
    unit, rings = _unit(image), [ring for plot in survey.plots for ring in _rings(plot.geometry, view)]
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
