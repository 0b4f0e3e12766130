"""Audit a stored result: draw cells into its `audit` folder, and turn the checked ones into an estimate."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any

import shapely

from tobaccostream.agronomy import trust
from tobaccostream.agronomy.assessment import assess
from tobaccostream.agronomy.audit import cells, drawing, estimating
from tobaccostream.agronomy.audit.drawing import Drawn
from tobaccostream.agronomy.audit.framing import Framer
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.options import PathLike
from tobaccostream.outputs import audit_sheet
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline import checking, restating, revisiting, stored
from tobaccostream.records import Survey
from tobaccostream.support.storage import replacing, typed_path

log = logging.getLogger(__name__)
Rows = dict[int, dict[str, Any]]  # of the sheet, by cell


def audit(
    path: PathLike,
    footage: PathLike | Sequence[PathLike] | None = None,
    seed: int | None = None,
    more: bool = False,
    shown: bool = False,
) -> Survey:
    """`Run.audit` keeps the draw, the checks and the figures, so that the result reopens without the sheet."""
    result = typed_path(path)
    survey = stored.reopen(result)
    return stored.correct(
        result, survey, replace(survey.run, audit=updated(survey, result, footage, seed, more, shown))
    )


def caught_up(survey: Survey, result: Path, footage: PathLike | Sequence[PathLike]) -> Survey:
    """Return the survey with all that has been typed into its sheet, and store that if it is new."""
    record = updated(survey, result, footage, shown=True) if survey.run.audit else {}
    return survey if record == survey.run.audit else stored.correct(result, survey, replace(survey.run, audit=record))


def sheet_of(result: Path) -> Path:
    return result / audit_sheet.FOLDER / audit_sheet.NAME


def updated(
    survey: Survey,
    result: Path,
    footage: PathLike | Sequence[PathLike] | None = None,
    seed: int | None = None,
    more: bool = False,
    shown: bool = False,
) -> dict[str, Any]:
    """Return the audit's record as its sheet now stands, drawing cells if need be.

    With `shown`, it holds what `checking.cells` needs, which for an older result means drawing the same cells again.
    """
    record, sheet = survey.run.audit, sheet_of(result)
    rows = _with_earlier_checks(audit_sheet.read(sheet) if sheet.exists() else {}, record)
    if seed is not None and seed < 0:
        raise InputError("The seed is a whole number, from 0 up.")
    if record and seed not in (None, record["seed"]):
        if any(row["checked"] is not None for row in rows.values()):
            raise InputError(
                f"Cells of the draw with seed {record['seed']} have been checked, and a draw is not replaced after"
                " that. Add to it with --more, or count again to audit afresh."
            )
        record, rows = {}, {}
    if not record or more or not sheet.exists() or (shown and "views" not in record):
        record = record or _new_record(survey, seed or 0)
        record = record | {"rounds": record["rounds"] + (more or not record["rounds"])}
        record = _draw(survey, record, rows, sheet, revisiting.locate(survey.run, result, footage))
    record = record | _findings(survey, record, rows, sheet)
    if "views" in record:
        checking.cells(record)
    return record


def _with_earlier_checks(rows: Rows, record: dict[str, Any]) -> Rows:
    """A blank never undoes a check: a spreadsheet that was open while cells were checked on the screen saves blanks."""
    merged, blanks = dict(rows), 0
    for number, (true, centres) in enumerate(zip_longest(record.get("checked", ()), record.get("centres", ())), 1):
        row = rows.get(number, {})
        is_blank, lacks_column = row.get("checked") is None, row.get("checked") == true and "centres" not in row
        if true is not None and (is_blank or lacks_column):
            merged[number], blanks = row | {"checked": true, "centres": centres}, blanks + is_blank
    if rows and blanks:
        log.warning("%d cells are blank in the sheet, but were checked before. Those answers stand.", blanks)
    return merged


def _new_record(survey: Survey, seed: int) -> dict[str, Any]:
    record = {"seed": seed, "rounds": 0, "corrections": survey.run.corrections, "cells": []}
    if survey.run.model.get("name") in catalogue.shipped():
        return record
    # The same seed on the same field would draw the very cells that taught this model, and flatter it.
    return record | {"salt": zlib.crc32(survey.field_map.plants.confidence.tobytes())}


def _draw(
    survey: Survey, record: dict[str, Any], rows: Rows, sheet: Path, footage: PathLike | Sequence[PathLike]
) -> dict[str, Any]:
    """Write the pictures and the sheet, with all that it already held, and return the record of the draw."""
    # Later corrections do not change the cells, as the estimate is of the field and not of the count.
    then = restating.as_audited(survey) if record["cells"] else survey
    survey = assess(then.field_map, replace(then.run, corrections=record["corrections"]), then.gallery)
    divided = cells.divide(survey)
    framer, seed = Framer(survey.field_map, divided), record["seed"]
    drawn, framed = drawing.draw(
        divided, framer, [seed, record["salt"]] if "salt" in record else seed, record["rounds"]
    )
    if not drawn:
        raise InputError("This result shows no ground that could be checked.")
    if [each.counted for each in drawn[: len(record["cells"])]] != [each["counted"] for each in record["cells"]]:
        raise InputError("These cells were drawn by another version of tobaccostream. Count again to audit afresh.")
    _require_same_draw(rows, drawn, sheet)

    listed, files = [], {}
    for number, (cell, shown) in enumerate(zip(drawn, framed), 1):
        given = {key: value for key, value in rows.get(number, {}).items() if key}
        listed.append(given | audit_sheet.row(number, cell, shown, divided, survey.field_map))
    for look, image in revisiting.pictures(survey.field_map, footage, {shown.look for shown in framed}):
        for row, shown in zip(listed, framed):
            if shown.look == look:
                files[row["picture"]] = jpeg(audit_sheet.picture(image, shown.outline, row["cell"]))
    files[sheet.name] = audit_sheet.as_csv(listed)
    sheet.parent.mkdir(exist_ok=True)
    for name, data in files.items():
        with replacing(sheet.with_name(name)) as partial:
            partial.write_bytes(data)
    for stale in sheet.parent.glob("cell-[0-9][0-9][0-9][0-9].jpg"):
        if stale.name not in files:
            stale.unlink()

    counts = {plot["name"]: plot["count"] for plot in survey.summary["plots"]}
    views = [
        {
            "look": each.look,
            "outline": shapely.to_wkt(each.outline, 2),
            "counted": framer.plants(each).round(2).tolist(),
        }
        for each in framed
    ]
    return record | {"cells": list(map(asdict, drawn)), "views": views, "count": survey.count, "plot_counts": counts}


def _require_same_draw(rows: Rows, drawn: list[Drawn], sheet: Path) -> None:
    for number, row in rows.items():
        if number > len(drawn) and row["checked"] is None:
            continue  # left by a further draw that was stopped before it was stored
        if not 0 < number <= len(drawn) or row.get("counted") not in (None, drawn[number - 1].counted):
            raise InputError(
                f"Cell {number} of {sheet} is not as it was drawn for this result. Change only the columns `checked`"
                " and `centres`."
            )


def _findings(survey: Survey, record: dict[str, Any], rows: Rows, sheet: Path) -> dict[str, Any]:
    drawn = [Drawn(**each) for each in record["cells"]]
    _require_same_draw(rows, drawn, sheet)
    given: list[Any] = [rows.get(number, {}).get("checked") for number in range(1, len(drawn) + 1)]
    said = {"checked": given, "centres": [rows.get(number, {}).get("centres") for number in range(1, len(drawn) + 1)]}
    checked = list(takewhile(lambda true: true is not None, given))
    if waiting := sum(true is not None for true in given[len(checked) :]):
        log.warning(
            "Cell %d is not checked, so the %d checked after it are not used yet: a sample with holes may be biased.",
            *(len(checked) + 1, waiting),
        )
    if not checked:
        return said | {"figures": None, "plots": {}}
    whole = estimating.figures(drawn, checked, record["count"]) | {"cells_drawn": len(drawn), "seed": record["seed"]}
    if trust.stretches(survey.field_map) > 1 and not survey.field_map.views.placed.all():
        # Such stretches lie side by side on the map, so no cell shows what they share.
        whole["low"] = max(whole["low"] - survey.field_map.possible_doubles, 0)
    plots = {name: estimating.figures(drawn, checked, count, name) for name, count in record["plot_counts"].items()}
    return said | {"figures": whole, "plots": plots}
