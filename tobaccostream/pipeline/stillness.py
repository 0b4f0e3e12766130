"""Notice when a feed's picture stands still: a hover at either end, or a freeze."""

import math
from collections import deque

import cv2
import numpy as np

from tobaccostream.geometry import coverage
from tobaccostream.looks.following import Probe
from tobaccostream.records import Outage
from tobaccostream.sources.feed.settings import SETTINGS

SAME_LEVELS = 2  # mean difference: above what encoding one picture twice gives, and below a drift of one pixel
RESTING_PACE = 0.05  # share of new ground a second: above a hover's sway, and a third of the slowest survey
RESTING_PROBES = 3  # over half a second


class Rests:
    """Whether the camera was at rest when the feed began and ended. Looks cannot say: a hover has none."""

    def __init__(self) -> None:
        self._previous: Probe | None = None
        self._first: list[float] = []
        self._last: deque[float] = deque(maxlen=RESTING_PROBES)

    def __call__(self, probe: Probe) -> Probe:
        if self._previous:
            self._last.append(_pace(self._previous, probe))
            if len(self._first) < RESTING_PROBES:
                self._first.append(self._last[-1])
        self._previous = probe
        return probe

    @property
    def at_start(self) -> bool:
        return bool(self._first) and float(np.median(self._first)) < RESTING_PACE

    @property
    def at_end(self) -> bool:
        return bool(self._last) and float(np.median(self._last)) < RESTING_PACE


def _pace(before: Probe, probe: Probe) -> float:
    if probe.step is None:
        return math.inf
    new_ground = coverage.unseen(probe.frame.shot.size, [(np.linalg.inv(probe.step), before.frame.shot.size)])
    return new_ground / (probe.time_s - before.time_s)


class Freezes:
    """When the drone's radio link fails, its app may go on streaming the last frame.

    A still picture may also be a hover. It was a freeze if the next one shows other ground.
    """

    def __init__(self) -> None:
        self.found: list[Outage] = []
        self._first: Probe | None = None  # of the newest run of equal pictures
        self._last_s = 0.0

    def __call__(self, probe: Probe) -> Probe:
        first = self._first
        if not first or not _same(first, probe):
            jumped = first and probe.step is None and len(first.texture) and len(probe.texture)
            if first and jumped and self._last_s - first.time_s > SETTINGS.gap_s:
                self.found.append(Outage(probe.frame.shot.source, first.time_s, probe.time_s, "The picture froze"))
            self._first = probe
        self._last_s = probe.time_s
        return probe

    def forget(self) -> None:
        """A jump across a break in the link is that break's."""
        self._first = None


def _same(first: Probe, second: Probe) -> bool:
    return first.glance.shape == second.glance.shape and cv2.absdiff(first.glance, second.glance).mean() < SAME_LEVELS
