"""Reopen a stored result, correct it, or map it again."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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
from tobaccostream.records import FieldMap, Gallery, Run, Stated, Survey
from tobaccostream.support.storage import held, require_empty, typed_path

REMAP_OPTIONS = ("boundary", "expected", "height", "row_spacing", "plant_spacing")
BATCH_LISTING = "batch.json"
GUIDES = 8  # plants whose move a correction shares
TURN_WAIT_S = 60  # for another writer of the same result; giving a large field a new scale takes a third of it
CHANGED_ELSEWHERE = "Nothing was changed, as this result has just been changed elsewhere. Look at it again."


def reopen(path: PathLike) -> Survey:
    """Return the survey that a result folder holds, with its corrections."""
    from tobaccostream.agronomy.assessment import assess

    return assess(*archive.read(typed_path(path)))


def correct(path: Path, survey: Survey, run: Run) -> Survey:
    """Write every output again, with what `run` changes in the survey's. What others have changed since is kept."""
    from tobaccostream.agronomy.assessment import assess

    with writing(path):
        field_map, latest, gallery = archive.read(path)
        if not np.array_equal(field_map.views.to_map, survey.field_map.views.to_map):
            raise InputError(CHANGED_ELSEWHERE)
        corrected = assess(field_map, _merged(survey.run, run, latest), gallery)
        folder.write(corrected, path)
    tell_its_batch(path)
    return corrected


def _merged(before: Run, mine: Run, theirs: Run) -> Run:
    old, new, other = (json.loads(archive.run_as_json(each)) for each in (before, mine, theirs))
    changed = [name for name in new if new[name] != old[name]]
    is_of_other_ground = "audit" in changed and other["plots"] != old["plots"]
    if is_of_other_ground or any(other[name] not in (old[name], new[name]) for name in changed):
        raise InputError(CHANGED_ELSEWHERE)
    return replace(theirs, **{name: getattr(mine, name) for name in changed})


def catch_up(path: Path) -> None:
    """Write the files that have yet to follow a change. Corrections can go on while they are made."""
    while folder.is_behind(path):
        stamp = archive.stamp(path)
        made = folder.files(reopen(path))
        if archive.stamp(path) != stamp:
            continue
        with _or_refused("The files could not be brought up to date"), folder.staged(made, path) as ready, _turn(path):
            if archive.stamp(path) == stamp:
                folder.put(ready, path)
        tell_its_batch(path)


def tell_its_batch(path: Path) -> None:
    """Have the tables of the batch that the result is in, if any, follow a change to it."""
    if ((out := path.resolve().parent) / BATCH_LISTING).exists():
        from tobaccostream.pipeline import batch_tables

        batch_tables.catch_up(out)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Take a turn at changing a result, among all threads and programs."""
    with _or_refused("Nothing was changed"), _turn(path):
        yield


@contextmanager
def _turn(path: Path) -> Iterator[None]:
    archive.stamp(path)  # a result that has been deleted is not to be made again
    deadline = time.monotonic() + TURN_WAIT_S
    with ExitStack() as turn:
        while True:
            try:
                turn.enter_context(held(path, "Try again when it has ended."))
                break
            except InputError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        yield


@contextmanager
def _or_refused(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name, is_locked = Path(error.filename or "A file").name, isinstance(error, PermissionError)
        advice = " Is it open in Excel, or is the folder read-only?" if is_locked else ""
        raise InputError(f"{outcome}: {name} cannot be written ({error.strerror}).{advice}") from error


def remap(path: PathLike, out: PathLike | None, options: Options) -> Survey:
    """Derive the map again from a result's evidence. Its IDs and corrections are kept, and so is all that was said
    of the field, unless the options say otherwise. An audit was of the old map, and stays with it."""
    before, run, gallery = archive.read(typed_path(path))
    if not (evidence := before.evidence):
        raise InputError(f"{path} was counted before looks and links were kept. Count its footage again.")
    stated = Stated(options.height or evidence.stated.height_m, options.row_spacing or evidence.stated.row_spacing_m)
    plant_spacing = options.plant_spacing or (run.contract_m[1] if run.contract_m else None)
    said = surveying.said_of_the_field(replace(options, row_spacing=stated.row_spacing_m, plant_spacing=plant_spacing))
    said |= {"has_later_boundary": True} if "plots" in said else {}
    survey = mapped_again(before, replace(run, audit={}, **said), gallery, stated)
    if survey.run.has_later_boundary:
        from tobaccostream.pipeline import bare_ground

        survey = bare_ground.looked_at(survey, typed_path(path))
    if run.audit:
        from tobaccostream.pipeline import rechecking

        survey = rechecking.remapped(survey, run.audit)
    if out is not None:
        require_empty(typed_path(out), "Earlier results are never overwritten: give another folder.")
        typed_path(out).mkdir(parents=True, exist_ok=True)
        folder.write(survey, typed_path(out))
    return survey


def mapped_again(before: FieldMap, run: Run, gallery: Gallery, stated: Stated) -> Survey:
    """Derive a map that has its evidence again, and carry the corrections and the pictures over to it."""
    from tobaccostream.agronomy.assessment import assess
    from tobaccostream.mapping.derive import derive

    assert before.evidence is not None
    last_id = max([before.evidence.last_id, *(each["id"] for each in run.corrections)])
    after = derive(replace(before.evidence, stated=stated, last_id=last_id))
    if run.plots and run.drawn and not after.scale_from:
        raise InputError("Nothing was changed, as that would leave the map with no scale, and drawn plots need one.")
    _, old, new = np.intersect1d(before.plants.id, after.plants.id, return_indices=True)
    guides = np.vstack([before.plants.xy[old], _corners(before)]), np.vstack([after.plants.xy[new], _corners(after)])
    run = replace(run, corrections=[_moved(each, *guides) for each in run.corrections])
    run = replace(run, drawn=drawn_carried(run, *guides))
    return assess(after, run, gallery.moved(geometry.fit_similarity(*guides)))


def _corners(field_map: FieldMap) -> np.ndarray:
    """Return the first look's corners on the map, which tie two maps together even where there are no plants."""
    return geometry.project(field_map.views.to_map[0], geometry.corners(field_map.shots[0].size))


def drawn_carried(run: Run, before: np.ndarray, after: np.ndarray) -> dict[str, list[list[float]]]:
    """Return the transforms that put the drawn plots on a new map, as the points about their corners went."""
    from tobaccostream.agronomy.plots import drawn_on_map

    carried = {}
    for name, outline in drawn_on_map(run).items():
        near = np.unique(Neighbours(before).nearest(np.array(outline.exterior.coords), min(GUIDES, len(before)))[1])
        carried[name] = (geometry.fit_similarity(before[near], after[near]) @ run.drawn[name]).tolist()
    return carried


def _moved(correction: dict[str, Any], before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
    """Carry a correction's place to the new map as the plants about it went."""
    if "xy" not in correction:
        return correction
    xy = np.array([correction["xy"]])
    near = Neighbours(before).nearest(xy, min(GUIDES, len(before)))[1][0]
    move = geometry.fit_similarity(before[near], after[near])
    sized = {"diameter": correction["diameter"] * float(np.hypot(*move[:2, 0]))} if "diameter" in correction else {}
    return correction | {"xy": geometry.project(move, xy)[0].tolist(), **sized}
