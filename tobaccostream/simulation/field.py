"""A field whose every plant is known. World axes are east, north and up, in metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tobaccostream.simulation import drawing


@dataclass(frozen=True)
class Planting:
    size_m: tuple[float, float]
    plants: np.ndarray
    diameters: np.ndarray
    gaps: np.ndarray

    def only(self, where: Callable[[np.ndarray], np.ndarray]) -> "Planting":
        """Return the places that pass a test, such as `Flight.plantable`."""
        kept = where(self.plants)
        return Planting(self.size_m, self.plants[kept], self.diameters[kept], self.gaps[where(self.gaps)])


def plant(
    size_m: tuple[float, float],
    seed: int,
    row_m: float = 1.1,
    step_m: float = 0.55,
    heading_deg: float = 8,
    bend_m: float = 0,
    missing: float = 0.05,
    irregularity: float = 1,
    diameter_m: float = 0.32,
) -> Planting:
    """Lay out rows. An `irregularity` of 0 is a machine's: exact steps and equal plants."""
    rng = np.random.default_rng(seed)
    half = np.hypot(*size_m) / 2 + bend_m
    rows, steps = np.arange(-half, half, row_m)[:, None], np.arange(-half, half, step_m)
    along = steps + rng.uniform(0, step_m, rows.shape) * irregularity
    places = (rows + bend_m * np.cos(along / 8) + 1j * along).ravel() * np.exp(-1j * np.radians(heading_deg))
    xy = np.c_[places.real, places.imag] + np.divide(size_m, 2) + rng.normal(0, 0.03 * irregularity, (len(places), 2))
    xy = xy[(abs(xy - np.divide(size_m, 2)) < np.divide(size_m, 2) - 0.7).all(1)]
    alive = rng.random(len(xy)) >= missing
    diameters = diameter_m * np.exp(rng.normal(0, 0.14 * irregularity, alive.sum()))
    return Planting(size_m, xy[alive], diameters, xy[~alive])


@dataclass(frozen=True)
class Field:
    """A planting, drawn as two layers whose first row is the north edge."""

    planting: Planting
    soil: np.ndarray
    leaves: np.ndarray
    px_per_m: float


def draw(
    planting: Planting,
    px_per_m: float,
    seed: int,
    shadow_m: tuple[float, float] = (0.06, 0.04),
    sprites: list[np.ndarray] | None = None,
    weed_m: float = 0.4,
    soil_kind: int = 0,
) -> Field:
    """Draw a planting. The same seed with another shadow is the same field at another hour."""
    rng = np.random.default_rng(seed)
    width, height = (round(side * px_per_m) for side in planting.size_m)
    fill = 1.0 if sprites else 1.15  # a drawn rosette does not reach its sprite's edge
    sprites = sprites or [drawing.rosette(rng, drawing.GREENS[0] * 0.9, int(rng.integers(7, 12))) for _ in range(24)]
    soil = drawing.soil(rng, (width, height), drawing.SOILS[soil_kind], 0.45 * px_per_m)
    weeds = [drawing.weed(rng, drawing.GREENS[1]) for _ in range(12)]
    for place in rng.uniform(0, (width, height), (int(np.prod(planting.size_m)), 2)):
        weed = drawing.posed(weeds[rng.integers(12)], px_per_m * rng.uniform(0.1, weed_m), rng.uniform(0, 360))
        drawing.paste(soil, weed, place)
    leaves = np.zeros((height, width, 4), np.uint8)
    for place, diameter in zip(planting.plants * (px_per_m, -px_per_m) + (0, height), planting.diameters):
        sprite = drawing.posed(sprites[rng.integers(len(sprites))], diameter * px_per_m * fill, rng.uniform(0, 360))
        drawing.paste(soil, sprite, place + np.multiply(shadow_m, px_per_m), shadow=0.5)
        drawing.paste(leaves, sprite, place)
    return Field(planting, soil, leaves, px_per_m)
