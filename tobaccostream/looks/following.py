"""Follow the camera through a video, decoding as little of it as will do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import coverage
from tobaccostream.looks import features
from tobaccostream.looks.settings import FOLLOW
from tobaccostream.records import Frame, Span, Texture

GUESSED_VIEWS = 4  # between two probes


@dataclass(frozen=True)
class Probe:
    """A frame whose texture has been read. `step` carries the previous probe's pixels to this one's."""

    frame: Frame
    glance: np.ndarray
    texture: Texture
    step: np.ndarray | None = None
    still: bool = False  # a photo, which is always a look

    @classmethod
    def of(cls, frame: Frame, still: bool = False) -> "Probe":
        small = features.glance(frame)
        return cls(frame, small, features.read(small, frame.shot.size), still=still)

    @property
    def time_s(self) -> float:
        return self.frame.shot.time_s

    def after(self, previous: "Probe | None") -> "Probe":
        size = self.frame.shot.size
        return replace(self, step=features.motion_between(previous.texture, self.texture, size) if previous else None)


def keyed(spans: Iterable[Span]) -> Iterator[tuple[Span, Probe | None]]:
    """Yield each span with its key frame probed against the one before."""
    previous = None
    for span in spans:
        previous = Probe.of(span.key).after(previous) if span.key else None
        yield span, previous


class Follower:
    """Turns spans into probes: from key frame to key frame where they cover the ground, frame by frame where not."""

    def __init__(self, longest_pause_s: float = FOLLOW.longest_pause_s) -> None:
        self.longest_pause_s = longest_pause_s
        self.last: Probe | None = None
        self.pause_s = FOLLOW.lost_pause_s

    def through(self, spans: Iterable[tuple[Span, Probe | None]]) -> Iterator[Probe]:
        ahead = iter(spans)
        window = [None, next(ahead, None), next(ahead, None)]
        leap: Probe | None = None  # the next key frame, with its step from the last probe
        while current := window[1]:
            window.append(next(ahead, None))
            before, start, end, after = (each and each[1] for each in window)
            if start:
                yield self._accept(leap, start)
            leap = end if start and end and _can_leap(before, start, end, after, FOLLOW.least_overlap) else None
            previous = start
            for probe in () if leap else self.along(current[0].walk(), to_the_end=window[2] is None):
                yield probe
                # Frames decode only forwards, so the walk ends as soon as the next key frame can follow.
                if leap := end and _leap(previous, probe, end, after):
                    break
                previous = probe
            del window[0]

    def along(self, frames: Iterable[Frame], to_the_end: bool = True) -> Iterator[Probe]:
        """Probe some of the frames, more often when the picture moves fast."""
        passed = None
        for frame in frames:
            waited_s = frame.shot.time_s - self.last.time_s if self.last else np.inf
            if 0 <= waited_s < self.pause_s - 1e-3:
                passed = frame if waited_s else None
                continue
            probe = Probe.of(frame)
            if passed and self.last and len(self.last.texture) and not len(probe.texture):
                yield self._accept(None, Probe.of(passed))  # the picture may have been lost only now
            passed = None
            yield self._accept(None, probe)
        if passed and to_the_end:
            yield self._accept(None, Probe.of(passed))

    def _accept(self, stepped: Probe | None, probe: Probe) -> Probe:
        probe = stepped or probe.after(self.last)
        self.pause_s = FOLLOW.lost_pause_s
        if self.last and probe.step is not None:
            travel = coverage.unseen(probe.frame.shot.size, [(np.linalg.inv(probe.step), self.last.frame.shot.size)])
            wanted_s = FOLLOW.probe_travel * (probe.time_s - self.last.time_s) / max(travel, 1e-3)
            self.pause_s = min(wanted_s, self.longest_pause_s)
        self.last = probe
        return probe


def _leap(before: Probe | None, start: Probe, end: Probe, after: Probe | None) -> Probe | None:
    """Return `end` with its step from `start`, if it can follow with no frame between."""
    if not 0 < end.time_s - start.time_s <= FOLLOW.longest_jump_s:
        return None
    end = end.after(start)
    return end if _can_leap(before, start, end, after, FOLLOW.walked_overlap) else None


def _can_leap(before: Probe | None, start: Probe, end: Probe, after: Probe | None, least_overlap: float) -> bool:
    """Whether the frames between `start` and `end` show no ground of their own. Each step is from the probe before."""
    if end.step is None or not 0 < end.time_s - start.time_s <= FOLLOW.longest_jump_s:
        return False
    size = start.frame.shot.size
    if coverage.unseen(size, [(end.step, size)]) > 1 - least_overlap:
        return False
    if end.time_s - start.time_s <= FOLLOW.passing_s:
        return True

    # Guess the camera's path from the views about the leap.
    known = {start.time_s: np.eye(3), end.time_s: np.linalg.inv(end.step)}  # each to the start's pixels
    if before and start.step is not None:
        known[before.time_s] = start.step
    if after and after.step is not None:
        known[after.time_s] = np.linalg.inv(after.step @ end.step)
    if any((view[2] @ np.c_[geometry.corners(size), np.ones(4)].T <= 0).any() for view in known.values()):
        known = {time_s: known[time_s] for time_s in (start.time_s, end.time_s)}
    times = np.linspace(start.time_s, end.time_s - FOLLOW.passing_s, GUESSED_VIEWS + 2)[1:-1]
    views, later_views = (coverage.views_between(known, each, size) for each in (times, times + FOLLOW.passing_s))

    def unseen(view: np.ndarray, others: list[np.ndarray]) -> float:
        return coverage.unseen(size, [(np.linalg.inv(other) @ view, size) for other in others])

    # Ground that stays in view is in both of two views, so the later one takes it off what is unseen.
    seen = list(known.values())
    return all(
        (missed := unseen(view, seen)) < FOLLOW.worth_decoding
        or missed - unseen(view, [*seen, later]) < FOLLOW.worth_decoding
        for view, later in zip(views, later_views)
    )
