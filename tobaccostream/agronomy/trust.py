"""Say when a count should not be paid or replanted by, and what to change in the flight."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tobaccostream.agronomy import competence
from tobaccostream.records import FIGURES, FieldMap, Mark, Run

DOUBLES_ALLOWED = 0.01
RECHECK_ALLOWED = 0.02  # of the count: an edge of the old cells may now pass through a plant, so they are not exact


def marks(field_map: FieldMap, run: Run, has_rows: bool, plots: Sequence[Any] = ()) -> list[Mark]:
    """Return each reason to distrust the count, the metres or the positions. `plots` are outlines on the map."""
    doubts = _flight_doubts(field_map, run) + competence.doubts(field_map, run, has_rows, plots)
    return [*map(Mark, doubts), *_still_wrong(run, len(field_map.plants)), *field_map.marks]


def _still_wrong(run: Run, count: int) -> list[Mark]:
    """Mark a count that an earlier count's checked cells contradict, until as many of its own have been checked."""
    found, own = run.model.get("rechecked"), run.audit.get("figures")
    if not found or (own and own["cells_checked"] >= found["cells_checked"]):
        return []
    short = found["estimate"] - count
    if found["low"] <= count <= found["high"] or abs(short) <= RECHECK_ALLOWED * count:
        return []
    reason = (
        f"By the {found['cells_checked']:,} cells that were checked on an earlier count of this footage, this one is"
        f" about {abs(short):,} plants {'short' if short > 0 else 'over'}. For the true number, check with"
        " `tobaccostream audit`. Give each plant's centre, and the same checks can teach the model."
    )
    return [Mark(reason, ("count", "stand"))]


def verdict(marks: list[Mark]) -> dict[str, Any]:
    """Return the summary's word on trust. A result is reliable only if every figure that it states is."""
    return {
        "reliable": not marks,
        "unreliable_figures": [figure for figure in FIGURES if any(figure in mark.figures for mark in marks)],
        "unreliable_because": [mark.reason for mark in marks],
    }


def _flight_doubts(field_map: FieldMap, run: Run) -> list[str]:
    """Return each reason that the count is unreliable, whatever the detector did."""
    plants, reasons = field_map.plants, list(run.doubts)
    if not run.complete:
        reasons.append(
            "Part of the raster was not counted." if field_map.orthomosaic else "The flight was not counted to its end."
        )
    if field_map.possible_doubles > max(DOUBLES_ALLOWED * len(plants), stretches(field_map) == 1):
        parts = stretches(field_map)
        cause = f"The flight is in {parts} stretches that" if parts > 1 else "Some passes that meet or overlap"
        reasons.append(
            f"{cause} could not be tied together, so up to {field_map.possible_doubles:,} plants may be counted twice."
            " Fly with more overlap, and record without a break."
        )
    return reasons


def stretches(field_map: FieldMap) -> int:
    """Count the stretches that hold plants."""
    return len(np.unique(field_map.views.stretch[field_map.plants.look]))
