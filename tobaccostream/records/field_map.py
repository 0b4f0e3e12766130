"""The flight's plants on one map."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tobaccostream.records.evidence import Evidence
from tobaccostream.records.orthomosaic import Orthomosaic
from tobaccostream.records.pictures import Shot
from tobaccostream.records.table import Table

FORMAT_VERSION = 2  # of a stored result
FIGURES = ("count", "stand", "metres", "position")


@dataclass(frozen=True)
class Mark:
    """Why some figures are not to be paid or replanted by."""

    reason: str  # whole sentences: the cause, then the remedy
    figures: tuple[str, ...] = ("count",)  # of FIGURES


@dataclass(frozen=True)
class Places(Table):
    """Plants, or empty planting places, each with its best sighting and its place on the map."""

    id: np.ndarray
    look: np.ndarray
    box: np.ndarray  # in that look's pixels
    confidence: np.ndarray  # averaged over the looks that had it in view
    sightings: np.ndarray
    xy: np.ndarray
    diameter: np.ndarray  # in map units


@dataclass(frozen=True)
class Views(Table):
    """What is known of each look once the flight is mapped."""

    to_map: np.ndarray  # 3x3, from pixels
    stretch: np.ndarray  # looks with one number are tied to each other
    normal: np.ndarray  # of the ground, in the camera's axes: x right, y down, z ahead
    down: np.ndarray  # the plumb line, in the same axes
    scale: np.ndarray
    quality: np.ndarray  # the fields of Quality
    plant_px: np.ndarray
    mean_confidence: np.ndarray
    expected: np.ndarray  # plants in view that other looks confirm
    found_again: np.ndarray  # those of them that this look detected
    placed: np.ndarray  # whether it has a place on the earth; if not, its stretch is only set beside the others


@dataclass(frozen=True)
class FieldMap:
    """The flight's plants on one map. Its x is east and its y south, as in a picture, once it is placed."""

    shots: tuple[Shot, ...]
    views: Views
    plants: Places
    possible_doubles: int = 0
    set_aside: int = 0  # confirmed by their looks, but left out for not standing as a crop does
    scale_from: str | None = None  # what makes a map unit a metre; None where nothing does
    origin: tuple[float, float] | None = None  # latitude and longitude of the map's zero
    scale_error: float | None = None  # the standard error of a length, as a share of it
    position_error_m: float | None = None  # the standard error of a plant's place on the earth, along each axis
    marks: tuple[Mark, ...] = ()
    notes: tuple[str, ...] = ()  # worth saying, and no reason to distrust a figure
    dropped_links: tuple[int, ...] = ()  # of the evidence's, as the others contradict them
    evidence: Evidence | None = None  # what it was derived from, with the map's own IDs; format 1 did not keep it

    def moved(self, transforms: np.ndarray) -> "FieldMap":
        """Return the map with an affine transform applied to each look, and to the plants that it saw best."""
        own = transforms[self.plants.look]
        xy = np.einsum("nij,nj->ni", own[:, :2, :2], self.plants.xy) + own[:, :2, 2]
        diameter = self.plants.diameter * np.sqrt(abs(np.linalg.det(own)))
        views = replace(self.views, to_map=transforms @ self.views.to_map)
        return replace(self, views=views, plants=replace(self.plants, xy=xy, diameter=diameter))

    @property
    def orthomosaic(self) -> Orthomosaic | None:
        return self.evidence.orthomosaic if self.evidence else None

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([shot.size for shot in self.shots]).reshape(-1, 2)
