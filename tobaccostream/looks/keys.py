"""Probe a video's key frames, on several cores. Each is needed, as only it can show a glance aside and back."""

from collections.abc import Generator, Iterable
from contextlib import closing

from tobaccostream.looks.following import Probe
from tobaccostream.records import Span
from tobaccostream.support import limits, threads

Keyed = tuple[Span, Probe | None]  # a span with its key frame, whose step is from the key frame before


def keyed(spans: Iterable[Span]) -> Generator[Keyed, None, None]:
    previous: Probe | None = None
    with closing(threads.mapped(_probed, spans, limits.DECODERS)) as probed:
        for span, probe in probed:
            previous = probe and probe.after(previous)
            yield span, previous


def _probed(span: Span) -> Keyed:
    return span, Probe.of(key) if (key := span.key) else None
