"""Know, with no labels, when the model is out of its depth: it is unsure, or it is silent where it should not be."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import conditions
from tobaccostream.detection import catalogue
from tobaccostream.records import FieldMap, Quality, Run

TEACH = "teach the model this field with `tobaccostream train`"
TINY_PICTURE = "The picture is too small to show whether there are plants. Count the original, at its full size."
AFFECTED = 0.2  # share of the plants that a bad condition must touch to spoil the count
LEAST_REDETECTION = 0.85
LEAST_EXPECTED = 30  # sightings, from which that rate is known
LEAST_CONFIDENCE = 0.58  # of the median plant,
LEAST_WITHOUT_ROWS = 0.62  # or where there are too few for rows to settle the unsure ones
BARELY = 0.5  # where many plants are counted with less confidence than this, as many more fell short
MANY_BARELY = 10
MANY_SET_ASIDE = 20  # a few pictures of bare soil may hold a dozen faint weeds
HANDFUL = 5  # plants: a crop, beside which half as many faint finds may be more of it
WOODED = 0.75  # share of the finds set aside that have leaves all round them
ROWS_EXPECTED = 60  # plants, from which a crop without rows is suspect
MISSED_ALLOWED = 0.02  # share of the count
SMALLEST_PX = 320  # a picture's long side: with less, eight rows of legible plants do not fit in it
THINNEST_PX = 90  # its short side: with less, two such rows do not
USUAL_PLANT_M = 0.35
DARKEST, PALEST = 40, 180  # levels: of a picture's highlights, and of its shadows


def doubts(field_map: FieldMap, run: Run, has_rows: bool, plots: Sequence[Any]) -> list[str]:
    """Return each reason to think that the detector cannot count this footage. `plots` are outlines on the map."""
    plants, reasons = field_map.plants, []
    is_wooded = run.greenery.get("amid_green", 0) >= WOODED
    if field_map.set_aside > _tolerated_weeds(len(plants)) and not is_wooded:
        reasons.append(
            f"{field_map.set_aside:,} faint finds that do not stand in rows were left out as weeds."
            f" Check the map, and if they are tobacco, {TEACH}."
        )
    if illegible := _too_small(field_map) if len(plants) else _illegible(field_map):
        reasons.append(illegible)
    elif run.greenery.get("is_magenta") and (run.model.get("name") in catalogue.shipped() or not len(plants)):
        reasons.append(
            f"The picture has a magenta cast, under which this model errs more. Set the white balance, or {TEACH}."
        )
    elif _missed_rows(field_map, run.greenery, plots):
        reason = f"There are rows of green in which the model finds no plants. If they are tobacco, {TEACH}."
        reasons.append(reason if plots or not len(plants) else f"{reason} If they are another crop, give the boundary.")
    if len(plants) and _is_unsure(field_map):
        reasons.append(f"The detector is unsure of this footage. {_remedy(field_map)}")
    if not has_rows and len(plants) >= ROWS_EXPECTED:
        reasons.append("What was found does not stand in rows, so it may not be the crop. Check the map.")
    return reasons


def _tolerated_weeds(count: int) -> float:
    """Return how many finds may be left out as weeds beside this many plants, with no doubt of the count."""
    return max(AFFECTED * count, min(MANY_SET_ASIDE, count / 2) if count >= HANDFUL else MANY_SET_ASIDE)


def _too_small(field_map: FieldMap) -> str | None:
    size_px = field_map.views.plant_px[field_map.plants.look]
    if ((size_px > 0) & (size_px < conditions.TOO_SMALL_PX)).sum() > AFFECTED * len(size_px):
        if _is_tiny(field_map) and not field_map.orthomosaic:
            return TINY_PICTURE
        remedy = "Export it with finer pixels, or fly lower" if field_map.orthomosaic else "Fly lower, or record at 4K"
        return f"The plants are too small in the picture to count well. {remedy}."
    return None


def _is_tiny(field_map: FieldMap) -> bool:
    return bool(np.median(field_map.sizes.max(1)) < SMALLEST_PX or np.median(field_map.sizes.min(1)) < THINNEST_PX)


def _illegible(field_map: FieldMap) -> str | None:
    """Return why plants could have been there unseen, in footage where none was found."""
    light = Quality(*np.median(field_map.views.quality, axis=0))
    plant_px = [USUAL_PLANT_M * shot.focal_px / shot.fix.height_m for shot in field_map.shots if shot.fix.height_m > 0]
    if _is_tiny(field_map) and np.isfinite(light.middle):
        return TINY_PICTURE
    if plant_px and np.median(plant_px) < conditions.TOO_SMALL_PX:
        return "From this height, plants would be too small in the picture to be found. Fly lower, or record at 4K."
    if light.highlight < DARKEST or light.shadow > PALEST:
        fault = "dark" if light.highlight < DARKEST else "pale"
        remedy = (
            "Export it again, in natural colour" if field_map.orthomosaic else "Fly in daylight, on automatic exposure"
        )
        return f"The picture is too {fault} to show whether there are plants. {remedy}."
    return None


def _missed_rows(field_map: FieldMap, greenery: dict[str, Any], plots: Sequence[Any]) -> bool:
    """Whether the uncounted rows would matter. A patch holds at least as many plants to a row as it has rows."""
    held = []
    for look, x, y, rows in greenery.get("rows", ()):
        middle = geometry.project(field_map.views.to_map[look], np.array([[x, y]]))[0]
        if not plots or shapely.contains_xy(plots, *middle).any():
            held.append(rows**2)
    is_no_chance = len(held) > 1 or len(field_map.plants) < ROWS_EXPECTED  # beside a crop, one patch may be a hedge
    return is_no_chance and sum(held) > MISSED_ALLOWED * len(field_map.plants)


def _is_unsure(field_map: FieldMap) -> bool:
    views, confidence = field_map.views, field_map.plants.confidence
    is_unsteady = views.expected.sum() >= LEAST_EXPECTED and (
        views.found_again.sum() < LEAST_REDETECTION * views.expected.sum()
    )
    many_barely = (confidence < BARELY).sum() > max(AFFECTED * len(confidence), MANY_BARELY)
    least = LEAST_CONFIDENCE if len(confidence) >= ROWS_EXPECTED else LEAST_WITHOUT_ROWS
    return bool(is_unsteady or many_barely or np.median(confidence) < least)


def _remedy(field_map: FieldMap) -> str:
    if field_map.orthomosaic:
        return f"Check that it is in natural colour, with red, green and blue in that order. If it is, {TEACH}."
    classes = conditions.classify(field_map)
    for kind, bad, advice in (
        ("blur", {"blurred"}, "Fly slower, or use a faster shutter"),
        ("view angle", {"over 30°"}, "Point the camera straight down"),
        ("light", {"dim", "glare", "hazy"}, "Fly in clear, even light"),
    ):
        if np.mean([each in bad for each in classes[kind]]) > AFFECTED:
            return f"{advice}, or {TEACH}."
    return f"Check the boxes, and if they are wrong, {TEACH}."
