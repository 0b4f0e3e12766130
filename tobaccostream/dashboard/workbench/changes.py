"""The changes that the page can ask for.

Each names what it is about, and is judged against the result as it stands on disk. So one that comes twice, or from a
tab that has not heard of another's, does what its sender saw or else nothing.
"""

import base64
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from starlette.requests import Request
from starlette.responses import Response

from tobaccostream.agronomy import boundary, corrections
from tobaccostream.dashboard import uploads
from tobaccostream.dashboard.workbench import state
from tobaccostream.errors import InputError
from tobaccostream.outputs import wording
from tobaccostream.pipeline import editing, restating
from tobaccostream.records import Run, Survey

Asked = dict[str, Any]
Amend = Callable[[Survey], Run]
ON_ITS_LEAVES = 0.45  # of a plant's width, from its middle
MAP_CHANGED = "Nothing was changed, as the map has just been given another scale. Look at it again."


def make(folder: Path, _request: Request, body: bytes) -> Response:
    try:
        asked = json.loads(body)
        version, said = _made(editing.editor(folder), asked["action"], asked)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("That change was not understood. Reload the page.") from error
    return state.answer(folder, version, said)


def _made(editor: editing.Editor, action: str, asked: Asked) -> tuple[editing.Version, str]:
    """Return the result after the change, and a sentence on what was done."""
    if action == "scale":
        lengths = (asked[name] for name in ("height", "row_spacing", "plant_spacing"))
        version = editor.replace(lambda survey: restating.rescaled(survey, *lengths))
        source = version.survey.field_map.scale_from
        return version, f"The scale is from {source}." if source else "The map has no scale."
    if action == "expected":
        expected = None if asked["expected"] is None else int(asked["expected"])
        version = editor.change(partial(restating.with_ground_count, expected=expected))
        return version, "The ground count was " + ("saved." if expected else "removed.")
    if action == "unplot":
        version = editor.change_plots(partial(restating.without_plot, name=asked["name"]))
        return version, f"{asked['name'] or 'The boundary'} was removed."
    if action == "upload":
        given = _uploaded(asked["files"])
        return _with_plots(editor, partial(restating.with_plots, given=given), {plot.shape.wkt for plot in given.plots})
    if action == "draw":
        corners = np.array(asked["corners"], float).reshape(-1, 2)
        draw = partial(restating.with_drawn_plot, name=str(asked["name"]), xy=corners)
        return _with_plots(editor, _on_its_map(editor, asked, draw))
    if action == "undo":
        undone = []

        def undo(survey: Survey) -> Run:
            undone.extend(survey.run.corrections[-1:])
            return corrections.undoing(survey, str(asked["correction"]))

        return editor.change(undo), f"Undone: {wording.correction(undone[0])}."
    version = editor.change(_on_its_map(editor, asked, partial(CORRECTING[action], asked)))
    said = wording.correction(version.survey.run.corrections[-1])
    return version, f"{said[0].upper()}{said[1:]}."


def _on_its_map(editor: editing.Editor, asked: Asked, amend: Amend) -> Amend:
    """A place means nothing on another map than the one on which it was clicked."""

    def guarded(survey: Survey) -> Run:
        if editor.current().ground != asked["ground"]:
            raise InputError(MAP_CHANGED)
        return amend(survey)

    return guarded


def _reject(asked: Asked, survey: Survey) -> Run:
    if asked["id"] in corrections.rejected(survey.run.corrections):
        raise InputError(f"Plant {asked['id']} has been rejected already.")
    both = survey.plants + survey.outside
    own = both[both.id == asked["id"]]
    if len(own) and np.hypot(*(own.xy[0] - asked["xy"])) > own.diameter[0]:  # an undone plant's ID is given again
        raise InputError(f"Nothing was changed, as plant {asked['id']} was just corrected elsewhere.")
    return corrections.rejecting(survey, asked["id"])


def _add(asked: Asked, survey: Survey) -> Run:
    """A gap is known by its place, as the numbers of those that corrections leave can change."""
    empty = survey.gaps + survey.green
    there = empty.id[np.hypot(*(empty.xy - asked["xy"]).T) < corrections.SAME_PLANT * empty.diameter]
    if len(there):
        return corrections.filling(survey, there[0])
    for counted in (survey.plants, survey.outside):  # whose signs may be hidden
        if len(under := counted.id[np.hypot(*(counted.xy - asked["xy"]).T) < ON_ITS_LEAVES * counted.diameter]):
            raise InputError(f"Plant {under[0]} is already counted there. If it is two, reject it and add each.")
    return corrections.adding(survey, asked["xy"])


def _mark(asked: Asked, survey: Survey) -> Run:
    for area in survey.bare_areas:
        if shapely.contains_xy(area.geometry, *asked["xy"]):
            if asked["action"] not in corrections.kinds_for(survey, area):
                raise InputError(f"B{area.facts['id']} is a {asked['action']} already.")
            marking = corrections.marking_track if asked["action"] == "track" else corrections.marking_loss
            return marking(survey, area.facts["id"])
    raise InputError("Nothing was changed, as there is no longer a bare area there.")


CORRECTING: dict[str, Callable[[Asked, Survey], Run]] = {"reject": _reject, "add": _add, "track": _mark, "loss": _mark}


def _with_plots(editor: editing.Editor, amend: Amend, outlines: set[str] | None = None) -> tuple[editing.Version, str]:
    """Add the plots of those outlines, or else one. If the flight misses all, they would only mark it."""

    def counted(version: editing.Version) -> list[str]:
        stated = version.survey.run.plots
        added = {name for name, outline in stated if outline in outlines} if outlines else {stated[-1][0]}
        return [plot.name for plot in version.layout.plots if plot.name in added]

    def check(version: editing.Version) -> None:
        if not counted(version):
            marks = version.layout.marks if outlines and not version.layout.plots else []
            raise InputError(f"Nothing was changed. {marks[0].reason if marks else 'The flight does not cover it.'}")
        restating.require_apart(editor.current().survey, version.survey, counted(version))

    first, *others = counted(version := editor.change_plots(amend, check))
    return version, f"{len(others) + 1:,} plots were counted." if others else f"{first} was counted."


def _uploaded(files: list[dict[str, str]]) -> boundary.Boundary:
    """Read one file, or a Shapefile's several."""
    path = uploads.keep((each["name"], base64.b64decode(each["data"])) for each in files).boundary
    if not path:
        raise InputError(f"That is no boundary. Choose {boundary.FORMATS}.")
    try:
        return boundary.read(path)
    except InputError as error:
        raise InputError(str(error).replace(str(path), path.name)) from error
