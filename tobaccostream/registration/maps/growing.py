"""Spread a start over two maps. They are cut into windows, each of which is registered as two looks are."""

from collections import Counter, deque

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import affine, boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections, Look, Shot
from tobaccostream.registration import refine
from tobaccostream.registration.guess import Method, Start
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.maps.settings import GROW
from tobaccostream.registration.maps.stand import Stand

NONE = -1
RIM = 2  # steps about a window, in which its plants' partners may lie
SIDE_PX = round((GROW.window + 2 * RIM) * GROW.step_px)
BOX_PX = 0.7 * GROW.step_px  # every plant gets this width, so that the gate goes by the step and not by growth
BESIDE = (1, -1, 1j, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)


class Growth:
    """Where the earlier places land on the later map, as far as the match has spread from the pairs `seed`.

    It spreads only towards places that are wanted.
    """

    def __init__(
        self, earlier: Stand, later_plants: Stand, seed: tuple[np.ndarray, np.ndarray], is_wanted: np.ndarray
    ) -> None:
        self._is_wanted = is_wanted
        self.earlier, self._ours, self._theirs = earlier, earlier.xy, later_plants.xy
        self.landed = np.full(len(earlier), np.nan, complex)
        self.turn = np.ones(len(earlier), complex)  # of a short step there, on its way to the later map
        self.partner = np.full(len(earlier), NONE)
        self.partner[seed[0]] = seed[1]
        self.centre = earlier.where[seed[0]].mean()
        self._error = np.full(len(earlier), GROW.sure)
        self._step = float(np.median(abs(earlier.step[seed[0]])))
        self._visits = Counter[complex]()
        self._register(0)

    def spread(self) -> None:
        waiting = deque(BESIDE)
        while waiting:
            window = waiting.popleft()
            if self._visits[window] < GROW.visits and self._register(window):
                waiting += [window + way for way in BESIDE if window + way not in waiting]

    def _register(self, window: complex) -> bool:
        """Return whether the window reached any place that no other had."""
        middle, zoom = self.centre + window * GROW.stride * GROW.window * self._step, GROW.step_px / self._step
        offset, half = self.earlier.where - middle, GROW.window / 2 * self._step
        own = np.flatnonzero((abs(offset.real) < half) & (abs(offset.imag) < half))
        known, is_new = own[self.partner[own] != NONE], np.isnan(self.landed[own]) & self._is_wanted[own]
        if len(known) < GROW.least_known or not is_new.any():
            return False
        self._visits[window] += 1

        # Both windows are drawn at one size and heading, by the pairs that are known.
        corner = SIDE_PX / 2 - zoom * np.array([middle.real, middle.imag])
        to_first = geometry.similarity(zoom, 0, corner)
        ours, source = geometry.project(to_first, self._ours[own]), geometry.project(to_first, self._ours[known])
        partners = self._theirs[self.partner[known]]
        to_second = (affine.fit if refine.is_broad(source) else geometry.fit_similarity)(partners, source)
        theirs = geometry.project(to_second, self._theirs)
        offered = np.flatnonzero(geometry.margin(theirs, (SIDE_PX, SIDE_PX)) > 0)
        is_plant = self.earlier.is_plant[own]
        start = Start(Method.KNOWN, np.eye(3), source, theirs[self.partner[known]])
        landed, error = refine.grown(_as_look(ours[is_plant]), _as_look(theirs[offered]), start)(ours)

        # Each place keeps the word of the window that is surest of it.
        is_surer = error / GROW.step_px < self._error[own]
        surer, back = own[is_surer], np.linalg.inv(to_second)
        self._error[surer], self.partner[surer] = error[is_surer] / GROW.step_px, NONE
        self.landed[surer] = geometry.project(back, landed[is_surer]) @ [1, 1j]
        self.turn[surer] = zoom * complex(back[0, 0] + back[1, 1], back[1, 0] - back[0, 1]) / 2
        plants = np.flatnonzero(is_surer & is_plant)
        gate = GROW.gate * zoom * abs(self.earlier.step[own[plants]])
        found, partner = neighbours.assign(landed[plants], Neighbours(theirs[offered]), gate)
        self.partner[own[plants[found]]] = offered[partner]
        return bool((is_surer & is_new).any())


def _as_look(points: np.ndarray) -> Landmarks:
    found = Detections(boxes.from_centres(points, np.full(2, BOX_PX)), np.ones(len(points)))
    return Landmarks(0, Look(Shot("", 0, 0, (SIDE_PX, SIDE_PX)), found))
