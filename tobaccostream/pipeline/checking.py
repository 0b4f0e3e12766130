"""An audit's cells as they were shown, with what the checker said of each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes
from tobaccostream.outputs import audit_sheet


@dataclass(frozen=True)
class Cell:
    """All its pixels are its look's."""

    number: int
    look: int
    outline: shapely.Geometry
    counted: np.ndarray  # the boxes of the plants that the count has in it
    checked: int | None
    centres: np.ndarray  # of all its true plants, if the checker gave them

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        return geometry.project(audit_sheet.to_picture(self.outline), points)

    @property
    def true_centres(self) -> np.ndarray | None:
        """Where its plants are, if that is known: as given, or as counted if the checker found as many."""
        if len(self.centres) == self.checked:
            return self.centres
        return boxes.centres(self.counted) if len(self.counted) == self.checked else None


def cells(record: dict[str, Any]) -> list[Cell]:
    """Read `Run.audit`."""
    listed = []
    for number, (view, checked, said) in enumerate(zip(record["views"], record["checked"], record["centres"]), 1):
        outline = shapely.from_wkt(view["outline"])
        centres = centres_in_look(number, outline, audit_sheet.centres(said)) if said else np.empty((0, 2))
        listed.append(Cell(number, view["look"], outline, np.reshape(view["counted"], (-1, 4)), checked, centres))
    return listed


def centres_in_look(number: int, outline: shapely.Geometry, in_picture: np.ndarray) -> np.ndarray:
    """Raise InputError if a centre lies outside its cell, as one in other pixels would."""
    to_picture = audit_sheet.to_picture(outline)
    centres = geometry.project(np.linalg.inv(to_picture), in_picture)
    if (shapely.distance(outline, shapely.points(centres)) * to_picture[0, 0] > audit_sheet.SLACK_PX).any():
        raise InputError(f"A centre of cell {number} is outside its outline. Give pixels from its picture's top left.")
    return centres
