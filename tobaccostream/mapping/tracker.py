"""Take looks one by one, tie each to the earlier looks of the same ground, and keep the count."""

import copy
from dataclasses import replace

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, camera
from tobaccostream.mapping.atlas import Atlas
from tobaccostream.mapping.pose_graph import Link
from tobaccostream.records import Look
from tobaccostream.registration.guess import Hints
from tobaccostream.registration.refine import register
from tobaccostream.tracking.association import Scene
from tobaccostream.tracking.camera_filter import CameraFilter
from tobaccostream.tracking.identities import CONFIRMING, Identities

RECENT = 4  # looks that are simply the way here, not a revisit
REVISITS = 5  # earlier looks tried for each new one; this and the next keep the cost per look flat
SEARCHES = 6  # looks of other stretches tried, while there are any
MAP_ERROR = 0.025  # of a picture, by which the rough map may misplace a plant
GRID = (16, 9)
LEAST_SPOTS = 3  # new plants and points of the grid, that make a revisit worth trying


class Tracker:
    def __init__(self, forgetful: bool = False) -> None:
        """A `forgetful` tracker frees the looks of ground that it knows well, as a feed with no end needs."""
        self.forgetful = forgetful
        self.identities, self.atlas, self.camera = Identities(), Atlas(), CameraFilter()
        self.scenes: list[Scene] = []
        self._search_turn = 0

    @property
    def count(self) -> int:
        return self.identities.count

    @property
    def lost(self) -> bool:
        """Whether the newest look is cut off from the largest stretch."""
        stretch = self.atlas.rows["stretch"]
        return bool(len(stretch) > 1 and np.bincount(stretch).argmax() != stretch[-1])

    def frozen(self) -> "Tracker":
        """Return a copy that another thread can settle while this one goes on."""
        twin = copy.copy(self)
        twin.identities, twin.atlas = copy.deepcopy(self.identities), copy.copy(self.atlas)
        twin.atlas.rows, twin.atlas.shots, twin.atlas.links = (
            self.atlas.rows.copy(),
            [*twin.atlas.shots],
            [*twin.atlas.links],
        )
        twin.scenes = [copy.copy(scene) for scene in self.scenes]
        return twin

    def add(self, look: Look) -> None:
        scene, number = Scene(look, self.identities), self.atlas.add(look.shot)
        self.scenes.append(scene)
        born, moved = scene.view.track.copy(), np.empty(0, int)
        if number and self._link(number - 1, number, look.step, followed=True) is None:
            moved = self._recover(number)
        if not len(moved):
            moved = self._search(number)
        for other in [number, *moved[moved != number]]:
            self._revisit(other)
        self._look_back(number, born)

        for other in {*moved, *self.atlas.linked[number]}:
            self.identities.judge(self.scenes[other].view.track, in_view=False)
        self.identities.judge(scene.view.track, in_view=True)
        if len(moved) or number - 1 not in self.atlas.linked[number]:
            self.identities.judge(self.scenes[number - 1].view.track, in_view=number == 0)
            self.camera.forget()
        self.camera.update(look.shot.time_s, self.atlas.rows["pose"][number].copy())
        if (moved == number).all():  # otherwise earlier looks have learnt of this one's tracks
            scene.view = replace(scene.view, track=self.identities.compact(scene.first_track, scene.view.track))
        if self.forgetful and number > RECENT:
            self.atlas.rows["retired"][number - RECENT - 1] = self.scenes[number - RECENT - 1].forget_the_known()

    def _link(self, first: int, second: int, expected: np.ndarray | None, followed: bool = False) -> np.ndarray | None:
        """Register two looks and merge their plants. Return the looks that changed stretch, or None on failure."""
        earlier, later = self.scenes[first], self.scenes[second]
        found = register(earlier.landmarks, later.landmarks, Hints(expected, followed, earlier.in_common(later)))
        if found is None:
            return None
        later.learn_from(earlier, found.warp)
        move = camera.move(
            earlier.shot, later.shot, found.warp.plane, (found.source, found.target), self.atlas.normal(first)
        )
        return self.atlas.link(Link(first, second, move, min(len(found.source), 100)))

    def _recover(self, number: int) -> np.ndarray:
        """The last look is no help: try the ones before it, and those where the camera should now be."""
        atlas, last = self.atlas, self.atlas.rows[number - 1]
        tries = list(range(number - 2, max(number - 4, -1), -1))
        if (pose := self.camera.predict(self.scenes[number].shot.time_s)) is not None:
            tries = [*atlas.near(pose, last["stretch"], last["reach"])[:REVISITS].tolist(), *tries]
        return self._first_link([other for other in dict.fromkeys(tries) if other != number - 1], number)

    def _search(self, number: int) -> np.ndarray:
        """Try a few looks of other stretches: the nearest by GPS, or else the next few of a sweep through them all."""
        stretch = self.atlas.rows["stretch"]
        others = np.flatnonzero((stretch != stretch[number]) & ~self.atlas.rows["retired"])
        if not len(others):
            return others
        metres = self.atlas.metres_from(number)[others]
        nearest = others[np.argsort(metres, kind="stable")[: min(SEARCHES // 2, np.isfinite(metres).sum())]]
        turns = self._search_turn + np.arange(SEARCHES - len(nearest))
        self._search_turn += len(turns)
        sweep = others if len(others) <= SEARCHES else others[(turns * 0.6180339887 % 1 * len(others)).astype(int)]
        return self._first_link(list(dict.fromkeys([*nearest.tolist(), *sweep.tolist()])), number)

    def _first_link(self, tries: list[int], number: int) -> np.ndarray:
        links = (self._link(other, number, None) for other in tries)
        return next((moved for moved in links if moved is not None), np.empty(0, int))

    def _revisit(self, number: int) -> None:
        """Link looks until all the ground that was seen before is tied to a look that saw it.

        One link a place is enough, as that look is tied to the ones before it. Ground that the last few looks also
        show is tied to an older look as well, which mends an earlier failure.
        """
        scene, atlas = self.scenes[number], self.atlas
        new = np.flatnonzero((scene.tracks() >= scene.first_track) & (scene.view.confidence >= CONFIRMING))
        spots = np.vstack([boxes.centres(scene.view.box[new]), geometry.grid(scene.shot.size, *GRID)])
        depth = atlas.overlapping(number, spots)
        needs = np.ones((2, len(spots)), bool)  # a link to any look, and a link to an older one

        def gain(other: int) -> np.ndarray:
            return needs & [depth[other] > -0.02, (depth[other] > 0.03) & (abs(number - other) > RECENT)]

        def settle(other: int) -> None:
            needs[:] &= ~(gain(other) & (depth.pop(other) > 0))

        for other in atlas.linked[number] & depth.keys():
            settle(other)
        failed = []
        for _ in range(REVISITS):
            worth = {other: gain(other).sum(1) @ [1, 0.12] for other in depth}
            if max(worth.values(), default=0) < LEAST_SPOTS:
                break
            other = max(worth, key=lambda each: worth[each])
            if self._link(other, number, atlas.between(other, number)) is None:
                failed.append(depth.pop(other))
            else:
                settle(other)
        # New plants on ground that the map says was seen before, but that no link reached, may be doubles.
        untied = needs[0] & (np.max(failed, 0) > 0) if failed else np.zeros(len(spots), bool)
        tracks = scene.tracks()[new]
        self.identities.rows["doubtful"][tracks] = untied[: len(new)] & (tracks >= scene.first_track)

    def _look_back(self, number: int, born: np.ndarray) -> None:
        """A new track was missed by every tied look that had its place in view."""
        new = self.identities.resolve(born) == born
        found, stretch = self.scenes[number].view.box[: len(born)][new], self.atlas.rows["stretch"]
        for other in self.atlas.linked[number] | set(range(max(number - RECENT, 0), number)):
            if stretch[other] == stretch[number]:
                there = geometry.project_boxes(self.atlas.between(number, other), found)
                size = self.scenes[other].shot.size
                clear = geometry.margin(boxes.centres(there), size) > boxes.diameters(there) + MAP_ERROR * max(size)
                self.identities.observe(born[new], self.scenes[other].miss_weight(there) * clear)
