"""Go between the map and a look's pixels, by way of the plants that the look detected."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.records import FieldMap, Places
from tobaccostream.records.sighted import Sighted

GUIDES = 3  # plants near a spot, whose boxes show how hill and lens have moved it from where the map has it


class Guides:
    def __init__(self, field_map: FieldMap, reach: float) -> None:
        """Plants further than `reach` from a spot, on the map, do not guide it."""
        self.from_map, self._reach = np.linalg.inv(field_map.views.to_map), reach
        self._seen = _sightings(field_map)
        self._xy = field_map.plants.xy[np.searchsorted(field_map.plants.id, self._seen.id)]
        self.has_plants = np.isin(np.arange(len(field_map.shots)), self._seen.look)

    def to_pixels(self, look: int, xy: np.ndarray) -> np.ndarray:
        """Return the transform from the map to a look that holds near this spot."""
        own = np.flatnonzero(self._seen.look == look)
        distance = np.linalg.norm(self._xy[own] - xy, axis=1)
        nearest = np.argsort(distance)[:GUIDES]
        guides = own[nearest[distance[nearest] < self._reach]]
        if not len(guides):
            return self.from_map[look]
        moved = boxes.centres(self._seen.box[guides]) - geometry.project(self.from_map[look], self._xy[guides])
        return geometry.similarity(shift=np.median(moved, 0)) @ self.from_map[look]

    def boxes(self, look: int, plants: Places) -> np.ndarray:
        """Return the box of each of a few neighbouring plants in a look: as detected there, or else carried to it."""
        if not len(plants):
            return np.empty((0, 4))
        on_map = boxes.from_centres(plants.xy, plants.diameter[:, None])
        found = geometry.project_boxes(self.to_pixels(look, plants.xy.mean(0)), on_map)
        seen = self._seen[self._seen.look == look]
        _, rows, detections = np.intersect1d(plants.id, seen.id, return_indices=True)
        found[rows] = seen.box[detections]
        return found


def _sightings(field_map: FieldMap) -> Sighted:
    plants, evidence = field_map.plants, field_map.evidence
    if evidence is None:
        return Sighted(plants.look, plants.box, plants.id, plants.confidence)
    found = [look.found for look in evidence.looks]
    confidence = np.concatenate([each.confidence for each in found])
    seen = Sighted(evidence.look_of, np.vstack([each.boxes for each in found]), evidence.ids, confidence)
    return seen[np.isin(evidence.ids, plants.id)]
