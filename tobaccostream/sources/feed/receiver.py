"""Take packets from one link after another: stamp them, record them and queue them, without ever decoding."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import av

from tobaccostream.sources.feed.backlog import Backlog, Piece
from tobaccostream.sources.feed.clock import Clock
from tobaccostream.sources.feed.gate import Gate
from tobaccostream.sources.feed.link import Link
from tobaccostream.sources.feed.puller import Puller
from tobaccostream.sources.feed.recorder import Recorder
from tobaccostream.sources.feed.settings import SETTINGS
from tobaccostream.sources.feed.units import Units
from tobaccostream.support.threads import POLL_S, background

log = logging.getLogger(__name__)
DOWN, RESTARTED, DROPPED = "The link was down", "The stream was stopped", "Pictures were dropped on the way"


class State(Enum):
    WAITING = auto()
    FLOWING = auto()
    SILENT = auto()  # the link is open, and nothing comes
    LOST = auto()  # it broke, or the sender vanished
    CLOSED = auto()  # by a server, which does the same whether its own sender finished or vanished
    FINISHED = auto()  # the sender said goodbye


class Receiver:
    """Fills `backlog` from `start` until `stop` is set, and then closes it."""

    def __init__(self, source: Gate | Puller, stop: threading.Event) -> None:
        self.source, self.backlog, self.clock = source, Backlog(), Clock()
        self.record_in: Path | None = None
        self.recorders: list[Recorder] = []
        self.absent_at: float | None = None  # as the first link has it
        self.failure: Exception | None = None
        self._link: Link | None = None
        self._ending = State.LOST  # of that link, once it has ended
        self._final: State | None = None  # as it was when the receiver closed
        self._stop, self._lock = stop, threading.RLock()

    @property
    def state(self) -> State:
        if self._final or not self._link:
            return self._final or State.WAITING
        if self._link.ended:
            return self._ending
        return State.SILENT if time.monotonic() - self.clock.arrived > SETTINGS.silent_s else State.FLOWING

    @property
    def wants_link(self) -> bool:
        return self.state is not State.FLOWING

    def start(self) -> None:
        background("source", self.source.serve, self, on_error=self.fail)
        background("stop", self._close_on_stop, on_error=self.fail)

    def fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self.close()

    def close(self) -> None:
        with self._lock:
            self._final = self.state
            if self._link:
                self._end(self._link)
        self.source.close()
        self.backlog.close()

    def receive(self, link: Link) -> None:
        """Read a link to its end. It replaces the one before only when it has a picture and that one has none."""
        try:
            with link.container:
                for stream in link.container.streams.video[:1]:
                    self._read(link, stream)
        finally:
            self._end(link)

    def _read(self, link: Link, stream: Any) -> None:
        if not stream.codec_context:
            return
        units = Units(stream.codec_context.name, stream.codec_context.extradata or b"")
        for packet in _packets(link.container, stream):
            arrived = time.monotonic()
            if packet.has_sidedata("new_extradata"):
                units.announce(bytes(packet.get_sidedata("new_extradata")))
            if not (data := units.mended(bytes(packet), packet.is_keyframe)):
                continue
            patience_s = SETTINGS.handover_s if link.publisher else 0  # a server can be called again
            if not link.packets and not self._gives_way(arrived + patience_s):
                log.info("A second link was dropped, as the first is still sending.")
                return
            with self._lock:
                if link.ended or self._final:
                    return
                self._take(link, packet, data, units, arrived)

    def _take(self, link: Link, packet: Any, data: bytes, units: Units, arrived: float) -> None:
        stamp = packet.pts if packet.dts is None else packet.dts
        stamp_s = None if stamp is None else float(stamp * packet.time_base)
        reordered_s = 0 if packet.pts is None else float((packet.pts - stamp) * packet.time_base)
        if link is self._link:
            step_s = self.clock.advance(stamp_s, arrived)
            has_hole = step_s > self.clock.gap_s
            is_brief = step_s < SETTINGS.smear_s and not self.clock.ended_in_stall
            follows = not has_hole if units.follows is None else units.follows or is_brief
            cause = DROPPED if has_hole or not follows else None
        else:
            cause, follows = {State.WAITING: None, State.FINISHED: RESTARTED}.get(self.state, DOWN), False
            self._switch(link, packet.stream, stamp_s, arrived)
        time_s = self.clock.time_s
        shown_s = time_s + min(max(reordered_s, 0), SETTINGS.gap_s)
        piece = Piece(
            data, units.codec, units.header, packet.is_keyframe, time_s, shown_s, self.clock.due, cause, follows
        )
        if self.recorders:
            self.recorders[-1].write(piece)
        self.backlog.put(piece)
        link.packets += 1

    def _switch(self, link: Link, stream: Any, stamp_s: float | None, arrived: float) -> None:
        if self._link:
            self._end(self._link)
        else:
            self.absent_at = link.absent_at
        self.clock.begin(stamp_s, arrived)
        self._link = link
        log.info("A link began at %.1f s, with %s.", self.clock.time_s, stream.codec_context.name)
        if self.record_in:
            stem = self.record_in / f"recording-{len(self.recorders) + 1:03}"
            self.recorders.append(Recorder(stem, stream, self.clock.time_s))

    def _end(self, link: Link) -> None:
        with self._lock:
            if link is self._link and not link.ended:
                if link.publisher:
                    self._ending = State.FINISHED if link.publisher.said_goodbye else State.LOST
                    link.publisher.hang_up()
                elif self.clock.ended_in_stall:  # FFmpeg held the last packet back until the link had ended
                    self.clock.stalls.pop()
                    self._ending = State.LOST
                else:
                    kept_up = self.state is State.FLOWING and all(each.made_up for each in self.clock.stalls[-1:])
                    self._ending = State.CLOSED if kept_up else State.LOST
                if self.recorders:
                    self.recorders[-1].close()
            link.ended = True

    def _gives_way(self, deadline: float) -> bool:
        """Wait for the present link to hand in what it still holds."""
        while self.state in (State.FLOWING, State.SILENT) and self._is_sending():
            if time.monotonic() > deadline:
                return False
        return True

    def _is_sending(self) -> bool:
        """Watch for a moment. The age of the last packet would mislead after this process was paused."""
        before = self.clock.arrived
        time.sleep(SETTINGS.quiet_s)
        return self.clock.arrived != before

    def _close_on_stop(self) -> None:
        while not self._stop.wait(POLL_S):
            if self._final:
                return
        stopped = time.monotonic()
        while self._is_sending() and self.clock.due < stopped:
            pass  # what was filmed before the stop is still coming in
        self.close()


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    with suppress(av.FFmpegError, OSError):  # how a link ends
        yield from container.demux(stream)
