"""How drones are flown: a gimbal keeps the horizon level and its tilt steady, and pilots fly level.

Pictures alone leave a map free to lean, and to curl with the lens. These habits settle both.
"""

from collections.abc import Sequence

import numpy as np

from tobaccostream.geometry.stations import ROLL, SLOPE, TILT, Stations
from tobaccostream.mapping.settings import FIT
from tobaccostream.records import Shot

NUDGE = 1e-6  # for derivatives by differences
LENIENCE = (np.inf, np.inf, 8, 4, 2, 1)  # a robust loss would leave a hillside level, so the first rounds have none
LARGEST_LEAN = 0.4  # radians, in one round


class Habits:
    """What is expected of each camera, and of its move from the look before."""

    def __init__(self, shots: Sequence[Shot], stretch: np.ndarray, start: Stations) -> None:
        own = np.arange(len(shots))
        before = np.maximum(own - 1, 0)
        self.stretch, self.ends = stretch, np.c_[np.where(stretch[before] == stretch, before, own), own]
        self.tilt = np.radians([shot.fix.pitch_deg + 90 for shot in shots])
        self.recorded = abs(self.tilt - start.rows[:, TILT]) < FIT.foreign_tilt
        heights = np.array([shot.fix.height_m for shot in shots])
        self.level = ~(abs(heights - heights[before]) > FIT.recorded_climb_m)

    def errors(self, before: Stations, own: Stations) -> np.ndarray:
        """Return each look's breaches of the habits, in standard errors."""
        move = (own.rows[:, :3] - before.rows[:, :3]) / own.height
        tilt = own.rows[:, TILT]
        return np.column_stack([
            own.rows[:, SLOPE] / FIT.slope,
            own.rows[:, ROLL] / FIT.roll,
            np.where(self.recorded, tilt - self.tilt, 0) / FIT.recorded_tilt,
            np.where(self.recorded, 0, tilt - before.rows[:, TILT]) / FIT.tilt_change,
            self.level * move[:, 2] / (FIT.level[0] + FIT.level[1] * np.hypot(move[:, 0], move[:, 1])),
        ])  # fmt: skip

    def upright(self, stations: Stations) -> Stations:
        """Lean each stretch as a whole until it best keeps the habits."""

        def errors(leant: Stations) -> np.ndarray:
            return self.errors(leant[self.ends[:, 0]], leant)

        for lenience in LENIENCE:
            now = errors(stations)
            slopes = np.stack([errors(stations.leant(nudge[None])) - now for nudge in np.eye(2) * NUDGE], 1) / NUDGE
            weighted = slopes / (1 + (now[:, None] / (FIT.breach * lenience)) ** 2)
            curvature, gradient = np.zeros((len(now), 2, 2)) + NUDGE * np.eye(2), np.zeros((len(now), 2, 1))
            np.add.at(curvature, self.stretch, weighted @ slopes.transpose(0, 2, 1))
            np.add.at(gradient, self.stretch, weighted @ now[..., None])
            lean = -np.linalg.solve(curvature, gradient)[self.stretch, :, 0]
            stations = stations.leant(lean.clip(-LARGEST_LEAN, LARGEST_LEAN))
        return stations
