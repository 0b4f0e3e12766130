"""A live feed, as probes."""

import threading
import time
from collections.abc import Iterator

import numpy as np

from tobaccostream.looks.following import Follower, Probe
from tobaccostream.options import Options
from tobaccostream.records import Frame, Outage
from tobaccostream.sources import addresses
from tobaccostream.sources.live import Feed

LIVE_PAUSE_S = 0.2  # a look is known to be one only at the next probe, so this is most of its delay


class Live:
    """A live feed. Stopping it is its normal end."""

    progress: float | None = None
    has_position = few_pictures = False

    def __init__(self, text: str, options: Options, stop: threading.Event) -> None:
        self.address = addresses.Address(text)
        self.feed, self._stop, self._duration = Feed(self.address, options.listen, stop), stop, options.duration
        self.names, self.label = [self.address.shown], f"live-{time.strftime('%Y%m%d-%H%M%S')}"

    @property
    def complete(self) -> bool:
        return self._stop.is_set()

    @property
    def frames(self) -> int:
        return self.feed.received

    @property
    def newest(self) -> Frame | None:
        return self.feed.newest

    @property
    def link(self) -> str | None:
        refused = self.feed.gate and self.feed.gate.refused and not self.feed.received
        return "a sender was refused: its stream key is wrong" if refused else self.feed.state

    def warnings(self) -> list[str]:
        notes = ["A live feed carries no telemetry, so the plants have no latitude or longitude."]
        if self.feed.breaks:
            notes.append(f"Breaks in the link: {self.feed.breaks}. Ground flown only during one is not counted.")
        return notes + list(dict.fromkeys(each.error for each in self.feed.recorders if each.error))

    def doubts(self) -> list[str]:
        """Return what is known, before any picture is searched, to make the count unreliable."""
        return []

    def outages(self) -> list[Outage]:
        return []

    def telemetry(self) -> dict[str, np.ndarray]:
        return {}

    def probes(self, cuda: bool) -> Iterator[Probe]:
        """A feed is small and must not lag, so it is decoded on the CPU whatever the device."""
        timer = threading.Timer(self._duration or 0, self._stop.set)
        timer.daemon = True
        if self._duration:
            timer.start()
        try:
            yield from Follower(LIVE_PAUSE_S).along(self.feed.frames())
        finally:
            timer.cancel()

    def close(self) -> None:
        self.feed.close()
