"""Hold a taught model's count of the same footage against the cells that were checked to teach it.

Those cells flatter the model, so they can show that its count is wrong, but never that it is right.
"""

import json
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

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

NAME = "checked.json"  # beside the model's weights
REACH = 3  # plant widths round a cell on the map, within which hill and lens may have moved one of its plants
TAIL = 0.05  # a 90% interval, as the cells that were taught show fewer errors than the rest of the field has
GUIDE_REACH = 12  # plant widths
SAMPLE_BYTES = 1 << 16


def keep(survey: Survey, footage: Iterable[PathLike], model: Path) -> None:
    """Write the cells that the survey's audit used into a model's folder."""
    record, names = survey.run.audit, _names(survey.field_map)
    if not record.get("figures"):
        return
    cells = [
        {"look": names[view["look"]], "outline": view["outline"], "drawn": drawn, "checked": checked}
        for view, drawn, checked in zip(record["views"], record["cells"], record["checked"])
    ]
    file = Path(survey.field_map.shots[record["views"][0]["look"]].source).name
    kept = {"file": file, "checksum": _checksum(footage, file), "cells": cells[: record["figures"]["cells_checked"]]}
    (model / NAME).write_text(json.dumps(kept), encoding="utf-8")


def rechecked(survey: Survey, weights: Path) -> Survey:
    """Return the survey with what those cells say of it under `model`, if it is of the footage that they show."""
    if not (path := weights.with_name(NAME)).exists():
        return survey
    kept = json.loads(path.read_bytes())
    looks = {name: look for look, name in enumerate(_names(survey.field_map))}
    is_shown = all(cell["look"] in looks for cell in kept["cells"])
    if not is_shown or kept["checksum"] is None or _checksum(survey.run.paths, kept["file"]) != kept["checksum"]:
        return survey

    plants = survey.plants + survey.outside
    width = float(np.median(plants.diameter)) if len(plants) else 0
    guides, drawn = Guides(survey.field_map, GUIDE_REACH * width), []
    for cell in kept["cells"]:
        look, outline = looks[cell["look"]], shapely.from_wkt(cell["outline"])
        corners = geometry.project(survey.field_map.views.to_map[look], shapely.get_coordinates(outline))
        least, most = corners.min(0) - REACH * width, corners.max(0) + REACH * width
        near = plants[((least < plants.xy) & (plants.xy < most)).all(1)]
        counted = shapely.contains_xy(outline, boxes.centres(guides.boxes(look, near))).sum()
        drawn.append(replace(Drawn(**cell["drawn"]), counted=int(counted)))
    found = estimating.figures(drawn, [cell["checked"] for cell in kept["cells"]], len(plants), tail=TAIL)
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
