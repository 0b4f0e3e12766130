"""The map from one look to another: a plane's transform, bent smoothly for hills and the lens."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Size

KNOTS = 7  # along the picture's long side; more follows sharper bumps and needs more plants
BEND = 0.012  # expected departure from a plane, as a share of the picture's long side
BUMP = 0.6  # the height at which neighbouring bumps sum to about that departure


@dataclass(frozen=True)
class Warp:
    plane: np.ndarray
    size: Size  # of the source
    weights: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, plane: np.ndarray, size: Size, source: np.ndarray, target: np.ndarray, noise: np.ndarray) -> "Warp":
        """Fit the bend to matches of known noise, by Bayesian regression, so that it knows where it is guessing."""
        basis = _basis(source, size) / noise[:, None]
        covariance = np.linalg.inv(basis.T @ basis + np.eye(basis.shape[1]))
        miss = (target - geometry.project(plane, source)) / noise[:, None]
        return cls(plane, size, covariance @ (basis.T @ miss), covariance)

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where the points land, and the standard error of each."""
        basis = _basis(points, self.size)
        error = np.sqrt(np.maximum(((self.covariance @ basis.T) * basis.T).sum(0), 0))
        return geometry.project(self.plane, points) + basis @ self.weights, error


def _basis(points: np.ndarray, size: Size) -> np.ndarray:
    """Return, for each point, a bump about each knot, then a tilt and a shift."""
    pitch = max(size) / (KNOTS - 1)
    # Worked out with the points along the last axis, where NumPy's loops are long.
    across, down = (
        np.exp(-0.5 * ((points[:, axis] - _knots(side, pitch)[:, None]) / pitch) ** 2) for axis, side in enumerate(size)
    )
    bend = BEND * max(size)
    bumps = (BUMP * bend * across[:, None] * down).reshape(len(across) * len(down), len(points))
    return np.vstack([bumps, BEND * points.T - bend / 2, np.full(len(points), bend)]).T


@cache
def _knots(side: int, pitch: float) -> np.ndarray:
    return np.linspace(0, side, round(side / pitch) + 1)
