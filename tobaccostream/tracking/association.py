"""SORT's step on still plants: predict with the camera's motion, gate, assign, update."""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.warp import Warp
from tobaccostream.records import Look, Table
from tobaccostream.registration.landmarks import ANCHOR_CONFIDENCE, Landmarks, is_whole
from tobaccostream.tracking.identities import Identities

CUT_WEIGHT = 0.3  # of a sighting at the picture's edge, beside a whole one
SLIVER = 0.4  # the share of a plant that must be inside the picture
WELL_KNOWN = 10  # sightings, of which the first are always in looks that are kept
CARRIED = 0.12  # a track with less mean confidence is dead, and no longer carried from look to look


@dataclass(frozen=True)
class InView(Table):
    """The tracks in one look's picture: those that it detected, then those that it was told of and missed."""

    track: np.ndarray
    box: np.ndarray
    confidence: np.ndarray  # zero for a miss


class Scene:
    """A look, with the tracks in its view."""

    def __init__(self, look: Look, identities: Identities) -> None:
        self.shot, self.scale, self.quality = look.shot, look.scale, look.quality
        self.landmarks, self.identities = Landmarks(look), identities
        self.reliability = 1.0  # what a miss here is worth: little in a look that misses many known plants
        found = look.found
        sides, self._window = boxes.sides(found.boxes), look.shot.window_px
        cut = np.minimum(found.boxes[:, :2] - self._window[:2], self._window[2:] - found.boxes[:, 2:]) < 0.04 * sides
        full = sides[:, ::-1].copy()  # a plant is about as wide as long, or else as wide as its whole neighbours
        edge, whole = cut.any(1), ~cut.any(1) & (found.confidence >= ANCHOR_CONFIDENCE)
        if whole.sum() >= 5 and edge.any():
            near = neighbours.Neighbours(boxes.centres(found.boxes[whole])).nearest(
                boxes.centres(found.boxes[edge]), 5
            )[1]
            full[edge] = np.median(sides[whole][near], axis=1)
        found = found[~(cut & (sides < SLIVER * full)).any(1)]
        self.first_track = len(identities.rows)  # tracks from this number on began here, or later
        self.view = InView(identities.add(len(found)), found.boxes, found.confidence)
        weight = np.where(self._is_whole(found.boxes), 1, CUT_WEIGHT) * self._legibility(found.boxes)
        identities.observe(self.view.track, weight, found.confidence)

    def tracks(self) -> np.ndarray:
        return self.identities.resolve(self.view.track)

    def forget_the_known(self) -> bool:
        """Free a look that shows only well-known plants. Return whether it did."""
        tracks = self.tracks()
        known = self.identities.rows["sightings"][tracks] >= WELL_KNOWN
        if not known.any() or (self.identities.rows["counted"][tracks] & ~known).any():
            return False
        self.view = self.view[~known]
        self.landmarks = self.landmarks.emptied()
        return True

    def _legibility(self, found: np.ndarray) -> np.ndarray:
        """Return how far the detector can be believed about plants of these sizes."""
        seen_px = boxes.diameters(found) * self.scale
        return np.interp(seen_px, [5, 11, 46, 80], [0.2, 1, 1, 0.2])

    def miss_weight(self, found: np.ndarray) -> np.ndarray:
        return self.reliability * self._is_whole(found) * self._legibility(found)

    def _is_whole(self, found: np.ndarray) -> np.ndarray:
        return is_whole(found - np.tile(self._window[:2], 2), self._window[2:] - self._window[:2])

    def in_common(self, other: "Scene") -> tuple[np.ndarray, np.ndarray]:
        """Return where each look detected, whole, the tracks that both are known to hold."""
        firm = [(s.view.confidence >= ANCHOR_CONFIDENCE) & is_whole(s.view.box, s.shot.size) for s in (self, other)]
        _, ours, theirs = np.intersect1d(self.tracks()[firm[0]], other.tracks()[firm[1]], return_indices=True)
        return boxes.centres(self.view.box[firm[0]][ours]), boxes.centres(other.view.box[firm[1]][theirs])

    def learn_from(self, other: "Scene", warp: Warp) -> None:
        """Merge this look's tracks with those that `other` has in the same places, and note the ones missed."""
        theirs, ours, size = other.tracks(), self.tracks(), self.shot.size
        landed, doubt = warp(boxes.centres(other.view.box))
        side = boxes.sides(geometry.project_boxes(warp.plane, other.view.box))
        gate = self.landmarks.gate(np.sqrt(side.prod(1)))
        fresh = np.zeros(len(theirs), bool)
        fresh[np.unique(theirs, return_index=True)[1]] = True
        fresh &= ~np.isin(theirs, ours) & (self.identities.confidence(theirs) > CARRIED)
        inside = geometry.margin(landed, size)
        waiting = np.flatnonzero(fresh & (inside > -gate))
        free = np.unique(ours, return_index=True)[1]
        free = free[~np.isin(ours[free], theirs)]

        established = self.identities.rows["counted"][theirs] & (inside > gate)
        found = np.zeros(len(theirs), bool)
        for _ in range(2):  # the second round gives a track whose nearest box was taken its next nearest
            rows, partners = neighbours.assign(
                landed[waiting], neighbours.Neighbours(boxes.centres(self.view.box[free])), gate[waiting]
            )
            self.identities.merge(theirs[waiting[rows]], ours[free[partners]])
            found[waiting[rows]] = self.view.confidence[free[partners]] > 0
            waiting, free = np.delete(waiting, rows), np.delete(free, partners)

        established &= fresh
        if established.sum() >= 5:
            self.reliability = min(self.reliability, float(found[established].mean()) ** 3)
        waiting = waiting[(inside[waiting] > 0) & (doubt[waiting] < 2 * gate[waiting])]
        missed = InView(theirs[waiting], boxes.from_centres(landed[waiting], side[waiting]), np.zeros(len(waiting)))
        self.identities.observe(missed.track, self.miss_weight(missed.box))
        self.view += missed
