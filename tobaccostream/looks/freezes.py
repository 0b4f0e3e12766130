"""When a drone's radio link fails, its app goes on showing, recording and streaming the last frame."""

import math
from collections.abc import Iterable, Iterator

import cv2

from tobaccostream.looks.following import Probe, pace
from tobaccostream.records import Outage

CAUSE = "The picture froze"
SAME_LEVELS = 2  # mean difference: above what encoding one picture twice gives, and below a drift of one pixel
SAME_SHARE = 0.2  # and of the picture's own contrast, or all dim or washed-out pictures would be the same
SHORTEST_S = 0.5
FLYING_PACE = 0.12  # share of new ground a second; no drone goes from this to a dead stop between two probes
JUMP_PACE = 1.5  # and none sets off at this
MOVED_DEGREES = 2e-5  # about two metres


class Freezes:
    """A still picture may also be a hover. It was a freeze if the drone proves to have flown on meanwhile."""

    def __init__(self) -> None:
        self.found: list[Outage] = []
        self.unended: list[Outage] = []  # the picture stopped in full flight, and stayed so to the end

    def thawed(self, probes: Iterable[Probe]) -> Iterator[Probe]:
        """Yield an unbroken run of probes, without those that repeat the picture before."""
        before = first = last = None  # `first` and `last` are of the newest run of equal pictures
        for probe in probes:
            if first and len(first.texture) and _same(first, probe):
                last = probe
                continue
            if first and last and _lasted(first, last) and (_gps_moved(first, last) or pace(last, probe) > JUMP_PACE):
                self.found.append(Outage(probe.frame.shot.source, first.time_s, probe.time_s, CAUSE))
            before, first, last = first, probe, None
            yield probe
        if first and last and _lasted(first, last):
            has_gps = math.isfinite(first.frame.shot.fix.lat)
            if _gps_moved(first, last) if has_gps else before and pace(before, first) > FLYING_PACE:
                self.unended.append(Outage(first.frame.shot.source, first.time_s, last.time_s, CAUSE))


def _lasted(first: Probe, last: Probe) -> bool:
    return last.time_s - first.time_s > SHORTEST_S


def _gps_moved(first: Probe, last: Probe) -> bool:
    ours, theirs = first.frame.shot.fix, last.frame.shot.fix
    return math.hypot(ours.lat - theirs.lat, ours.lon - theirs.lon) > MOVED_DEGREES


def _same(first: Probe, second: Probe) -> bool:
    if first.glance.shape != second.glance.shape:
        return False
    difference = cv2.norm(first.glance, second.glance, cv2.NORM_L1) / first.glance.size
    return difference < SAME_LEVELS and difference < SAME_SHARE * cv2.meanStdDev(first.glance)[1].mean()
