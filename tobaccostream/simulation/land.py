"""What makes ground more than a smooth sheet: terraces, a taller crop beside a short one, and trees."""

from dataclasses import dataclass

import numpy as np


def _along(xy: np.ndarray, heading_deg: float) -> np.ndarray:
    """Return how far places lie in a compass direction."""
    heading = np.radians(heading_deg)
    return xy[..., 0] * np.sin(heading) + xy[..., 1] * np.cos(heading)


@dataclass(frozen=True)
class Terraces:
    """Level treads with a bank between each two. The ground is at zero on the tread that holds `level_at`."""

    riser_m: float = 1.3
    tread_m: float = 6  # from one bank to the next
    bank_m: float = 1  # seen from above
    uphill_deg: float = 90
    bend_m: float = 0
    level_at: tuple[float, float] = (22, 22)

    @property
    def steepest(self) -> float:
        return 1.5 * abs(self.riser_m) / self.bank_m * np.hypot(1, self.bend_m / 8)

    def _treads(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each place's tread, and how many metres it is past the foot of that tread's upper bank."""
        offset = xy - self.level_at
        uphill = _along(offset, self.uphill_deg) + self.bend_m * np.sin(_along(offset, self.uphill_deg + 90) / 8)
        tread, into = np.divmod(uphill + self.tread_m / 2, self.tread_m)
        return tread, into - (self.tread_m - self.bank_m)

    def elevation(self, xy: np.ndarray) -> np.ndarray:
        tread, past_foot = self._treads(xy)
        climbed = (past_foot / self.bank_m).clip(0, 1)
        return self.riser_m * (tread + climbed**2 * (3 - 2 * climbed))

    def on_bank(self, xy: np.ndarray) -> np.ndarray:
        return self._treads(xy)[1] > 0


@dataclass(frozen=True)
class TallCrop:
    """An older planting, which fills the land beyond a straight edge."""

    height_m: float = 1.2
    edge_at: tuple[float, float] = (22, 22)
    towards_deg: float = 90

    def holds(self, xy: np.ndarray) -> np.ndarray:
        return _along(xy - self.edge_at, self.towards_deg) > 0


@dataclass(frozen=True)
class Tree:
    """A flat, round crown. It hides other plants in each look, as the camera passes."""

    east: float
    north: float
    radius_m: float = 1.8
    height_m: float = 4

    @property
    def xy(self) -> np.ndarray:
        return np.array([self.east, self.north])

    def covers(self, xy: np.ndarray) -> np.ndarray:
        return np.linalg.norm(xy - self.xy, axis=-1) < self.radius_m
