"""Carry places from one day's map to the other's, as the proved pairs about them go."""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.agronomy.change.settings import PAIR
from tobaccostream.geometry import affine
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Table
from tobaccostream.registration import refine
from tobaccostream.registration.maps.stand import Stand


@dataclass(frozen=True)
class Carried(Table):
    """Places on the other map. Those of a stretch with no match are at NaN."""

    xy: np.ndarray
    error: np.ndarray  # that lying beyond the proved pairs adds, in the other map's units
    zoom: np.ndarray  # of lengths
    stretch: np.ndarray  # of the other map

    @property
    def is_known(self) -> np.ndarray:
        return np.isfinite(self.xy[:, 0])


@dataclass(frozen=True)
class Carrier:
    source: Stand
    target: Stand
    pieces: list[tuple[np.ndarray, np.ndarray]]  # the pairs of each, by their numbers in the two stands

    def __call__(self, xy: np.ndarray, stretch: np.ndarray) -> Carried:
        landed, zoom = np.full((len(xy), 2), np.nan), np.full(len(xy), np.nan)
        beyond, lands_in = np.full(len(xy), np.inf), np.full(len(xy), -1)
        for ours, theirs in self.pieces:
            source, target = self.source.xy[ours], self.target.xy[theirs]
            plane = (affine.fit if refine.is_broad(source) else geometry.fit_similarity)(source, target)
            own = np.flatnonzero(stretch == self.source.stretch[ours[0]])
            distance, guides = Neighbours(source).nearest(xy[own], PAIR.guides)
            is_nearer = distance[:, 0] < beyond[own]
            own, guides = own[is_nearer], guides[is_nearer]
            shift = (target - geometry.project(plane, source))[guides]
            landed[own] = geometry.project(plane, xy[own]) + np.median(shift, axis=1)
            beyond[own], lands_in[own] = distance[is_nearer, 0], self.target.stretch[theirs[0]]
            zoom[own] = np.sqrt(abs(np.linalg.det(plane)))
        return Carried(landed, PAIR.drift * beyond * zoom, zoom, lands_in)
