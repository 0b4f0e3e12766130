"""Turn a feed's backlog into frames, and keep the spans that gave none."""

import math
from collections.abc import Iterator
from dataclasses import replace

import av

from tobaccostream.records import Fix, Frame, Outage
from tobaccostream.sources.feed.backlog import TICK, Piece
from tobaccostream.sources.feed.decoding import Decoder
from tobaccostream.sources.feed.receiver import Receiver
from tobaccostream.sources.pictures import as_frame
from tobaccostream.support import limits

UNDECODED = "The pictures could not be decoded"
NOT_YET = "The count still had no whole picture"
JOINED_LATE = "The count joined a feed that was already running"


class Playback:
    """`frames` decodes every packet, however far behind it is. The attributes may be read from any thread."""

    def __init__(self, receiver: Receiver, name: str) -> None:
        self.receiver, self.name = receiver, name
        self.packets = 0
        self.newest: Frame | None = None
        self.lost_start: Outage | None = None  # before the first whole picture
        self.breaks: list[Outage] = []  # those after which the picture came back
        self._piece: Piece | None = None
        self._cause: str | None = None  # of a break since the newest frame

    @property
    def is_blind(self) -> bool:
        """Whether packets come, and have for a while given no whole picture."""
        shown_s = self.newest.shot.time_s if self.newest else 0
        return self._piece is not None and self._piece.time_s - shown_s > self.receiver.clock.gap_s

    def open_break(self) -> Outage | None:
        """Return the break since the newest frame, if packets came after it that gave no picture."""
        if self.newest and self.is_blind:
            return Outage(self.name, self.newest.shot.time_s, math.inf, self._cause or UNDECODED)
        return None

    def frames(self) -> Iterator[Frame]:
        decoder = None
        for piece in self.receiver.backlog:
            if decoder and not piece.follows:
                yield from self._decoded(decoder, None)
            if not decoder or not piece.follows:
                decoder = Decoder(piece.codec, piece.header)
            self._piece, self._cause, self.packets = piece, self._cause or piece.cause, self.packets + 1
            yield from self._decoded(decoder, piece.packet())
        if decoder:
            yield from self._decoded(decoder, None)

    def _decoded(self, decoder: Decoder, packet: av.Packet | None) -> Iterator[Frame]:
        assert self._piece is not None
        for picture in decoder.decode(packet):
            limits.require_picture(self.name, picture.width, picture.height)
            time_s = self._piece.time_s if picture.pts is None else float(picture.pts * TICK)
            if self.newest:
                before_s = self.newest.shot.time_s
                time_s = max(time_s, before_s + float(TICK))
                if self._cause or time_s - before_s > self.receiver.clock.gap_s:
                    self.breaks.append(Outage(self.name, before_s, time_s, self._cause or UNDECODED))
            elif lost_s := self._lost_before(self._piece):
                cause = JOINED_LATE if math.isinf(lost_s) else NOT_YET
                self.lost_start = Outage(self.name, time_s - lost_s, time_s, cause)
            turns = round(picture.rotation / 90)
            frame = as_frame(picture, self.name, self.packets - 1, time_s, turns, Fix(), decoder.pixel_aspect)
            self.newest, self._cause = replace(frame, arrived=self._piece.due), None
            yield self.newest

    def _lost_before(self, first: Piece) -> float:
        """Return how long the feed may have run before its first whole picture, or 0 if that is no break."""
        absent_at = self.receiver.absent_at
        lost_s = first.time_s if absent_at is None else first.due - absent_at
        return lost_s if lost_s > self.receiver.clock.gap_s else 0
