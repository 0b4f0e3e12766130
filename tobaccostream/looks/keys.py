"""Probe a video's key frames, on several cores. Of a slow and steady flight, every other one is enough."""

import math
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from tobaccostream.geometry import coverage
from tobaccostream.looks import leaping
from tobaccostream.looks.following import Probe, stride
from tobaccostream.looks.settings import CHOOSE, FOLLOW
from tobaccostream.records import Span
from tobaccostream.support import limits

Keyed = tuple[Span, Probe | None]  # a span with its key frame, whose step is from the key frame before


@dataclass
class _Ahead:
    span: Span
    is_spare: bool  # it may be left out
    probe: Future[Probe | None] | None = None

    def started(self, pool: ThreadPoolExecutor) -> Future[Probe | None]:
        self.probe = self.probe or pool.submit(lambda: Probe.of(key) if (key := self.span.key) else None)
        return self.probe


def keyed(spans: Iterable[Span]) -> Generator[Keyed, None, None]:
    """Yield the spans with their probes. The pictures alone decide which are left out, whatever was decoded ahead."""
    coming = (_Ahead(span, number % 2 == 1 and span.is_ordinary) for number, span in enumerate(spans))
    ahead: list[_Ahead] = []
    held: Span | None = None  # the span of `start`: one that is left out becomes part of it
    before: Probe | None = None
    start: Probe | None = None
    is_slow = False
    with ThreadPoolExecutor(limits.DECODERS, "tobaccostream-worker") as pool:
        while ahead := ahead + list(islice(coming, 2 * limits.DECODERS + 1 - len(ahead))):
            # Keep the decoders at the key frames that are likely to be needed.
            likely = [each for each in ahead if not (is_slow and each.is_spare)]
            for each in likely[: limits.DECODERS + 1]:
                each.started(pool)

            # Try the key frame after the next, and else take the next.
            current, end, spans_passed = ahead.pop(0), None, 1
            if is_slow and current.is_spare and ahead and before and start:
                end = _steady_leap(before, start, ahead[0].started(pool).result())
            if end and held:
                # Should frames be needed after all, the walk starts from the key frame that was left out.
                held = replace(held, walk=current.span.walk, walk_alone=current.span.walk_alone)
                current, spans_passed = ahead.pop(0), 2
            elif end := current.started(pool).result():
                end = end.after(start)

            if held:
                yield held, start
            is_slow = 2 * _travel(start, end) / spans_passed <= CHOOSE.longest_stride
            held, before, start = current.span, start, end
    if held:
        yield held, start


def _travel(start: Probe | None, end: Probe | None) -> float:
    return stride(start, end.step, end) if start and end and end.step is not None else math.inf


def _steady_leap(before: Probe, start: Probe, end: Probe | None) -> Probe | None:
    """Return `end` with its step from `start`, if the camera kept its course and pace all the way."""
    end = end and leaping.leap(before, start, end, None, 1 - CHOOSE.longest_stride)
    if not end or start.step is None or end.step is None or before.time_s >= start.time_s:
        return None
    known = {before.time_s: start.step, start.time_s: np.eye(3)}
    expected = coverage.views_between(known, np.array([end.time_s]), start.frame.shot.size)[0]
    return end if stride(end, end.step @ expected, end) <= FOLLOW.steady_travel else None
