"""Go through a video from key frame to key frame where they cover the ground, and frame by frame where not."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from tobaccostream.looks import leaping
from tobaccostream.looks.following import Closely, Follower, Pause, Probe, sparingly
from tobaccostream.looks.keys import Keyed
from tobaccostream.looks.settings import FOLLOW
from tobaccostream.records import Frame, Span
from tobaccostream.support import limits, threads

PROBED_AHEAD = 5  # of a span, by a worker: most walks need fewer, and each probe holds its picture


@dataclass(frozen=True)
class _Leg:
    """A span, with its key frame as `start`, and the key frames about it."""

    span: Span
    before: Probe | None
    start: Probe | None
    end: Probe | None
    after: Probe | None
    is_last: bool


def through(spans: Iterable[Keyed]) -> Generator[Probe, None, None]:
    """Yield probes, each with its step from the one before. Short legs are walked side by side."""
    follower, coming = Follower(), iter(spans)
    first = next(coming, None)
    if first and first[1]:  # at once, so that the search for its scale runs beside the decoding of the next
        yield follower.accept(first[1])
    with closing(threads.mapped(_begun, _legs(first, coming), limits.DECODERS)) as legs:
        for leg, probes in legs:
            if probes is None:
                pause = Closely() if _is_short(leg.before, leg.start) and leg.is_last else sparingly
                yield from _walked(leg, follower, leg.span.walk(), pause)
            else:
                yield from map(follower.accept, probes)


def _legs(first: Keyed | None, ahead: Iterator[Keyed]) -> Iterator[_Leg]:
    window = [None, first, next(ahead, None)]
    while current := window[1]:
        window.append(next(ahead, None))
        before, start, end, after = (each and each[1] for each in window)
        yield _Leg(current[0], before, start, end, after, is_last=window[2] is None)
        del window[0]


def _begun(leg: _Leg) -> tuple[_Leg, Iterable[Probe] | None]:
    """Return the leg's probes after its start, if they depend on no other leg's."""
    if not (leg.start and leg.end and _is_short(leg.start, leg.end)):
        return leg, None
    if leaping.can_leap(leg.before, leg.start, leg.end, leg.after, FOLLOW.least_overlap):
        return leg, [leg.end]
    probes = _walked(leg, Follower(leg.before, leg.start), leg.span.walk_alone(), Closely())
    return leg, chain(list(islice(probes, PROBED_AHEAD)), probes)


def _is_short(start: Probe | None, end: Probe | None) -> bool:
    return bool(start and end and 0 < end.time_s - start.time_s <= FOLLOW.longest_jump_s)


def _walked(leg: _Leg, follower: Follower, frames: Iterator[Frame], pause: Pause) -> Iterator[Probe]:
    """Yield the probes after the leg's start, up to and with its end."""
    previous = leg.start
    for probe in follower.along(frames, pause, to_the_end=leg.is_last):
        yield probe
        # Frames decode only forwards, so the walk ends as soon as the next key frame can follow.
        if leap := leg.end and leaping.leap(previous, probe, leg.end, leg.after, FOLLOW.walked_overlap):
            yield follower.accept(leap)
            return
        previous = probe
    if leg.end:
        yield follower.accept(leg.end.after(follower.last))
