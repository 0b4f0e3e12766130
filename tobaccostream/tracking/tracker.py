"""SORT's step on still plants: predict with the camera's motion, gate, assign, update, confirm.

It gives the running count and the IDs. Its merges are made at once, so the final map does not rest on them.
"""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Labels, Link, Look, Table
from tobaccostream.registration import linking, verify
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.tracking import weights
from tobaccostream.tracking.settings import CONFIRM
from tobaccostream.tracking.tracks import Tracks


@dataclass(frozen=True)
class InView(Table):
    """The tracks in one look's picture: those that it detected, in their order, then those that it missed."""

    track: np.ndarray
    box: np.ndarray


class Tracker:
    def __init__(self) -> None:
        self.tracks = Tracks()
        self._in_view: list[InView] = []
        self._scales: list[float] = []
        self._last_ids = [0, 0]  # the highest ID before each of the last two looks

    def start(self, look: Look) -> None:
        """Begin a track at each of a new look's detections."""
        found = look.found
        born = self.tracks.add(len(found))
        self.tracks.observe(born, weights.of_sightings(found.boxes, look.shot.window_px, look.scale), found.confidence)
        self._in_view.append(InView(born, found.boxes))
        self._scales.append(look.scale)
        self._last_ids = [self._last_ids[-1], self.tracks.last_id]

    def seen_in(self, look: int) -> np.ndarray:
        return self.tracks.resolve(self._in_view[look].track)

    def in_common(self, first: Landmarks, second: Landmarks) -> tuple[np.ndarray, np.ndarray]:
        """Return where each look has the anchors that both are known to hold."""
        held = (self.seen_in(look.number)[look.anchors] for look in (first, second))
        _, ours, theirs = np.intersect1d(*held, return_indices=True)  # type: ignore[call-overload]
        return first.points[ours], second.points[theirs]

    def associate(self, link: Link, first: Landmarks, second: Landmarks) -> None:
        """Carry the first look's tracks into the second, and merge them with those that it has there."""
        tracks, earlier, later = self.tracks, self._in_view[link.first], self._in_view[link.second]
        theirs, ours = self.seen_in(link.first), self.seen_in(link.second)

        # Predict each living track that the second look does not hold yet, where the link was verified.
        moving = _not_among(theirs, ours)
        moving = moving[tracks.confidence(theirs[moving]) > CONFIRM.coasting]
        moving = moving[verify.covers(link.verified, boxes.centres(earlier.box[moving]), first.size)]
        landed = linking.carry(link, first.found, boxes.centres(earlier.box[moving]))
        predicted = boxes.from_centres(landed, boxes.sides(geometry.project_boxes(link.plane, earlier.box[moving])))

        # Gate and assign.
        free = _not_among(ours, theirs)
        gate = second.gate(boxes.diameters(predicted))
        rows, partners = neighbours.assign(landed, Neighbours(boxes.centres(later.box[free])), gate)

        # Update: a track with no partner was missed, and coasts on from here.
        miss = weights.of_misses(predicted, second.shot.window_px, self._scales[link.second])
        known = tracks.rows["counted"][theirs[moving]] & (miss > 0)
        alertness = weights.alertness(known[rows].sum(), known.sum())
        tracks.merge(theirs[moving[rows]], ours[free[partners]])
        missed = geometry.margin(landed, second.size) > 0
        missed[rows] = False
        tracks.observe(theirs[moving[missed]], alertness * miss[missed])
        self._in_view[link.second] += InView(theirs[moving[missed]], predicted[missed])

        # And what only the second look found, the first missed.
        unmatched = np.delete(free, partners)
        unmatched = unmatched[unmatched < len(second.found)]
        before = geometry.project_boxes(np.linalg.inv(link.plane), later.box[unmatched])
        miss = weights.of_misses(before, first.shot.window_px, self._scales[link.first])
        verified = verify.covers(link.verified, boxes.centres(before), first.size)
        tracks.observe(ours[unmatched], alertness * miss * verified)

    def confirm(self, newest: int, others: set[int]) -> None:
        """Judge the tracks of the newest look, and of others that have learnt something."""
        for look in others:
            self.tracks.judge(self._in_view[look].track, in_view=False)
        self.tracks.judge(self._in_view[newest].track, in_view=True)

    def labels(self) -> Labels:
        """Return the plants counted in the newest look."""
        rows = self.tracks.rows[self.seen_in(-1)]
        ids = rows["id"][rows["counted"]]
        return Labels(self._in_view[-1].box[rows["counted"]], ids, (ids == 0) | (ids > self._last_ids[0]))

    def ids(self) -> np.ndarray:
        """Return the ID of every detection so far, or 0."""
        return self.tracks.rows["id"][self.tracks.resolve(np.arange(len(self.tracks.rows)))]


def _not_among(tracks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the first place of each track that is not one of the others."""
    places = np.unique(tracks, return_index=True)[1]
    return places[~np.isin(tracks[places], others)]
