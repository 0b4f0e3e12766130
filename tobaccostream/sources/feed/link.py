"""One connection of a feed."""

from dataclasses import dataclass
from typing import Any, Protocol

from tobaccostream.sources.feed.rtmp import Publisher

# FFmpeg holds packets back while it studies a stream. A decoder finds out all that is needed by itself.
QUICK_START = {"analyzeduration": "200000", "probesize": "65536", "fpsprobesize": "0"}


@dataclass(eq=False)
class Link:
    container: Any  # with a video stream
    publisher: Publisher | None = None  # of a push
    # When a server last had no feed, by the monotonic clock: minus infinity if it had one at the first call.
    absent_at: float | None = None
    packets: int = 0
    ended: bool = False


class Sink(Protocol):
    """What a source of links hands them to."""

    @property
    def wants_link(self) -> bool: ...

    def receive(self, link: Link) -> None: ...

    def fail(self, error: Exception) -> None: ...
