"""A live feed, as probes, and what the user should know of its link."""

import math
import threading
import time
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.looks.following import Closely, Follower, Probe
from tobaccostream.looks.freezes import Freezes
from tobaccostream.options import Options
from tobaccostream.pipeline.skips import Skips
from tobaccostream.pipeline.stillness import Rests
from tobaccostream.records import Frame, Outage
from tobaccostream.sources import addresses, feed_recordings
from tobaccostream.sources.feed.backlog import SHED
from tobaccostream.sources.feed.gate import Gate
from tobaccostream.sources.feed.playback import JOINED_LATE, Playback
from tobaccostream.sources.feed.puller import Puller
from tobaccostream.sources.feed.receiver import Receiver, State

LIVE_PAUSE_S = 0.2  # a look is known to be one only at the next probe, so this is most of its delay
PATIENCE_S = 10  # before silence from the start is taken for a mistake

# What the pilot reads: the state, and after a colon what to do.
STATES = {
    State.WAITING: "waiting for the feed",
    State.FLOWING: "connected",
    State.SILENT: "no picture is arriving: hover until it is back, and if it stays away, restart streaming in the app",
    State.LOST: "link lost, reconnecting: hover, restart streaming in the app, and fly again what you flew since",
    State.CLOSED: "the server ended the feed: stop the count if the flight is over, or else hover until it is back",
    State.FINISHED: "the sender has finished: stop the count, or stream again to go on with it",
}
NOTHING_ARRIVES = (
    "nothing has arrived yet: check that the controller is on the same Wi-Fi, and that no firewall here blocks the port"
)
WRONG_KEY = "a sender was refused: its stream key is wrong. It sent “{}”, so correct the address in the drone's app"
NO_PICTURE = "connected, but no picture yet: open the camera view in the app"
NO_WHOLE_PICTURE = "waiting for a whole picture: hover until it comes"

VANISHED, SERVER_ENDED = "The link was lost", "The server sent nothing"


