"""Notice when a feed's picture stands still at either end."""

from collections import deque

import numpy as np

from tobaccostream.looks.following import Probe, pace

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
            self._last.append(pace(self._previous, probe))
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
