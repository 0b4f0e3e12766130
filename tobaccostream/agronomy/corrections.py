"""A reviewer's corrections: kept as a list beside the untouched count, and applied each time it is assessed."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from tobaccostream.agronomy import sightings
from tobaccostream.errors import InputError
from tobaccostream.records import Places, Run, Survey
from tobaccostream.records.survey import Shape

AREA_KINDS = ("track", "loss")
SAME_PLANT = 0.25  # plant widths: a click so near a counted plant's middle is on that plant


def rejecting(survey: Survey, plant_id: int) -> Run:
    if plant_id not in survey.plants.id and plant_id not in survey.outside.id:
        raise InputError(f"There is no counted plant {plant_id}.")
    return _with(survey.run, {"action": "reject", "id": int(plant_id)})


def filling(survey: Survey, gap_id: int) -> Run:
    """Return the run with a plant added in a gap, or in a green place that has none counted."""
    empty = survey.gaps + survey.green
    gap = empty[empty.id == gap_id]
    if not len(gap):
        raise InputError(f"There is no gap {gap_id}.")
    return _planting(survey, gap)


def adding(survey: Survey, xy: ArrayLike, look: int | None = None) -> Run:
    """Return the run with a plant added anywhere: at a place on the map or, given a look, at a pixel of that look.

    It takes its size from its neighbours, and fills the gap there if there is one.
    """
    field_map, point = survey.field_map, np.asarray(xy, float).reshape(1, 2)
    if not np.isfinite(point).all() or not 0 <= (look or 0) < len(field_map.shots):
        raise InputError("That is no place on this map.")
    place = sightings.at_place(field_map, point) if look is None else sightings.at_pixel(field_map, look, point)
    if not sightings.is_seen(field_map, place):
        raise InputError("No picture shows that ground, so a plant cannot be added there.")
    for counted in (survey.plants, survey.outside):
        if len(same := counted.id[np.hypot(*(counted.xy - place.xy).T) < SAME_PLANT * place.diameter]):
            raise InputError(f"Plant {same[0]} is already counted there.")
    return _planting(survey, place)


def _planting(survey: Survey, place: Places) -> Run:
    field_map = survey.field_map
    given = [int(field_map.plants.id.max(initial=0)), field_map.evidence.last_id if field_map.evidence else 0]
    added = (each["id"] for each in survey.run.corrections if each["action"] == "add")
    new_id = max([*given, *added, *survey.run.lookalikes]) + 1
    where = {name: getattr(place, name)[0].tolist() for name in ("look", "box", "xy", "diameter")}
    return _with(survey.run, {"action": "add", "id": new_id, **where})


def marking_track(survey: Survey, area_id: int) -> Run:
    """Return the run with a bare area taken as never planted."""
    return _marking(survey, area_id, "track")


def marking_loss(survey: Survey, area_id: int) -> Run:
    return _marking(survey, area_id, "loss")


def kinds_for(survey: Survey, area: Shape) -> list[str]:
    """Return what a bare area can be marked as. What it is taken for can be confirmed, once."""
    return [kind for kind in AREA_KINDS if kind != area.facts["kind"] or not _is_marked(survey, area)]


def _is_marked(survey: Survey, area: Shape) -> bool:
    said = (each["xy"] for each in survey.run.corrections if each["action"] in AREA_KINDS)
    return any(shapely.contains_xy(area.geometry, *xy) for xy in said)


def _marking(survey: Survey, area_id: int, kind: str) -> Run:
    for area in survey.bare_areas:
        if area.facts["id"] == area_id:
            deepest = shapely.get_coordinates(shapely.maximum_inscribed_circle(area.geometry))[0]
            # A second word on an area that has outgrown the first is about all of it.
            places = None if _is_marked(survey, area) else area.facts["places"]
            said = {"action": kind, "id": int(area_id), "xy": deepest.tolist(), "places": places}
            return _with(survey.run, said)
    raise InputError(f"There is no bare area {area_id}.")


def signature(made: list[dict[str, Any]]) -> str:
    """Return what tells the last of some corrections from any other that is, or has been, the last."""
    return f"{len(made)} {json.dumps(made[-1:])}"


def undoing(survey: Survey, meant: str | None = None) -> Run:
    """Return the run without its last correction, which must be the one of that `signature`, if one is given."""
    if meant not in (None, signature(survey.run.corrections)):
        raise InputError("Nothing was undone, as that is no longer the last correction.")
    return replace(survey.run, corrections=survey.run.corrections[:-1])


def _with(run: Run, correction: dict[str, Any]) -> Run:
    stamped = correction | {"at": datetime.now(UTC).isoformat(timespec="seconds")}
    return replace(run, corrections=[*run.corrections, stamped])


def applied(plants: Places, corrections: list[dict[str, Any]]) -> Places:
    if added := [each | {"confidence": 1.0, "sightings": 0} for each in corrections if each["action"] == "add"]:
        plants += Places(**{name: np.array([each[name] for each in added]) for name in vars(plants)})
    return plants[~np.isin(plants.id, rejected(corrections))]


def rejected(corrections: list[dict[str, Any]]) -> list[int]:
    return [each["id"] for each in corrections if each["action"] == "reject"]
