"""Say when a count should not be paid or replanted by, and what to change in the flight."""

from typing import Any

import numpy as np

from tobaccostream.agronomy import conditions
from tobaccostream.records import FIGURES, FieldMap, Mark, Run

DOUBLES_ALLOWED = 0.01
LEAST_REDETECTION = 0.85
LEAST_CONFIDENCE = 0.58
AFFECTED = 0.2  # share of the plants that a bad condition must touch to spoil the count
MANY_SET_ASIDE = 10
ROWS_EXPECTED = 60  # plants, from which a crop without rows is suspect


def marks(field_map: FieldMap, run: Run, has_rows: bool) -> list[Mark]:
    """Return each reason to distrust the count, the metres or the positions."""
    return [*map(Mark, _count_doubts(field_map, run, has_rows)), *field_map.marks]


def verdict(marks: list[Mark]) -> dict[str, Any]:
    """Return the summary's word on trust. A result is reliable only if every figure that it states is."""
    return {
        "reliable": not marks,
        "unreliable_figures": [figure for figure in FIGURES if any(figure in mark.figures for mark in marks)],
        "unreliable_because": [mark.reason for mark in marks],
    }


def _count_doubts(field_map: FieldMap, run: Run, has_rows: bool) -> list[str]:
    """Return each reason that the count is unreliable."""
    plants, views, reasons = field_map.plants, field_map.views, list(run.doubts)
    if not run.complete:
        reasons.append("The flight was not counted to its end.")
    if field_map.set_aside > max(AFFECTED * len(plants), MANY_SET_ASIDE):
        reasons.append(
            f"{field_map.set_aside:,} faint finds that do not stand in rows were left out as weeds or trees."
            " Check the map, and if they are tobacco, fly lower or train on this field."
        )
    if not len(plants):
        return reasons
    if field_map.possible_doubles > max(DOUBLES_ALLOWED * len(plants), stretches(field_map) == 1):
        parts = stretches(field_map)
        cause = (
            f"The flight is in {parts} stretches that" if parts > 1 else "Some ground was flown twice, and the passes"
        )
        reasons.append(
            f"{cause} could not be tied together, so up to {field_map.possible_doubles:,} plants may be counted twice."
            " Fly with more overlap, and record without a break."
        )
    size_px = views.plant_px[plants.look]
    if ((size_px > 0) & (size_px < conditions.TOO_SMALL_PX)).mean() > AFFECTED:
        reasons.append("The plants are too small in the picture to count well. Fly lower, or record at 4K.")
    rate = views.found_again.sum() / views.expected.sum() if views.expected.sum() >= 30 else 1
    if rate < LEAST_REDETECTION or np.median(plants.confidence) < LEAST_CONFIDENCE:
        classes = conditions.classify(field_map)
        remedy = "Check the boxes, and if they are wrong, train on this field."
        for kind, bad, advice in (
            ("light", {"dim", "glare", "hazy"}, "Fly in clear, even light."),
            ("view angle", {"over 30°"}, "Point the camera straight down."),
            ("blur", {"blurred"}, "Fly slower, or use a faster shutter."),
        ):
            if np.mean([each in bad for each in classes[kind]]) > AFFECTED:
                remedy = advice
        reasons.append(f"The detector is unsure of this footage. {remedy}")
    if not has_rows and len(plants) >= ROWS_EXPECTED:
        reasons.append("What was found does not stand in rows, so it may not be the crop. Check the map.")
    return reasons


def stretches(field_map: FieldMap) -> int:
    """Count the stretches that hold plants."""
    return len(np.unique(field_map.views.stretch[field_map.plants.look]))
