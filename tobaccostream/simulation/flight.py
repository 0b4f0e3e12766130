"""A camera flown over terrain: where it is at each frame, and which ground each pixel shows."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import SENSOR_WIDTH_MM, USUAL_FOCAL_MM, Fix, Size

HOME = (25.3, 102.9)
METRES_PER_DEGREE = np.array([110_777, 100_704])  # north and east, at HOME
TURN_DEG_PER_S = 50


@dataclass(frozen=True)
class Waypoint:
    east: float
    north: float
    height: float
    yaw_deg: float = 0
    tilt_deg: float = 0
    haze: float = 0
    wait_s: float = 0


def legs(
    start: tuple[float, float], count: int, apart: float, length: float, height: float, **options: float
) -> list[Waypoint]:
    """Return a lawnmower route. Options: `heading_deg`, `tilt_deg`, and `turning` to face along each leg."""
    heading, route = options.get("heading_deg", 0), []
    for leg in range(count):
        for along in (0, length) if leg % 2 == 0 else (length, 0):
            place = complex(*start) + (leg * apart + 1j * along) * np.exp(-1j * np.radians(heading))
            yaw = heading + 180 * (leg % 2) * options.get("turning", 0)
            route.append(Waypoint(place.real, place.imag, height, yaw, options.get("tilt_deg", 0)))
    return route


@dataclass(frozen=True)
class Flight:
    route: list[Waypoint]
    speed: float
    size: Size = (1280, 720)
    rate: float = 30
    slope_deg: float = 0  # rising to the east
    bumps_m: float = 0
    canopy_m: float = 0.2
    barrel: float = 0.01
    take_off_m: float = 0
    gps_shift_m: tuple[float, float] = (0, 0)
    seed: int = 0

    @cached_property
    def states(self) -> np.ndarray:
        """A row a frame: east, north, height, yaw, tilt, haze, and the GPS error east and north."""
        times = [0.0]
        marks: list[np.ndarray] = []
        for point in self.route:
            mark = np.array([point.east, point.north, point.height, point.yaw_deg, point.tilt_deg, point.haze, 0, 0])
            if marks:
                change = mark - marks[-1]
                times.append(
                    times[-1] + max(np.linalg.norm(change[:3]) / self.speed, *abs(change[3:5]) / TURN_DEG_PER_S)
                )
            times.append(times[-1] + point.wait_s + 1e-6)
            marks += [mark, mark]
        clock = np.arange(0, max(times[-1], 1 / self.rate), 1 / self.rate)
        states = np.stack([np.interp(clock, times, column) for column in np.transpose(marks)], 1)
        states = cv2.GaussianBlur(states, (1, 0), 0, sigmaY=0.25 * self.rate, borderType=cv2.BORDER_REPLICATE)
        rng = np.random.default_rng(self.seed)
        period = rng.uniform(0.5, 1.5, (3, 8)) * (5, 5, 7, 4, 2, 1, 40, 40)
        waves = np.sin(2 * np.pi * (clock[:, None, None] / period + rng.random((3, 8)))).sum(1)
        return states + waves * (0.07, 0.07, 0.07, 0.6, 0.25, 0, 0.5, 0.5)

    def __len__(self) -> int:
        return len(self.states)

    @property
    def focal_px(self) -> float:
        return USUAL_FOCAL_MM / SENSOR_WIDTH_MM * max(self.size)

    def elevation(self, xy: np.ndarray) -> np.ndarray:
        east, north = xy[..., 0], xy[..., 1]
        return east * np.tan(np.radians(self.slope_deg)) + self.bumps_m * np.cos(east / 4.3 + np.sin(north / 5.9) * 1.5)

    def _axes(self, frame: int) -> np.ndarray:
        """Return the camera's right, down and ahead as rows."""
        yaw, tilt = np.radians(self.states[frame, 3:5])
        right, forward = np.array([np.cos(yaw), -np.sin(yaw), 0]), np.array([np.sin(yaw), np.cos(yaw), 0])
        ahead = forward * np.sin(tilt) - (0, 0, np.cos(tilt))
        return np.array([right, np.cross(ahead, right), ahead])

    def to_ground(self, frame: int, pixels: np.ndarray, above_m: float) -> np.ndarray:
        """Return east and north of what the pixels show, `above_m` over the soil. The sky is NaN."""
        bent = (pixels - np.divide(self.size, 2)) / self.focal_px
        straight = bent * (1 + self.barrel * (bent**2).sum(-1, keepdims=True))
        ray, eye = np.insert(straight, 2, 1, -1) @ self._axes(frame), self.states[frame, :3]
        sink = ray[..., :1] * np.tan(np.radians(self.slope_deg)) - ray[..., 2:]
        sink, point = np.where(sink > 0.02, sink, np.nan), np.broadcast_to(eye, ray.shape)
        for _ in range(5 if self.bumps_m else 1):
            point = point + ray * (point[..., 2] - self.elevation(point) - above_m)[..., None] / sink
        return point[..., :2]

    def to_picture(self, frame: int, xy: np.ndarray, above_m: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixels of places, and how many pixels a metre is there."""
        seen = (np.c_[xy, self.elevation(xy) + above_m] - self.states[frame, :3]) @ self._axes(frame).T
        depth = np.maximum(seen[:, 2:], 1e-3)
        bent = straight = (seen[:, :2] / depth).clip(-2, 2)
        for _ in range(6):
            bent = straight / (1 + self.barrel * (bent**2).sum(1, keepdims=True))
        return bent * self.focal_px + np.divide(self.size, 2), self.focal_px / depth[:, 0]

    def whole_in_view(self, frame: int, xy: np.ndarray, diameters: np.ndarray) -> np.ndarray:
        pixels, px_per_m = self.to_picture(frame, xy, self.canopy_m)
        return geometry.margin(pixels, self.size) > diameters / 2 * px_per_m

    def fix(self, frame: int) -> Fix:
        east, north, height, yaw, tilt, _, *error = self.states[frame]
        lat, lon = HOME + (np.array([east, north]) + error + self.gps_shift_m)[::-1] / METRES_PER_DEGREE
        return Fix(lat, lon, height - self.take_off_m, (yaw + 180) % 360 - 180, tilt - 90, USUAL_FOCAL_MM)
