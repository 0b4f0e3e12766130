"""All that the page shows of a result, in one answer, so that its figures and its map cannot disagree."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from starlette.requests import Request
from starlette.responses import Response

from tobaccostream import geometry
from tobaccostream.agronomy import corrections
from tobaccostream.agronomy.audit.settings import AUDIT
from tobaccostream.dashboard.remedies import reworded
from tobaccostream.dashboard.workbench import downloads
from tobaccostream.outputs import gallery, labels, maps, wording
from tobaccostream.pipeline import editing, restating
from tobaccostream.records import Places, Stated, Survey
from tobaccostream.sources.addresses import without_secrets

KINDS = ("plant", "outside", "gap", "green", "rejected")
HEADING_FIGURES = ("Audit", "Stand", "Missing plants", "Bare areas", "Density", "Ground count", "Corrected by hand")
LAYERS = {"plot": "plots", "bare": "bare"}  # that each kind of name is shown with
FRAME_PX = 1000  # any size would do: only the shape of the frame is used


def latest(folder: Path, request: Request) -> Response:
    """Answer with nothing if the page has the latest already."""
    version = editing.editor(folder).current()
    if request.query_params.get("known") == version.revision:
        return Response(status_code=204, headers={"Cache-Control": "no-store"})
    return answer(folder, version)


def answer(folder: Path, version: editing.Version, said: str = "") -> Response:
    """The body is the length of some JSON, that JSON, and then a row of `_places` for each place."""
    survey = version.survey
    about = {"revision": version.revision, "ground": version.ground, "said": said, "kinds": KINDS}
    about |= _heading(folder, survey) | _shapes(survey) | {"field": _field(survey), "undo": _undo(survey)}
    text = json.dumps(about | {"files": downloads.listed(folder, survey)}).encode()
    text += b" " * (-len(text) % 4)  # so that the numbers after it are aligned
    body = len(text).to_bytes(4, "little") + text + _places(survey).astype("<f4").tobytes()
    return Response(body, media_type="application/octet-stream", headers={"Cache-Control": "no-store"})


def rejected(survey: Survey) -> Places:
    """Return the plants that were found and then rejected."""
    found = survey.field_map.plants
    return found[np.isin(found.id, corrections.rejected(survey.run.corrections))]


def _places(survey: Survey) -> np.ndarray:
    """Return x, y, width, ID, kind, confidence, whether it is in doubt, and whether it was added by hand."""
    tables = []
    for code, places in enumerate((survey.plants, survey.outside, survey.gaps, survey.green, rejected(survey))):
        is_plant, kind = KINDS[code] in ("plant", "outside"), np.full(len(places), code)
        is_unsure = (places.confidence < AUDIT.sure) & (KINDS[code] == "plant")
        in_doubt = is_unsure | (is_plant & getattr(places, "in_doubt", False))
        is_added = is_plant & (places.sightings == 0)
        tables.append(np.c_[places.xy, places.diameter, places.id, kind, places.confidence, in_doubt, is_added])
    return np.vstack(tables)


def _heading(folder: Path, survey: Survey) -> dict[str, Any]:
    summary = survey.summary
    parts = summary["plots"] or (summary["blocks"] if len(summary["blocks"]) > 1 else [])
    columns = ("name", "count", "stand_percent", "missing_plants", "plants_per_ha")
    return {
        "headline": wording.headline(summary),
        "reliable": summary["reliable"],
        "caption": without_secrets(f"{summary['sources'][0]}, saved in {folder.name}. {wording.occasion(summary)}"),
        "warnings": [
            {"text": reworded(without_secrets(each)), "is_mark": each in summary["unreliable_because"]}
            for each in summary["warnings"]
        ],
        "figures": [fact for fact in wording.facts(summary) if fact[0] in HEADING_FIGURES],
        "part": "Plot" if summary["plots"] else "Block",
        "parts": [
            {key: part[key] for key in columns}
            | {"reliable": part.get("reliable", summary["reliable"]), "audit": wording.audited(part.get("audit"))}
            for part in parts
        ],
    }


def _shapes(survey: Survey) -> dict[str, Any]:
    to_picture, size = gallery.framing(survey, FRAME_PX)
    to_map, widths = np.linalg.inv(to_picture), np.r_[survey.plants.diameter, survey.outside.diameter]
    return {
        "frame": geometry.project(to_map, np.array([(0, 0), size])).tolist(),
        "from_mosaic": np.linalg.inv(survey.gallery.to_mosaic)[:2].tolist() if survey.gallery.mosaic else None,
        "rows": [
            {"id": row.facts["row"], "part": row.facts["plot"], "line": _points(row.geometry)}
            | {"is_numbered": labels.is_numbered(survey, row)}
            for row in survey.rows
        ],
        "labels": [
            {"text": each.text, "xy": geometry.project(to_map, each.xy).tolist(), "layer": LAYERS[each.kind]}
            for each in labels.names(survey, to_picture, size)
        ],
        "plant_width": float(np.median(widths)) if len(widths) else 0,
        "row_spacing": _row_spacing(survey),
        "plots": [{"name": plot.facts["name"], "rings": _rings(plot.geometry)} for plot in survey.plots],
        "bare": [
            {"id": area.facts["id"], "kind": area.facts["kind"], "rings": _rings(area.geometry)}
            for area in survey.bare_areas
        ],
        "bare_colours": {kind: maps.web_colour(colour) for kind, colour in maps.BARE.items()},
    }


def _row_spacing(survey: Survey) -> float:
    """Return it in map units, which need not be metres, from the ground that the rows' places take up."""
    length = sum(row.geometry.length for row in survey.rows)
    return float(survey.plants.ground.sum() + survey.gaps.ground.sum()) / length if length else 0


def _points(shape: shapely.Geometry) -> list[list[float]]:
    return shapely.get_coordinates(shape).round(5).tolist()


def _rings(shape: shapely.Geometry) -> list[list[list[float]]]:
    return list(map(_points, shapely.get_rings(shapely.get_parts(shape))))


def _field(survey: Survey) -> dict[str, Any]:
    """Return what the user has said of the field, and why something cannot be said."""
    field_map, run = survey.field_map, survey.run
    stated = field_map.evidence.stated if field_map.evidence else Stated()
    return {
        "expected": run.expected,
        "height": stated.height_m,
        "row_spacing": stated.row_spacing_m,
        "plant_spacing": run.contract_m[1] if run.contract_m else None,
        "scale_from": field_map.scale_from,
        "has_boundary": bool(run.plots),
        "no_boundary_because": None if field_map.scale_from else restating.NO_SCALE,
        "on_earth": bool(field_map.origin),
        "no_scale_because": None if field_map.evidence else restating.NO_EVIDENCE,
    }


def _undo(survey: Survey) -> dict[str, Any] | None:
    if not (made := survey.run.corrections):
        return None
    return {"text": wording.correction(made[-1]), "correction": corrections.signature(made), "xy": _place_of(survey)}


def _place_of(survey: Survey) -> list[float] | None:
    """Return where the last correction was made."""
    last, found = survey.run.corrections[-1], survey.field_map.plants
    return last.get("xy") or next(iter(found.xy[found.id == last["id"]].tolist()), None)
