"""Judge from a few probes whether the frames between two of them need decoding."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import coverage
from tobaccostream.looks.following import Probe, stride
from tobaccostream.looks.settings import FOLLOW

GUESSED_VIEWS = 4  # between two probes


def leap(before: Probe | None, start: Probe, end: Probe, after: Probe | None, least_overlap: float) -> Probe | None:
    """Return `end` with its step from `start`, if it can follow with no frame between."""
    if not 0 < end.time_s - start.time_s <= FOLLOW.longest_jump_s:
        return None
    end = end.after(start)
    return end if can_leap(before, start, end, after, least_overlap) else None


def can_leap(before: Probe | None, start: Probe, end: Probe, after: Probe | None, least_overlap: float) -> bool:
    """Whether the frames between `start` and `end` show no ground of their own. Each step is from the probe before."""
    if end.step is None or not 0 < end.time_s - start.time_s <= FOLLOW.longest_jump_s:
        return False
    size = start.frame.shot.size
    if stride(start, end.step, end) > 1 - least_overlap:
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
