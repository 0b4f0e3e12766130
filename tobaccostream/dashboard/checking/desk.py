"""The screen's actions. Each takes the result's folder and what the page sent, and returns plain JSON.

Answers go into `audit/cells.csv`, as a spreadsheet's would, so the two ways of checking can be mixed.
"""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy.assessment import is_audited_ground
from tobaccostream.agronomy.audit import estimating
from tobaccostream.agronomy.audit.drawing import Drawn
from tobaccostream.dashboard import links, tasks
from tobaccostream.dashboard.checking import work
from tobaccostream.dashboard.remedies import reworded
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import auditing, checking, editing
from tobaccostream.records import Run, Survey
from tobaccostream.training.teaching.settings import TEACH

Json = dict[str, Any]
EARLIER_INTERVALS = 10  # drawn when the screen opens, to show how the interval has narrowed so far
MOST_CENTRES = 500  # in one cell


def opened(folder: Path, _: Json) -> Json:
    """Return all that the screen shows, with whatever has been typed into the sheet since."""
    editor, state = editing.editor(folder), progress(folder, {})
    survey = editor.current().survey
    state |= {"least_checks": TEACH.least_checks, "size": audit_sheet.PICTURE_PX, "cells": None}
    if "views" not in survey.run.audit or not auditing.sheet_of(folder).exists():
        return state | _standing(survey)
    survey = editor.change(lambda latest: replace(latest.run, audit=auditing.updated(latest, folder))).survey
    record = survey.run.audit
    return state | _standing(survey) | {
        "cells": list(map(_shown, checking.cells(record))),
        "draw": _name_of_draw(record),
        "has_more": bool(record["cells"][-1]["next_priority"]),
        "intervals": _intervals(record),
    }  # fmt: skip


def answer(folder: Path, given: Json) -> Json:
    """Keep the centres of some cells. Sending the same again changes nothing."""
    try:
        answers = {int(cell): np.array(each, float).reshape(-1, 2) for cell, each in given["answers"].items()}
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise InputError("These are no answers to cells.") from error

    def answered(survey: Survey) -> Run:
        record = survey.run.audit
        if "views" not in record or given.get("draw") != _name_of_draw(record):
            raise InputError("Other cells have been drawn since this page was opened. Load it again.")
        for number, centres in answers.items():
            if not 0 < number <= len(record["views"]) or len(centres) > MOST_CENTRES or not np.isfinite(centres).all():
                raise InputError(f"That is no answer to cell {number}.")
            checking.centres_in_look(number, shapely.from_wkt(record["views"][number - 1]["outline"]), centres)
        audit_sheet.answer(auditing.sheet_of(folder), answers)
        return replace(survey.run, audit=auditing.updated(survey, folder))

    return _standing(editing.editor(folder).change(answered).survey)


def draw(folder: Path, given: Json) -> Json:
    """`after` is how many cells the page has, so that a second click draws no third round."""
    record = editing.editor(folder).current().survey.run.audit
    more = bool(record) and given.get("after") == len(record["cells"])
    tasks.start(work.draw, folder, _footage(given), more, name=f"the draw for {folder.name}", same=_same(folder))
    return progress(folder, {})


def teach(folder: Path, given: Json) -> Json:
    tasks.start(work.teach, folder, _footage(given), name=f"the teaching from {folder.name}", same=_same(folder))
    return progress(folder, {})


def stop(folder: Path, _: Json) -> Json:
    if task := tasks.latest(_same(folder)):
        task.stop()
    return progress(folder, {})


def progress(folder: Path, _: Json) -> Json:
    task = tasks.latest(_same(folder))
    running = {"stopping": task.stopping, **(task.state or {})} if task and task.running else None
    outcome = work.outcome(folder)
    if outcome and (recount := outcome.get("recount")):
        outcome["address"] = links.address(Path(recount)) if Path(recount).is_dir() else None
    return {"running": running, "error": reworded(task.error or "") if task else "", "outcome": outcome}


def _same(folder: Path) -> tuple[str, Path]:
    return "checking", folder


def _footage(given: Json) -> str | None:
    return str(given.get("footage") or "").strip() or None


def _name_of_draw(record: Json) -> int:
    return zlib.crc32(f"{record['seed']} {record['views'][0]}".encode())


def _standing(survey: Survey) -> Json:
    record = survey.run.audit
    return {
        "count": survey.count if is_audited_ground(survey.run) else record["drawn_on"]["count"],
        "is_other_ground": not is_audited_ground(survey.run),
        "figures": record.get("figures"),
        "corrections": sum(each["action"] in ("add", "reject") for each in survey.run.corrections),
    }


def _shown(cell: checking.Cell) -> Json:
    """Everything is in the pixels of the cell's picture."""
    zoom, counted, centres = audit_sheet.to_picture(cell.outline)[0, 0], boxes.centres(cell.counted), cell.true_centres
    rings = (shapely.get_coordinates(part.exterior) for part in shapely.get_parts(cell.outline) if part.area)
    return {
        "outline": [cell.in_picture(ring).round(1).tolist() for ring in rings],
        "counted": np.c_[cell.in_picture(counted), zoom * boxes.diameters(cell.counted) / 2].round().tolist(),
        "checked": cell.checked,
        "centres": None if centres is None else cell.in_picture(centres).round().tolist(),
    }


def _intervals(record: Json) -> list[Json]:
    if not record["figures"]:
        return []
    drawn = [Drawn(**each) for each in record["cells"]]
    ends = np.unique(np.linspace(1, record["figures"]["cells_checked"], EARLIER_INTERVALS).astype(int))
    return [estimating.figures(drawn, record["checked"][:end], record["count"]) for end in ends[:-1]]
