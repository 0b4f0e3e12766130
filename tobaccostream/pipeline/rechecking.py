"""Hold a new count of some footage against the cells that were checked on an earlier one.

Cells that taught a model flatter it, so they can show that its count is wrong, but never that it is right.
"""

import json
import logging
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy.assessment import assess
from tobaccostream.agronomy.audit import estimating
from tobaccostream.agronomy.audit.drawing import Drawn
from tobaccostream.agronomy.audit.guides import Guides
from tobaccostream.geometry import boxes
from tobaccostream.options import PathLike
from tobaccostream.records import FieldMap, Survey
from tobaccostream.support.storage import typed_path

log = logging.getLogger(__name__)
NAME = "checked.json"  # beside the model's weights
REACH = 3  # plant widths round a cell on the map, within which hill and lens may have moved one of its plants
TAUGHT_TAIL = 0.05  # a 90% interval, as the cells that were taught show fewer errors than the rest of the field has
GUIDE_REACH = 12  # plant widths
SAMPLE_BYTES = 1 << 16


def keep(survey: Survey, footage: Iterable[PathLike], model: Path) -> None:
    """Write the cells that the survey's audit used into a model's folder."""
    if cells := _checked(survey.field_map, survey.run.audit):
        file = Path(survey.field_map.shots[survey.run.audit["views"][0]["look"]].source).name
        kept = {"file": file, "checksum": _checksum(footage, file), "cells": cells}
        (model / NAME).write_text(json.dumps(kept), encoding="utf-8")


def rechecked(survey: Survey, weights: Path) -> Survey:
    """Return the survey with what its model's cells say of it, if it is of the footage that they show."""
    if not (path := weights.with_name(NAME)).exists():
        return survey
    try:
        kept = json.loads(path.read_bytes())
        is_same = kept["checksum"] is not None and _checksum(survey.run.paths, kept["file"]) == kept["checksum"]
    except (OSError, ValueError, KeyError, TypeError) as error:  # no reason to lose a finished count
        log.warning("The count could not be held against %s: %s", path, error)
        return survey
    return _held_against(survey, kept["cells"], TAUGHT_TAIL) if is_same else survey


def remapped(survey: Survey, earlier_audit: dict[str, Any]) -> Survey:
    """Return a new map's survey with what the old map's audit says of it, so that no remap hides a wrong count."""
    return _held_against(survey, _checked(survey.field_map, earlier_audit), estimating.TAIL)


def _checked(field_map: FieldMap, record: dict[str, Any]) -> list[dict[str, Any]]:
    if not record.get("figures") or "views" not in record:
        return []
    names, used = _names(field_map), record["checked"][: record["figures"]["cells_checked"]]
    return [
        {"look": names[view["look"]], "outline": view["outline"], "drawn": drawn, "checked": checked}
        for view, drawn, checked in zip(record["views"], record["cells"], used)
    ]


def _held_against(survey: Survey, cells: list[dict[str, Any]], tail: float) -> Survey:
    """Count the survey's plants in each cell, and put the estimate in the run, where `trust` finds it."""
    looks = {name: look for look, name in enumerate(_names(survey.field_map))}
    if not cells or any(cell["look"] not in looks for cell in cells):
        return survey
    plants = survey.plants + survey.outside
    width = float(np.median(plants.diameter)) if len(plants) else 0
    guides, drawn = Guides(survey.field_map, GUIDE_REACH * width), []
    for cell in cells:
        look, outline = looks[cell["look"]], shapely.from_wkt(cell["outline"])
        corners = geometry.project(survey.field_map.views.to_map[look], shapely.get_coordinates(outline))
        least, most = corners.min(0) - REACH * width, corners.max(0) + REACH * width
        near = plants[((least < plants.xy) & (plants.xy < most)).all(1)]
        counted = shapely.contains_xy(outline, boxes.centres(guides.boxes(look, near))).sum()
        drawn.append(replace(Drawn(**cell["drawn"]), counted=int(counted)))
    found = estimating.figures(drawn, [cell["checked"] for cell in cells], len(plants), tail=tail)
    run = replace(survey.run, model=survey.run.model | {"rechecked": found})
    return assess(survey.field_map, run, survey.gallery)


def _names(field_map: FieldMap) -> list[str]:
    """Name each look. Looks are chosen by the pictures alone, so every model has the same ones."""
    if field_map.orthomosaic:
        return [f"window {look} of {len(field_map.shots)}" for look in range(len(field_map.shots))]
    return [f"{Path(shot.source).name} {shot.index}" for shot in field_map.shots]


def _checksum(footage: Iterable[PathLike], name: str) -> int | None:
    """Tell a file from others of its name, as a drone gives each card the same names."""
    for given in map(typed_path, footage):
        for path in sorted(given.rglob("*")) if given.is_dir() else [given]:
            if path.name == name:
                with path.open("rb") as file:
                    return zlib.crc32(file.read(SAMPLE_BYTES), path.stat().st_size % 2**32)
    return None
