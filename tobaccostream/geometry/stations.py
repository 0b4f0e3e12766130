"""Cameras in space. The axes are a map's: x east, y south, and z down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

PLACE, YAW, TILT, ROLL, SLOPE, LOG_HEIGHT = slice(0, 3), 3, 4, 5, slice(6, 8), 8
PARAMETERS = 9
GRAZING = 0.05  # rays flatter than this to the ground are taken as this flat, so that none runs off for ever
WIDEST_RAY = 2  # as a tangent; beyond it a lens's distortion means nothing


@dataclass(frozen=True)
class Stations:
    """Cameras with one lens, each over its own plane of ground.

    A row has the camera's place; its yaw, tilt from straight down, and roll; the plane's fall to the east and south;
    and the logarithm of the camera's height over it. Rays and points run [camera, ray, axis].
    """

    rows: np.ndarray
    barrel: float = 0
    readout_s: float = 0  # of the shutter, from the top row to the bottom one

    @classmethod
    def of(cls, place: np.ndarray, axes: np.ndarray, plane: np.ndarray) -> "Stations":
        """Make cameras from their places, and what the properties `axes` and `plane` give."""
        right, down, ahead = axes.transpose(1, 2, 0)
        angles = np.arctan2(-down[0], down[1]), np.arcsin(down[2].clip(-1, 1)), np.arctan2(-right[2], ahead[2])
        fall = np.maximum(plane[:, 2:], GRAZING * np.linalg.norm(plane, axis=1, keepdims=True))
        return cls(np.column_stack([place, *angles, -plane[:, :2] / fall, -np.log(fall)]))

    def leant(self, lean: np.ndarray) -> "Stations":
        """Return the cameras and their ground turned about the x axis and then the y axis, by two angles each."""
        turn = Stations(np.pad(lean, ((0, 0), (TILT, PARAMETERS - ROLL - 1)))).axes
        return Stations.of((self.place @ turn)[:, 0], self.axes @ turn, (self.plane.transpose(0, 2, 1) @ turn)[:, 0])

    def __getitem__(self, looks: np.ndarray | slice) -> "Stations":
        return Stations(self.rows[looks], self.barrel, self.readout_s)

    @property
    def optics(self) -> np.ndarray:
        """What all the cameras share."""
        return np.array([self.barrel, self.readout_s])

    @property
    def place(self) -> np.ndarray:
        return self.rows[:, None, PLACE]

    @property
    def height(self) -> np.ndarray:
        return np.exp(self.rows[:, LOG_HEIGHT, None])

    @cached_property
    def axes(self) -> np.ndarray:
        """Each camera's right, down and ahead, as rows."""
        angles = self.rows[:, YAW : ROLL + 1].T
        (cos_yaw, cos_tilt, cos_roll), (sin_yaw, sin_tilt, sin_roll) = np.cos(angles), np.sin(angles)
        right = np.array([cos_yaw, sin_yaw, np.zeros_like(cos_yaw)])
        down = np.array([-sin_yaw * cos_tilt, cos_yaw * cos_tilt, sin_tilt])
        ahead = np.array([sin_yaw * sin_tilt, -cos_yaw * sin_tilt, cos_tilt])
        rolled = [right * cos_roll - ahead * sin_roll, down, right * sin_roll + ahead * cos_roll]
        return np.array(rolled).transpose(2, 0, 1)

    @cached_property
    def plane(self) -> np.ndarray:
        """The vector whose product with the way from a camera to its ground is 1, as a column."""
        return (np.c_[-self.rows[:, SLOPE], np.ones(len(self.rows))] / self.height)[..., None]

    def straightened(self, bent: np.ndarray) -> np.ndarray:
        """Undo the lens, on picture points given as tangents from the axis."""
        return bent * (1 + self.barrel * (bent[..., :1] ** 2 + bent[..., 1:] ** 2))

    def to_ground(self, bent: np.ndarray) -> np.ndarray:
        """Return the way from each camera to the ground that it shows at those picture points."""
        rays = self.straightened(bent) @ self.axes[:, :2] + self.axes[:, 2:]
        return rays / np.maximum(rays @ self.plane, GRAZING / self.height[..., None])

    def sight(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the points' tangents from the axis, before the lens bends them, and their depths."""
        seen = (points - self.place) @ self.axes.transpose(0, 2, 1)
        depth = np.maximum(seen[..., 2:], GRAZING * self.height[..., None])
        return seen[..., :2] / depth, depth[..., 0]

    def slant_deg(self, points: np.ndarray) -> np.ndarray:
        """Return the angle between the ray to each point and the ground's normal."""
        rays = points - self.place
        lengths = np.linalg.norm(rays, axis=2) * np.linalg.norm(self.plane, axis=1)
        return np.degrees(np.arccos(((rays @ self.plane)[..., 0] / lengths).clip(-1, 1)))

    def bent(self, straight: np.ndarray) -> np.ndarray:
        bent = straight = straight.clip(-WIDEST_RAY, WIDEST_RAY)
        for _ in range(3):
            bent = straight / np.maximum(1 + self.barrel * (bent[..., :1] ** 2 + bent[..., 1:] ** 2), 0.5)
        return bent

    def to_map(self) -> np.ndarray:
        """Return each camera's transform from tangents to the level map, by its plane and with no lens."""
        lift = np.tile(np.eye(3), (len(self.rows), 1, 1))
        lift[:, 2] = self.plane[..., 0]
        lift[:, :2] += self.rows[:, :2, None] * lift[:, 2:]
        return lift @ self.axes.transpose(0, 2, 1)
