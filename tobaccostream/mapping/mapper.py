"""The core step: take looks one by one, tie each to the earlier looks of its ground, and keep the running count."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from tobaccostream.looks import edges, features
from tobaccostream.mapping import revisits
from tobaccostream.mapping.atlas import Atlas
from tobaccostream.mapping.settings import REVISIT
from tobaccostream.records import Evidence, Frame, Look, Texture
from tobaccostream.registration import linking
from tobaccostream.registration.guess import Hints
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.linking import Attempt
from tobaccostream.tracking.camera_filter import CameraFilter
from tobaccostream.tracking.tracker import Tracker

log = logging.getLogger(__name__)


class Mapper:
    def __init__(self, forgetful: bool = True) -> None:
        """A `forgetful` mapper frees the texture of ground that it knows well, as a feed with no end needs."""
        self.tracker, self.atlas, self.camera = Tracker(), Atlas(), CameraFilter()
        self.looks: list[Look] = []
        self.landmarks: list[Landmarks] = []
        self.witness: Callable[[Attempt], None] | None = None  # is told of every registration, made or refused
        self._forgetful = forgetful
        self._moved: set[int] = set()  # the looks that the newest has brought into another stretch
        self._rise = 0.0
        self._last_frame: Frame | None = None

    @property
    def count(self) -> int:
        return self.tracker.tracks.count

    @property
    def lost(self) -> bool:
        """Whether the newest look is cut off from the largest stretch."""
        stretch = self.atlas.rows["stretch"]
        return bool(len(stretch) > 1 and np.bincount(stretch).argmax() != stretch[-1])

    def evidence(self) -> Evidence:
        """Return what has been measured so far. Another thread may map it while this one goes on."""
        return Evidence(tuple(self.looks), tuple(self.atlas.links), self.tracker.ids(), self.tracker.tracks.last_id)

    def add(self, look: Look) -> None:
        # Keep the look, as a stretch of its own in which every detection starts a track.
        number = self._keep(edges.without_slivers(look))
        linked = self.atlas.linked[number]

        # Tie it to the look before, or else to those where the camera should now be.
        if number and not self._link(number - 1, number, Hints(look.step, followed=True, ties=look.ties)):
            self._link_any(revisits.after_a_loss(self.atlas, number, self.camera.predict(look.shot.time_s)), number)

        # While the flight is in pieces, try a few looks of the others.
        self._link_any(revisits.in_other_stretches(self.atlas, number), number)

        # Before a new stretch begins, try the costly matcher.
        if not linked and look.frame and self._last_frame:
            self._link(number - 1, number, Hints(fine=(features.fine(self._last_frame), features.fine(look.frame))))
        if number and not linked:
            log.info("look %d starts a new stretch", number)

        # Tie all ground that was flown before, also for the looks that have just joined this stretch.
        for joined in [number, *sorted(self._moved - {number})]:
            for other in revisits.of_the_same_ground(self.atlas, joined, self._new_plants(joined)):
                self._link(other, joined, Hints(self.atlas.between(other, joined)))

        # Confirm the running count's tracks, and follow the camera.
        self.tracker.confirm(number, (self._moved | linked | {max(number - 1, 0)}) - {number})
        if self._moved != {number} or number - 1 not in linked:
            self.camera.forget()
        self.camera.update(look.shot.time_s, self.atlas.rows["pose"][number].copy())
        self._last_frame = look.frame
        self._retire(number - REVISIT.recent - 1)

    def _keep(self, look: Look) -> int:
        number, shot = self.atlas.add(look.shot), look.shot
        self.looks.append(look.without_pictures())
        self.landmarks.append(Landmarks(number, look))
        self.tracker.start(look)
        self._moved = set()
        log.info(
            "look %d: %s, frame %d at %.1f s, %d detections",
            number,
            shot.source,
            shot.index,
            shot.time_s,
            len(look.found),
        )
        return number

    def _link(self, first: int, second: int, hints: Hints) -> bool:
        earlier, later = self.landmarks[first], self.landmarks[second]
        hints = replace(hints, known=self.tracker.in_common(earlier, later), rise=self._rise)
        attempt = linking.register(earlier, later, hints)
        log.info("%s", attempt)
        if self.witness:
            self.witness(attempt)
        if attempt.link:
            self._moved.update(self.atlas.link(attempt.link).tolist())
            self.tracker.associate(attempt.link, earlier, later)
            if attempt.start and attempt.start.rise is not None:
                self._rise = attempt.start.rise
        return attempt.link is not None

    def _link_any(self, others: Iterable[int], number: int) -> None:
        any(self._link(other, number, Hints()) for other in others)

    def _new_plants(self, look: int) -> np.ndarray:
        """Return where a look has anchors that no other has detected."""
        landmarks = self.landmarks[look]
        return landmarks.points[
            self.tracker.tracks.rows["sightings"][self.tracker.seen_in(look)[landmarks.anchors]] == 1
        ]

    def _retire(self, look: int) -> None:
        """Stop trying a look that shows only well-known plants. Their first sightings are in looks that stay."""
        if look < 0:
            return
        tracks = self.tracker.tracks.rows[self.tracker.seen_in(look)[self.landmarks[look].anchors]]
        known = tracks["sightings"] >= REVISIT.well_known
        if known.any() and not (tracks["counted"] & ~known).any():
            self.atlas.rows["retired"][look] = True
            if self._forgetful:
                self.looks[look] = replace(self.looks[look], texture=Texture())
                self.landmarks[look] = Landmarks(look, self.looks[look])
