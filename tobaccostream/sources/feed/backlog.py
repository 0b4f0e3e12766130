"""The packets that wait to be decoded."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import av

from tobaccostream.sources.feed.settings import SETTINGS

TICK = Fraction(1, 90_000)  # MPEG's unit of time
SHED = "The computer fell too far behind"


@dataclass(frozen=True, slots=True)
class Piece:
    """A packet of a feed, on the flight's clock."""

    data: bytes
    codec: str
    header: bytes  # what a decoder needs to start here
    is_key: bool
    time_s: float
    shown_s: float  # later than `time_s` where pictures are sent out of order
    due: float  # when it would have arrived had nothing held it up, by the monotonic clock
    cause: str | None = None  # of a break just before it
    follows: bool = True  # the packets that it builds on came before it

    def packet(self, start_s: float = 0) -> av.Packet:
        packet = av.Packet(len(self.data))
        packet.update(self.data)
        packet.time_base, packet.is_keyframe = TICK, self.is_key
        packet.dts, packet.pts = (round((each - start_s) / TICK) for each in (self.time_s, self.shown_s))
        return packet


class Backlog:
    """Putting never waits. When memory runs short it sheds one long run of packets, as each run costs a key frame."""

    def __init__(self) -> None:
        self._pieces: deque[Piece] = deque()
        self._changed = threading.Condition()
        self._bytes, self._closed, self.shedding = 0, False, False

    def put(self, piece: Piece) -> None:
        with self._changed:
            if self._bytes > SETTINGS.backlog_bytes / (2 if self.shedding else 1):
                self.shedding = True
                return
            self._pieces.append(replace(piece, cause=SHED, follows=False) if self.shedding else piece)
            self._bytes, self.shedding = self._bytes + len(piece.data), False
            self._changed.notify()

    @property
    def oldest(self) -> Piece | None:
        with self._changed:
            return self._pieces[0] if self._pieces else None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def __iter__(self) -> Iterator[Piece]:
        """Yield every piece, until it is closed and empty."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pieces or self._closed)
                if not self._pieces:
                    return
                piece = self._pieces.popleft()
                self._bytes -= len(piece.data)
            yield piece
