"""Carry the camera over the map while the picture says nothing."""

from collections import deque

import numpy as np

from tobaccostream import geometry

MEMORY = 8  # looks; older ones no longer move the filter
ACCELERATION = np.array([0.15, 0.15, 0.3, 0.03])  # east and south in heights, heading, log height; per second squared
MEASUREMENT = 0.01


class CameraFilter:
    """A constant-velocity Kalman filter on the camera's place, heading and height.

    It is run only when asked to predict, because importing filterpy takes a second and most flights never lose
    the picture.
    """

    def __init__(self) -> None:
        self._seen: deque[tuple[float, np.ndarray]] = deque(maxlen=MEMORY)

    def update(self, time_s: float, pose: np.ndarray) -> None:
        self._seen.append((time_s, pose))

    def forget(self) -> None:
        self._seen.clear()

    def predict(self, time_s: float) -> np.ndarray | None:
        """Return the likely pose, or None without two timed poses to go on."""
        times = np.array([*(when for when, _ in self._seen), time_s])
        if len(times) < 3 or (np.diff(times) <= 0).any():
            return None
        from filterpy.common import Q_discrete_white_noise
        from filterpy.kalman import KalmanFilter

        poses = np.array([pose for _, pose in self._seen])
        factor = poses[:, 0, 0] + 1j * poses[:, 1, 0]
        unit = abs(factor[-1])
        measured = np.c_[poses[:, :2, 2] / unit, np.unwrap(np.angle(factor)), np.log(abs(factor))]
        kalman = KalmanFilter(dim_x=8, dim_z=4)
        kalman.x, kalman.H, kalman.R = np.r_[measured[0], np.zeros(4)], np.eye(4, 8), np.eye(4) * MEASUREMENT**2
        for elapsed, measurement in zip(np.diff(times), [*measured[1:], None]):
            noise = np.kron(Q_discrete_white_noise(2, elapsed), np.diag(ACCELERATION**2))
            kalman.predict(F=np.kron([[1, elapsed], [0, 1]], np.eye(4)), Q=noise)
            kalman.update(measurement)
        east, south, heading, height = kalman.x[:4]
        return geometry.similarity(
            unit * np.exp(np.clip(height - np.log(unit), -1, 1)), heading, (east * unit, south * unit)
        )
