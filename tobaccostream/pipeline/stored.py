"""Reopen a stored result, correct it, or map it again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tobaccostream import geometry
from tobaccostream.errors import InputError
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.options import Options, PathLike
from tobaccostream.outputs import archive, folder
from tobaccostream.pipeline import surveying
from tobaccostream.records import FieldMap, Run, Stated, Survey
from tobaccostream.support.storage import require_empty, typed_path

REMAP_OPTIONS = ("boundary", "expected", "height", "row_spacing", "plant_spacing")
GUIDES = 8  # plants whose move a correction shares


def reopen(path: PathLike) -> Survey:
    """Return the survey that a result folder holds, with its corrections."""
    from tobaccostream.agronomy.assessment import assess

    return assess(*archive.read(typed_path(path)))


def correct(path: Path, survey: Survey, run: Run) -> Survey:
    """Write every output again, with the corrections that `run` holds."""
    from tobaccostream.agronomy.assessment import assess

    corrected = assess(survey.field_map, run, survey.gallery)
    try:
        folder.write(corrected, path)
    except OSError as error:
        name = Path(error.filename or path).name
        raise InputError(
            f"Nothing was changed: {name} cannot be written ({error.strerror}). Is it open in Excel?"
        ) from error
    return corrected


def remap(path: PathLike, out: PathLike | None, options: Options) -> Survey:
    """Derive the map again from a result's evidence. Its IDs and corrections are kept, and so is all that was said
    of the field, unless the options say otherwise. An audit was of the old map, and stays with it."""
    from tobaccostream.agronomy.assessment import assess
    from tobaccostream.mapping.derive import derive

    before, run, gallery = archive.read(typed_path(path))
    if not (evidence := before.evidence):
        raise InputError(f"{path} was counted before looks and links were kept. Count its footage again.")
    stated = Stated(options.height or evidence.stated.height_m, options.row_spacing or evidence.stated.row_spacing_m)
    plant_spacing = options.plant_spacing or (run.contract_m[1] if run.contract_m else None)
    said = surveying.said_of_the_field(replace(options, row_spacing=stated.row_spacing_m, plant_spacing=plant_spacing))
    last_id = max([evidence.last_id, *(each["id"] for each in run.corrections)])
    after = derive(replace(evidence, stated=stated, last_id=last_id))

    _, old, new = np.intersect1d(before.plants.id, after.plants.id, return_indices=True)
    guides = np.vstack([before.plants.xy[old], _corners(before)]), np.vstack([after.plants.xy[new], _corners(after)])
    run = replace(run, corrections=[_moved(each, *guides) for each in run.corrections], audit={}, **said)
    survey = assess(after, run, gallery.moved(geometry.fit_similarity(*guides)))
    if out is not None:
        require_empty(typed_path(out), "Earlier results are never overwritten: give another folder.")
        typed_path(out).mkdir(parents=True, exist_ok=True)
        folder.write(survey, typed_path(out))
    return survey


def _corners(field_map: FieldMap) -> np.ndarray:
    """Return the first look's corners on the map, which tie two maps together even where there are no plants."""
    return geometry.project(field_map.views.to_map[0], geometry.corners(field_map.shots[0].size))


def _moved(correction: dict[str, Any], before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
    """Carry a correction's place to the new map as the plants about it went."""
    if "xy" not in correction:
        return correction
    xy = np.array([correction["xy"]])
    near = Neighbours(before).nearest(xy, min(GUIDES, len(before)))[1][0]
    move = geometry.fit_similarity(before[near], after[near])
    sized = {"diameter": correction["diameter"] * float(np.hypot(*move[:2, 0]))} if "diameter" in correction else {}
    return correction | {"xy": geometry.project(move, xy)[0].tolist(), **sized}
