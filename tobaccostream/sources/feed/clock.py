"""The time of the flight, kept through breaks from a sender's stamps and the times of arrival."""

from collections import deque
from dataclasses import dataclass
from statistics import median_low

from tobaccostream.sources.feed.settings import SETTINGS

FRAME_S = 1 / 30  # until the stamps say otherwise
AHEAD_S = 30  # no picture arrives before it is taken: a stamp that jumps this far past its arrival is wrong
RECENT_PACKETS = 1800  # a minute: longer than a burst after a stall, and too short for two clocks to drift apart
STEPS_IN_A_GAP = 3  # a feed with very few frames a second is not one break after another


@dataclass
class Stall:
    """A silence on a link. If it is never made up for, the sender's stamps may be hiding lost pictures."""

    before_s: float
    after_s: float
    lasted_s: float
    lag_before_s: float
    made_up: bool = False

    @property
    def hidden_s(self) -> float:
        """How much of it the stamps do not show."""
        return self.lasted_s - (self.after_s - self.before_s)


class Clock:
    """`time_s` is the newest packet's, from 0 at the first. Arrivals are by the monotonic clock."""

    def __init__(self) -> None:
        self.time_s, self.arrived = 0.0, 0.0
        self.stalls: list[Stall] = []
        self._stamp_s: float | None = None
        self._highest_stamp_s = -float("inf")
        self._steps: deque[float] = deque(maxlen=15)
        self._lags: deque[float] = deque(maxlen=RECENT_PACKETS)  # arrival less time; the least was not held up

    @property
    def due(self) -> float:
        """When the newest packet would have arrived, had nothing held it up."""
        return self.time_s + min(self._lags, default=0)

    @property
    def gap_s(self) -> float:
        """The shortest hole between two pictures that is a break."""
        return max(SETTINGS.gap_s, STEPS_IN_A_GAP * self._frame_s)

    @property
    def ended_in_stall(self) -> bool:
        return bool(self.stalls) and self.stalls[-1].after_s == self.time_s

    @property
    def _frame_s(self) -> float:
        return median_low(self._steps or [FRAME_S])

    def begin(self, stamp_s: float | None, arrived: float) -> None:
        """Take a link's first packet. Its stamps start anew, so only its arrival says how long the break was."""
        if self._lags:
            self.time_s += max(arrived - self.due, self._frame_s)
        self._highest_stamp_s = -float("inf")
        self._keep(stamp_s, arrived)

    def advance(self, stamp_s: float | None, arrived: float) -> float:
        """Take a link's next packet, and return the time since the one before."""
        silence_s = arrived - self.arrived
        step_s = self._stated_step(stamp_s, arrived - self.due + AHEAD_S)
        if step_s is None:
            step_s = silence_s if silence_s > SETTINGS.silent_s else self._frame_s
        if silence_s - step_s > SETTINGS.silent_s:
            self.stalls.append(Stall(self.time_s, self.time_s + step_s, silence_s, min(self._lags)))
        self.time_s += step_s
        self._keep(stamp_s, arrived)
        for stall in self.stalls:
            stall.made_up |= self._lags[-1] < stall.lag_before_s + SETTINGS.silent_s / 2
        return step_s

    def _stated_step(self, stamp_s: float | None, longest_s: float) -> float | None:
        """Return the step that the stamps give, unless it cannot be true."""
        if stamp_s is None or self._stamp_s is None or not 0 < stamp_s - self._stamp_s < longest_s:
            return None
        step_s = stamp_s - self._stamp_s
        if step_s > self.gap_s > abs(stamp_s - self._highest_stamp_s):
            return None  # the stamps had run backwards, and are right again
        self._steps.append(step_s)
        return step_s

    def _keep(self, stamp_s: float | None, arrived: float) -> None:
        self._stamp_s, self.arrived = stamp_s, arrived
        if stamp_s is not None:
            self._highest_stamp_s = max(self._highest_stamp_s, stamp_s)
        self._lags.append(arrived - self.time_s)
