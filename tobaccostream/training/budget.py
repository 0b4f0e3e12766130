"""How long a training lasts."""

import math
from dataclasses import dataclass

from tobaccostream.errors import InputError


@dataclass(frozen=True)
class Budget:
    """Training ends at `steps` if given, which repeats exactly, and otherwise after `minutes`."""

    steps: int | None
    minutes: float

    def __post_init__(self) -> None:
        if not 0 < self.minutes < math.inf or (self.steps is not None and self.steps < 1):
            raise InputError("The budget must be above zero.")

    def spent(self, steps: int, seconds: float) -> float:
        return steps / self.steps if self.steps else seconds / 60 / self.minutes
