"""What to tell the pilot, from the last few seconds of the count."""

from collections import deque

from tobaccostream.agronomy import conditions
from tobaccostream.geometry import coverage
from tobaccostream.records import Look

TOO_SMALL, TOO_FAST, MAP_LOST = "plants too small, fly lower", "too fast", "map lost"
SMALL_PX = conditions.TOO_SMALL_PX + 2  # warn before the count suffers
FASTEST = 1.3  # pictures of new ground a second


class Advisor:
    """Each piece of advice needs two of the last three looks, so that it neither flickers nor comes late."""

    def __init__(self) -> None:
        self._recent: deque[set[str]] = deque(maxlen=3)
        self._previous: Look | None = None

    def after(self, look: Look, plant_px: float, lost: bool) -> tuple[str, ...]:
        previous, self._previous = self._previous, look
        faults = {TOO_SMALL} if 0 < plant_px < SMALL_PX else set()
        if previous and look.step is not None:
            passed = coverage.unseen(previous.shot.size, [(look.step, look.shot.size)])
            if passed > FASTEST * (look.shot.time_s - previous.shot.time_s):
                faults.add(TOO_FAST)
        self._recent.append(faults)
        needed = min(len(self._recent), 2)
        steady = [each for each in (TOO_SMALL, TOO_FAST) if sum(each in past for past in self._recent) >= needed]
        return (*steady, *[MAP_LOST] * lost)
