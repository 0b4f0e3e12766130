"""Place the whole map, stretch by stretch."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tobaccostream.mapping.earth import layout, recordings, remarks, scale, stretches
from tobaccostream.mapping.earth.stretches import Stretch
from tobaccostream.records import FieldMap, Stated

log = logging.getLogger(__name__)

ROW_SAMPLE = 400  # plants that are enough to tell whether rows are as far apart as tobacco's
ROW_MEASURE = 5000  # and to take the scale from
IN_METRES = 0.5  # share of the plants whose stretches need a scale of their own. The others go by their plants' size


def place(field_map: FieldMap, telemetry: Mapping[str, np.ndarray], stated: Stated) -> FieldMap:
    """Return the map in metres and on the earth, as far as the evidence allows, with what is in doubt marked.

    `telemetry` has each video's records, by its name. A photo's are in its shot.
    """
    stretch_of = field_map.views.stretch[field_map.plants.look]
    sizes = np.bincount(stretch_of, minlength=field_map.views.stretch.max() + 1)
    numbers = sorted(np.unique(field_map.views.stretch).tolist(), key=lambda number: -sizes[number])

    # Measure the rows, which check any scale.
    rows: dict[int, float | None] = {}
    if stated.row_spacing_m:
        rows = {n: scale.row_spacing(field_map.plants.xy[stretch_of == n], ROW_MEASURE, orderly=0) for n in numbers}
    elif stated.height_m or any(shot.fix.height_m > 0 or np.isfinite(shot.fix.lat) for shot in field_map.shots):
        rows = {n: scale.row_spacing(field_map.plants.xy[stretch_of == n], ROW_SAMPLE) for n in numbers}

    # Find each video's moment in its telemetry, and drop what is another flight's.
    recorded = recordings.matched(field_map, telemetry, rows if scale.is_tobacco(stated) else {})
    field_map = replace(field_map, shots=tuple(recorded.shots))

    # Fit the largest stretch first, so that the small ones can lean on it.
    parts: list[Stretch] = []
    for number in numbers:
        parts.append(stretches.fitted(field_map, number, rows.get(number), recorded, stated, next(iter(parts), None)))
    scaled = [part for part in parts if part.in_metres]
    if sum(part.plants for part in scaled) < IN_METRES * len(field_map.plants):
        scaled = []
    placed = [part for part in scaled if part.position_error_m is not None]
    if len(field_map.plants) and not any(part.plants for part in placed):
        placed = []

    field_map = _laid_out(field_map, parts, scaled, placed, recorded)
    marks = remarks.marks(parts, scaled, placed) if len(field_map.plants) else []
    notes = remarks.notes(parts, scaled, placed, recorded) if len(field_map.plants) else []
    for remark in [*(mark.reason for mark in marks), *notes]:
        log.info("%s", remark)
    return replace(
        field_map,
        scale_from=remarks.scale_from(scaled),
        scale_error=_typical(scaled, [part.scale.error for part in scaled if part.scale], 4),
        origin=recorded.origin if placed else None,
        position_error_m=_typical(placed, [part.position_error_m or 0 for part in placed], 2),
        marks=(*field_map.marks, *marks),
        notes=(*field_map.notes, *recorded.notes, *notes),
    )


def _laid_out(
    field_map: FieldMap,
    parts: list[Stretch],
    scaled: list[Stretch],
    placed: list[Stretch],
    recorded: recordings.Recordings,
) -> FieldMap:
    """Return the map with each stretch where it belongs, or else set beside the others."""
    every_look = np.arange(len(field_map.shots))

    def looks_of(some: list[Stretch]) -> np.ndarray:
        return np.isin(every_look, np.concatenate([[], *(part.looks for part in some)]))

    transforms = np.empty((len(every_look), 3, 3))
    for part in parts:
        transforms[part.looks] = part.transforms
    fixed = looks_of(placed or scaled[:1] or parts[:1])
    field_map = layout.set_beside(field_map.moved(transforms), fixed, looks_of(scaled))
    field_map = replace(field_map, views=replace(field_map.views, placed=looks_of(placed)))

    camera_xy = recorded.positions(every_look)
    camera_xy[~looks_of(scaled)] = np.nan
    doubles = layout.doubles_between_stretches(field_map, camera_xy)
    return replace(field_map, possible_doubles=field_map.possible_doubles + doubles)


def _typical(parts: list[Stretch], errors: list[float], decimals: int) -> float | None:
    """Return the stretches' errors, averaged over their plants."""
    return round(float(np.average(errors, weights=[part.plants + 1e-6 for part in parts])), decimals) if parts else None
