"""Notice a picture that froze. When the drone's radio link fails, its app may go on streaming the last frame."""

import cv2

from tobaccostream.looks.following import Probe
from tobaccostream.records import Outage
from tobaccostream.sources.feed.settings import SETTINGS

SAME_LEVELS = 2  # mean difference: above what encoding one picture twice gives, and below a drift of one pixel


class Freezes:
    """A still picture may be a hover. It was a freeze if the next one shows other ground."""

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
