"""Give a feed back the time that its sender left out."""

from dataclasses import dataclass, replace

from tobaccostream.looks.following import Probe, pace
from tobaccostream.records import Outage
from tobaccostream.sources.feed.clock import Clock, Stall
from tobaccostream.sources.feed.settings import SETTINGS

JUMP = 0.4  # share of new ground between two probes: four times what following the camera leaves


@dataclass(frozen=True)
class Skip:
    stall: Stall
    before_s: float  # the probes on either side, by the sender's stamps
    after_s: float


class Skips:
    """A sender that numbers its frames hides those that it drops: its stamps run on through a stall without a hole.

    So do those of one that was only held up. The picture tells them apart, as it jumps where frames were dropped.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._found: list[Skip] = []
        self._previous: Probe | None = None

    def __call__(self, probe: Probe) -> Probe:
        """Return the probe with the time of the flight."""
        before, self._previous = self._previous, probe
        for stall in self._clock.stalls[:]:
            # A picture may be shown a little later than its packet is stamped.
            near = before and stall.before_s < probe.time_s and before.time_s < stall.after_s + SETTINGS.gap_s
            if before and near and not self.during(stall) and _jumped(before, probe):
                self._found.append(Skip(stall, before.time_s, probe.time_s))
        shot = replace(probe.frame.shot, time_s=self.flight_s(probe.time_s))
        return replace(probe, frame=replace(probe.frame, shot=shot))

    def flight_s(self, stamp_s: float) -> float:
        return stamp_s + sum(each.stall.hidden_s for each in self._found if stamp_s > each.before_s)

    def retimed(self, outage: Outage) -> Outage:
        return replace(outage, start_s=self.flight_s(outage.start_s), end_s=self.flight_s(outage.end_s))

    def span(self, stall: Stall) -> tuple[float, float]:
        """Return the stamps on either side of a stall."""
        sides = self.during(stall) or stall
        return sides.before_s, sides.after_s

    def during(self, stall: Stall) -> Skip | None:
        return next((each for each in self._found if each.stall is stall), None)


def _jumped(before: Probe, probe: Probe) -> bool:
    return pace(before, probe) * (probe.time_s - before.time_s) > JUMP
