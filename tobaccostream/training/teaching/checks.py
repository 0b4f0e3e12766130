"""What a user has said of small pieces of ground: checked cells, and corrections."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import corrections
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.pipeline import checking
from tobaccostream.records import FieldMap, Places, Survey
from tobaccostream.training.teaching.settings import TEACH

CELL, ADDED, REJECTED, ASSUMED = "cell", "added", "rejected", "assumed"


@dataclass(frozen=True)
class Check:
    """Its pixels are its look's."""

    kind: str
    look: int
    outline: shapely.Geometry  # it holds these plants, and no others
    centres: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    sides: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # NaN for a plant that was only clicked
    unplaced: int = 0  # plants of which only the number is known. Such a check can judge, but not teach
    error: int = 0  # what the count had too few there, or too many

    @property
    def middle(self) -> np.ndarray:
        return np.reshape(self.outline.bounds, (2, 2)).mean(0)

    def on_map(self, field_map: FieldMap) -> shapely.Geometry:
        return shapely.transform(self.outline, lambda xy: geometry.project(field_map.views.to_map[self.look], xy))


def gather(survey: Survey, record: dict[str, Any]) -> list[Check]:
    """`record` is the audit's, or empty. No two checks speak of one plant, so those held out are never taught."""
    field_map = survey.field_map
    checks = [_of_cell(cell) for cell in (checking.cells(record) if record else ()) if cell.checked is not None]
    in_cells = shapely.union_all(shapely.make_valid([check.on_map(field_map) for check in checks]))

    def elsewhere(places: Places) -> Places:
        return places[~shapely.contains_xy(in_cells, places.xy)]

    plants = corrections.applied(field_map.plants, survey.run.corrections)
    added = plants[~np.isin(plants.id, field_map.plants.id)]
    rejected = field_map.plants[np.isin(field_map.plants.id, corrections.rejected(survey.run.corrections))]
    # One that was rejected for being counted twice is a plant all the same.
    rejected = rejected[Neighbours(plants.xy).nearest(rejected.xy)[0][:, 0] > rejected.diameter]
    for kind, places in ((ADDED, added), (REJECTED, rejected)):
        checks += _of_places(kind, elsewhere(places)[-TEACH.most_corrections :])
    if not checks:
        return []

    counted = elsewhere(field_map.plants[np.isin(field_map.plants.id, survey.plants.id)])
    surest = counted[counted.confidence >= max(TEACH.sure, np.median(counted.confidence) if len(counted) else 0)]
    lacking = TEACH.least_plants - sum(len(check.centres) for check in checks if check.kind == CELL)
    return checks + (_of_places(ASSUMED, surest[neighbours.spread(surest.xy, lacking)]) if len(surest) else [])


def _of_cell(cell: checking.Cell) -> Check:
    assert cell.checked is not None
    check = Check(CELL, cell.look, cell.outline, error=cell.checked - len(cell.counted))
    if (centres := cell.true_centres) is None:
        return replace(check, unplaced=cell.checked)
    centres, sides = centres.copy(), np.full(centres.shape, np.nan)
    counted = boxes.centres(cell.counted)
    found, clicked = neighbours.assign(counted, Neighbours(centres), TEACH.same_plant * boxes.diameters(cell.counted))
    centres[clicked], sides[clicked] = counted[found], boxes.sides(cell.counted)[found]
    return replace(check, centres=centres, sides=sides)


def _of_places(kind: str, places: Places) -> list[Check]:
    """A correction says nothing of the ground beyond its own plant."""
    made = []
    for look, centre, sides in zip(places.look.tolist(), boxes.centres(places.box), boxes.sides(places.box)):
        check = Check(kind, look, shapely.Point(centre).buffer(TEACH.own_ground * sides.min(), quad_segs=3))
        if kind != REJECTED:
            check = replace(check, centres=centre[None], sides=sides[None] * (np.nan if kind == ADDED else 1))
        made.append(replace(check, error={ADDED: 1, REJECTED: -1}.get(kind, 0)))
    return made


def held_out(checks: list[Check]) -> np.ndarray:
    """Choose a fifth of each sort: wrong or right, with plants or without."""
    sorts = [(check.kind, np.sign(check.error), bool(len(check.centres)), bool(check.unplaced)) for check in checks]
    is_held = np.zeros(len(checks), bool)
    for sort in set(sorts):
        own = np.flatnonzero([each == sort for each in sorts])
        is_held[own[TEACH.held_out // 2 :: TEACH.held_out]] = True
    return is_held | np.array([check.unplaced > 0 for check in checks], bool)