class Live:
    """A live feed. Stopping it is its normal end, and what has arrived by then is still counted."""

    progress: float | None = None
    has_position = few_pictures = False

    def __init__(self, text: str, options: Options, stop: threading.Event) -> None:
        self.address = addresses.Address(text)
        self.names, self.label = [self.address.shown], f"live-{time.strftime('%Y%m%d-%H%M%S')}"
        self.receiver = Receiver(Gate(self.address) if options.listen else Puller(self.address), stop)
        self._playback = Playback(self.receiver, self.address.shown)
        self._freezes, self._rests, self._skips = Freezes(), Rests(), Skips(self.receiver.clock)
        self._stop, self._duration, self._started = stop, options.duration, time.monotonic()
        self._cut_short_by: str | None = None

    @property
    def complete(self) -> bool:
        return self._stop.is_set() and not self.receiver.failure and not self._cut_short_by

    def cut_short(self, cause: str) -> None:
        """Say that the stop which follows is not the pilot's word that the flight is over."""
        if self.receiver.state is not State.FINISHED:
            self._cut_short_by = cause

    @property
    def frames(self) -> int:
        return self._playback.packets

    @property
    def newest(self) -> Frame | None:
        return self._playback.newest

    @property
    def behind_s(self) -> float:
        """How old the oldest picture is that still waits to be decoded."""
        oldest = self.receiver.backlog.oldest
        return time.monotonic() - oldest.due if oldest else 0

    @property
    def link(self) -> str:
        state, gate = self.receiver.state, self.receiver.source
        if isinstance(gate, Gate):
            if state is State.WAITING and gate.admitted:
                return NO_PICTURE
            if state is not State.FLOWING and gate.refused is not None:
                return WRONG_KEY.format(gate.refused)
            if state is State.WAITING and time.monotonic() - self._started > PATIENCE_S:
                return NOTHING_ARRIVES
        return NO_WHOLE_PICTURE if state is State.FLOWING and self._playback.is_blind else STATES[state]

    @property
    def recording(self) -> dict[str, Any]:
        """The file that is being recorded, the size of all so far, and why the recording stopped if it has."""
        recorders = self.receiver.recorders[:]
        if not recorders:
            return {"file": None, "bytes": 0, "error": None}
        size = sum(each.written for each in recorders)
        return {"file": recorders[-1].path.name, "bytes": size, "error": recorders[-1].error}

    def warnings(self) -> list[str]:
        notes = ["A live feed carries no telemetry, so the plants have no latitude or longitude."]
        if self._cut_short_by:
            notes.append(f"{self._cut_short_by} before the feed was. What was flown after that is not counted.")
        if self.receiver.absent_at == -math.inf:
            notes.append(f"{JOINED_LATE}. Ground flown only before that is not counted.")
        breaks = [(each.start_s, each.end_s - each.start_s, each.cause) for each in self._breaks()]
        for stall in self.receiver.clock.stalls[:]:
            breaks.append((self._skips.flight_s(self._skips.span(stall)[0]), stall.lasted_s, "Pictures were held up"))
        # A server ends a flawless flight's feed in the same way, so only the map can tell whether that was a break.
        if listed := [_described(*each) for each in sorted(breaks) if each[2] != SERVER_ENDED]:
            notes.append(f"Breaks in the link: {'; '.join(listed)}.")
        if names := [each.path.name for each in self.receiver.recorders if each.written]:
            files = names[0] if len(names) == 1 else f"{len(names)} files, from {names[0]} to {names[-1]}"
            notes.append(f"The feed is recorded in {files}, beside this result.")
        return notes + [each.error for each in self.receiver.recorders if each.error]

    def doubts(self) -> list[str]:
        """Return what is known, before any picture is searched, to make the count unreliable."""
        if self.frames and not self.newest:
            return ["The feed never gave a whole picture. Start the count before the stream, or restart streaming."]
        return []

    def outages(self) -> list[Outage]:
        """Return each span in which the drone may have flown on while no usable picture reached the count."""
        outages = [each for each in self._breaks() if not (each.cause == SERVER_ENDED and self._rests.at_end)]
        if self._playback.lost_start and not self._rests.at_start:
            outages.append(self._playback.lost_start)
        for stall in self.receiver.clock.stalls:
            if self._skips.during(stall) or not stall.made_up:
                cause = f"The feed stalled for {stall.lasted_s:.0f} s"
                outages.append(self._skips.retimed(Outage(self.address.shown, *self._skips.span(stall), cause)))
        return sorted(outages, key=lambda each: each.start_s)

    def _breaks(self) -> list[Outage]:
        """Return the holes between the frames, and the one after the last if the feed did not end properly."""
        breaks, newest = [*self._playback.breaks, *self._freezes.found], self._playback.newest
        endings = {State.SILENT: VANISHED, State.LOST: VANISHED, State.CLOSED: SERVER_ENDED}
        cause = SHED if self.receiver.backlog.shedding else endings.get(self.receiver.state)
        if last := self._playback.open_break():
            breaks.append(last)
        elif newest and cause:
            breaks.append(Outage(self.address.shown, newest.shot.time_s, math.inf, cause))
        return list(map(self._skips.retimed, breaks))

    def telemetry(self) -> dict[str, np.ndarray]:
        return {}

    def probes(self, cuda: bool) -> Iterator[Probe]:
        """A feed is small and must not lag, so it is decoded on the CPU whatever the device."""
        timer = threading.Timer(self._duration or 0, self._stop.set)
        timer.daemon = True
        if self._duration:
            timer.start()
        self.receiver.start()
        follower = Follower()
        try:
            # Each unbroken run is followed to its very last frame.
            for _, run in groupby(self._playback.frames(), key=lambda _: len(self._playback.breaks)):
                probes = follower.along(run, Closely(LIVE_PAUSE_S))
                yield from map(self._skips, self._freezes.thawed(map(self._rests, probes)))
        finally:
            timer.cancel()
            self.close()
        self._note_losses()
        source = self.receiver.source
        if self.receiver.failure:
            raise self.receiver.failure
        if not self.frames and isinstance(source, Puller) and source.problem:
            raise InputError(source.problem)

    def _note_losses(self) -> None:
        """Let the recording be marked as the count is, where the feed began late or broke off."""
        if recorders := self.receiver.recorders:
            for outage in self.outages():
                if outage == self._playback.lost_start:
                    feed_recordings.note_late_start(recorders[0].path, outage)
                elif outage.cause in (VANISHED, SERVER_ENDED):
                    feed_recordings.note_early_end(recorders[-1].path, outage)

    def close(self) -> None:
        self.receiver.close()


def _described(start_s: float, length_s: float, cause: str) -> str:
    minutes, seconds = divmod(round(start_s), 60)
    length = f"for {length_s:.1f} s" if math.isfinite(length_s) else "to the end"
    return f"{length} from {minutes}:{seconds:02} ({cause[0].lower()}{cause[1:]})"
