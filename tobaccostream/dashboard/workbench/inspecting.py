"""What the page says of the thing that was clicked: its facts, its looks, and how it can be corrected."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tobaccostream.agronomy import corrections, sightings
from tobaccostream.dashboard.workbench import pictures, state
from tobaccostream.dashboard.workbench.asking import numbers, version_for
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes
from tobaccostream.outputs import wording
from tobaccostream.records import Listed, Places, Survey

Card = dict[str, Any]
LOOKS_SHOWN = 4  # of one place, or along one row
TITLES = {"plant": "Plant", "outside": "Plant", "gap": "Gap", "green": "Green place", "rejected": "Rejected plant"}
IS_A_PLANT, NOT_A_PLANT, ADD_HERE = "This is a plant", "Not a plant", "Add a plant here"


def describe(folder: Path, request: Request) -> Response:
    """`kind` is one of a place, or "row", "bare" or "ground". All but the ground have an `id`."""
    version, kind = version_for(folder, request), request.query_params.get("kind", "")
    survey, has_footage = version.survey, bool(pictures.ground_of(folder, version).footage)
    clicked = np.array([numbers(request, "x", "y")]) if "x" in request.query_params else None
    if kind == "ground" and clicked is not None:
        card = _ground(survey, clicked, has_footage)
    elif kind == "row":
        card = _row(survey, int(numbers(request, "id")[0]), clicked, has_footage)
    elif kind == "bare":
        card = _bare(survey, int(numbers(request, "id")[0]), clicked, has_footage)
    elif kind in TITLES:
        card = _place(survey, kind, int(numbers(request, "id")[0]), has_footage)
    else:
        raise InputError("There is no such thing on the map.")
    return JSONResponse(card, headers={"Cache-Control": "no-store"})


def _place(survey: Survey, kind: str, number: int, has_footage: bool) -> Card:
    listed = {"plant": survey.plants, "outside": survey.outside, "gap": survey.gaps, "green": survey.green}
    places = listed[kind] if kind in listed else state.rejected(survey)
    place, title, facts = places[places.id == number], f"{TITLES[kind]} {number}", []
    if not len(place):
        raise InputError(f"There is no {title.lower()}.")
    is_plant = kind in ("plant", "outside")
    if place.sightings[0]:
        facts.append(f"Looks: {place.sightings[0]}, confidence {place.confidence[0]:.2f}")
    elif is_plant:
        facts.append("Added by hand")
    if is_plant and survey.field_map.scale_from:
        facts[-1] += f", {place.diameter[0]:.2f} m wide"
    row = None
    if isinstance(place, Listed):
        row, facts = int(place.row[0]) or None, facts + _whereabouts(place, kind)
    change = {"action": "reject" if is_plant else "add", "id": number, "xy": place.xy[0].tolist()}
    return {
        "title": title,
        "facts": facts,
        "row": row,
        "looks": _looks(survey, place, has_footage, number if is_plant or kind == "rejected" else None),
        "changes": [{"text": NOT_A_PLANT if is_plant else IS_A_PLANT, "change": change}],
    }


def _whereabouts(place: Listed, kind: str) -> list[str]:
    plot = "Outside the boundary, so not in the count" if kind == "outside" else place.plot[0]
    facts = [f"{plot}: {wording.whereabouts(place)[0] if place.row[0] else 'in no row'}"]
    if place.in_doubt[0]:
        facts.append("It may be on the other side of the line")
    if np.isfinite(place.degrees).all():
        facts.append("{:.7f}, {:.7f}".format(*place.degrees[0]))
    return facts


def _ground(survey: Survey, xy: np.ndarray, has_footage: bool) -> Card:
    place = sightings.at_place(survey.field_map, xy)
    if not sightings.is_seen(survey.field_map, place):
        return {"title": "Ground", "facts": ["No picture shows this ground"], "looks": [], "changes": []}
    looks = _looks(survey, place, has_footage)
    return {"title": "Ground", "facts": ["No plant is counted here"], "looks": looks, "changes": _adding(xy)}


def _adding(xy: np.ndarray | None) -> list[Card]:
    return [] if xy is None else [{"text": ADD_HERE, "change": {"action": "add", "xy": xy[0].tolist()}}]


def _row(survey: Survey, number: int, clicked: np.ndarray | None, has_footage: bool) -> Card:
    parts = [row.facts for row in survey.rows if row.facts["row"] == number]
    if not parts:
        raise InputError(f"There is no row {number}.")
    line = "{plot}: {count:,} plants and {missing_plants:,} missing, counted from the {from_end} end"
    both = survey.plants[survey.plants.row == number] + survey.gaps[survey.gaps.row == number]
    along = np.unique(np.argsort(both.place)[np.linspace(0, len(both) - 1, LOOKS_SHOWN).astype(int)])
    looks = [] if clicked is None else _looks(survey, sightings.at_place(survey.field_map, clicked), has_footage)[:1]
    looks = [look | {"text": "Where you clicked"} for look in looks]
    for index in along[np.argsort(both.place[along])][: LOOKS_SHOWN - len(looks)]:
        best = _looks(survey, both[[index]], has_footage)[:1]
        looks += [look | {"text": f"Place {both.place[index]}"} for look in best]
    return {
        "title": f"Row {number}",
        "facts": [line.format(**part) for part in parts],
        "gaps": survey.gaps.id[survey.gaps.row == number].tolist(),
        "looks": looks,
        "changes": _adding(clicked),
    }


def _bare(survey: Survey, number: int, clicked: np.ndarray | None, has_footage: bool) -> Card:
    for area in survey.bare_areas:
        if area.facts["id"] == number:
            inside = shapely.get_coordinates(area.geometry.representative_point())
            others = corrections.kinds_for(survey, area)
            marks = [{"text": f"This is a {k}", "change": {"action": k, "xy": inside[0].tolist()}} for k in others]
            place = sightings.at_place(survey.field_map, inside if clicked is None else clicked)
            return {
                "title": wording.bare_area(area.facts),
                "facts": [", by ".join(filter(None, (area.facts["plot"], wording.beside_rows(area.facts))))],
                "looks": _looks(survey, place, has_footage),
                "changes": marks + _adding(clicked),
            }
    raise InputError(f"There is no bare area B{number}.")


def _looks(survey: Survey, place: Places, has_footage: bool, plant: int | None = None) -> list[Card]:
    """Return each close-up's caption and what to ask `pictures.close_up` for, the best first."""
    field_map, (x, y) = survey.field_map, place.xy[0].tolist()
    if not has_footage:
        kept = {"x": x, "y": y, "width": float(place.diameter[0])}
        return [{"text": "Stored picture", "picture": kept}] if survey.gallery.mosaic else []
    looks = []
    for look, box, is_found in sightings.in_every_look(field_map, place, plant, LOOKS_SHOWN):
        shot, (x, y) = field_map.shots[look], boxes.centres(box[None])[0].tolist()
        is_video = sum(each.source == shot.source for each in field_map.shots) > 1 and not field_map.orthomosaic
        when = f"{shot.time_s:.1f} s" if is_video else Path(shot.source).name
        verdict = "" if plant is None or not place.sightings[0] else ": found" if is_found else ": not found"
        picture = {"look": look, "x": x, "y": y, "width": float(boxes.diameters(box[None])[0])}
        looks.append({"text": when + verdict, "source": f"{shot.source}, frame {shot.index}", "picture": picture})
    return looks
