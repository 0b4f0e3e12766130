"""Follow the camera through a run of frames, probing as few of them as will do."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.geometry import coverage
from tobaccostream.looks import features
from tobaccostream.looks.settings import FOLLOW
from tobaccostream.records import Frame, Texture


@dataclass(frozen=True)
class Probe:
    """A frame whose texture has been read. `step` carries the previous probe's pixels to this one's."""

    frame: Frame
    glance: np.ndarray
    texture: Texture
    step: np.ndarray | None = None
    still: bool = False  # a photo, which is always a look
    ties: np.ndarray | None = None  # the keypoints that gave the step, unless it is the sum of several

    @classmethod
    def of(cls, frame: Frame, still: bool = False) -> "Probe":
        small = features.glance(frame)
        return cls(frame, small, features.read(small, frame.shot.size), still=still)

    @property
    def time_s(self) -> float:
        return self.frame.shot.time_s

    def after(self, previous: "Probe | None") -> "Probe":
        found = features.tied(previous.texture, self.texture, self.frame.shot.size) if previous else None
        step, ties = found or (None, None)
        return replace(self, step=step, ties=ties)


Pause = Callable[[Probe, Probe], float]  # the seconds to wait after two probes in a row


def pace(before: Probe, probe: Probe) -> float:
    """Return the share of new ground that came each second between two probes in a row."""
    if probe.step is None or probe.time_s <= before.time_s:
        return math.inf
    new_ground = coverage.unseen(probe.frame.shot.size, [(np.linalg.inv(probe.step), before.frame.shot.size)])
    return new_ground / (probe.time_s - before.time_s)


def stride(before: Probe, step: np.ndarray, probe: Probe) -> float:
    """Return the larger of the shares of ground that came and went. A tilted camera loses more than it gains."""
    size, earlier = probe.frame.shot.size, before.frame.shot.size
    return max(coverage.unseen(size, [(np.linalg.inv(step), earlier)]), coverage.unseen(earlier, [(step, size)]))


@dataclass(frozen=True)
class Closely:
    """Probe several times to a look, where a walk may end at any probe, or a look must not be late."""

    longest_pause_s: float = FOLLOW.longest_pause_s

    def __call__(self, before: Probe, probe: Probe) -> float:
        return min(FOLLOW.probe_travel / max(pace(before, probe), 1e-3), self.longest_pause_s)


def sparingly(before: Probe, probe: Probe) -> float:
    """Probe once to a look. Where that takes too long, cut it into equal pauses, so that looks are evenly spread."""
    assert probe.step is not None
    stride_s = FOLLOW.stride * (probe.time_s - before.time_s) / max(stride(before, probe.step, probe), 1e-3)
    return stride_s / math.ceil(stride_s / FOLLOW.longest_stride_s)


class Follower:
    """Turns frames into probes, more often when the picture moves fast."""

    def __init__(self, before: Probe | None = None, last: Probe | None = None) -> None:
        self._before, self.last = before, last

    def accept(self, probe: Probe) -> Probe:
        """Take a probe whose step is from the last one."""
        self._before, self.last = self.last, probe
        return probe

    def along(self, frames: Iterable[Frame], pause_after: Pause, to_the_end: bool = True) -> Iterator[Probe]:
        passed: list[Frame] = []  # since the last probe: the newest frame, and others a lost pause apart
        # A walk's first probe can wait: if that proves too long, the frames passed are probed after all.
        pause_s = self._pause_s(pause_after) or (FOLLOW.longest_pause_s if self._before else FOLLOW.lost_pause_s)
        for frame in frames:
            waited_s = frame.shot.time_s - self.last.time_s if self.last else np.inf
            if 0 <= waited_s < pause_s - 1e-3:
                passed = self._thinned([*passed, frame]) if waited_s else []
                continue
            yield from self._up_to(frame, passed)
            passed, pause_s = [], self._pause_s(pause_after) or FOLLOW.lost_pause_s
        if passed and to_the_end:
            yield from self._up_to(passed[-1], passed[:-1])

    def _pause_s(self, pause_after: Pause) -> float | None:
        """Return None while the camera's speed is not known."""
        before, last = self._before, self.last
        if before and last and last.step is not None and last.time_s > before.time_s:
            return pause_after(before, last)
        return None

    def _up_to(self, frame: Frame, passed: list[Frame]) -> Iterator[Probe]:
        last, probe = self.last, Probe.of(frame).after(self.last)
        if passed and last and len(last.texture) and _is_far(last, probe):
            # The picture was lost, was cut or raced somewhere among the frames passed, and they show ground.
            yield from (self.accept(Probe.of(each).after(self.last)) for each in passed)
            probe = probe.after(self.last)
        yield self.accept(probe)

    def _thinned(self, passed: list[Frame]) -> list[Frame]:
        assert self.last is not None
        times_s = [self.last.time_s, *(each.shot.time_s for each in passed)]
        if len(passed) > 1 and times_s[-2] - times_s[-3] < FOLLOW.lost_pause_s - 1e-3:
            del passed[-2]
        return passed


def _is_far(before: Probe, probe: Probe) -> bool:
    return probe.step is None or stride(before, probe.step, probe) > 1 - FOLLOW.walked_overlap
