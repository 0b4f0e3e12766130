"""A camera flown over terrain: where it is at each frame, and which ground each pixel shows."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import SENSOR_WIDTH_MM, USUAL_FOCAL_MM, Fix, Size
from tobaccostream.simulation.land import TallCrop, Terraces, Tree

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
    terraces: Terraces | None = None
    tall_crop: TallCrop | None = None
    trees: tuple[Tree, ...] = ()
    zoom: float = 1  # digital, so the telemetry does not show it
    readout_s: float = 0  # of a rolling shutter, from the top row to the bottom one
    gps_wander_s: float = 40  # the period of the GPS error's swings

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
        period = rng.uniform(0.5, 1.5, (3, 8)) * (5, 5, 7, 4, 2, 1, self.gps_wander_s, self.gps_wander_s)
        waves = np.sin(2 * np.pi * (clock[:, None, None] / period + rng.random((3, 8)))).sum(1)
        return states + waves * (0.07, 0.07, 0.07, 0.6, 0.25, 0, 0.5, 0.5)

    def __len__(self) -> int:
        return len(self.states)

    @property
    def focal_px(self) -> float:
        return USUAL_FOCAL_MM / SENSOR_WIDTH_MM * max(self.size) * self.zoom

    def elevation(self, xy: np.ndarray) -> np.ndarray:
        east, north = xy[..., 0], xy[..., 1]
        bumps = self.bumps_m * np.cos(east / 4.3 + np.sin(north / 5.9) * 1.5) if self.bumps_m else 0
        steps = self.terraces.elevation(xy) if self.terraces else 0
        return east * np.tan(np.radians(self.slope_deg)) + bumps + steps

    def crop_height(self, xy: np.ndarray) -> np.ndarray:
        if self.tall_crop:
            return np.where(self.tall_crop.holds(xy), self.tall_crop.height_m, self.canopy_m)
        return np.full(len(xy), self.canopy_m)

    def plantable(self, xy: np.ndarray) -> np.ndarray:
        """Return which places are neither on a bank nor under a tree."""
        taken = self.terraces.on_bank(xy) if self.terraces else np.zeros(len(xy), bool)
        return ~np.any([taken, *(tree.covers(xy) for tree in self.trees)], 0)

    def axes(self, frame: int) -> np.ndarray:
        """Return the camera's right, down and ahead as rows."""
        yaw, tilt = np.radians(self.states[frame, 3:5])
        right, forward = np.array([np.cos(yaw), -np.sin(yaw), 0]), np.array([np.sin(yaw), np.cos(yaw), 0])
        ahead = forward * np.sin(tilt) - (0, 0, np.cos(tilt))
        return np.array([right, np.cross(ahead, right), ahead])

    def to_ground(self, frame: int, pixels: np.ndarray, above_m: float) -> np.ndarray:
        """Return east and north of what the pixels show, `above_m` over the soil. The sky is NaN."""
        xy = self._to_ground_at_once(frame, pixels, above_m)
        if self.readout_s:
            other, late = self._lateness(frame, pixels)
            xy = xy + (self._to_ground_at_once(other, pixels, above_m) - xy) * late
        return xy

    def to_picture(self, frame: int, xy: np.ndarray, above_m: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixels of places, and how many pixels a metre is there."""
        points = np.c_[xy, self.elevation(xy) + above_m]
        pixels, px_per_m = self._to_picture_at_once(frame, points)
        if self.readout_s:
            other, late = self._lateness(frame, pixels.clip(0, self.size))
            pixels = pixels + (self._to_picture_at_once(other, points)[0] - pixels) * late
        return pixels, px_per_m

    def _lateness(self, frame: int, pixels: np.ndarray) -> tuple[int, np.ndarray]:
        """Return a neighbouring frame, and how far towards it the camera has moved when each pixel is read."""
        other = frame + 1 if frame + 1 < len(self) else max(frame - 1, 0)
        return other, (pixels[..., 1:] / self.size[1] - 0.5) * self.readout_s * self.rate * (other - frame)

    def _to_ground_at_once(self, frame: int, pixels: np.ndarray, above_m: float) -> np.ndarray:
        bent = (pixels - np.divide(self.size, 2)) / self.focal_px
        straight = bent * (1 + self.barrel * (bent**2).sum(-1, keepdims=True))
        ray, eye = np.insert(straight, 2, 1, -1) @ self.axes(frame), self.states[frame, :3]
        sink = ray[..., :1] * np.tan(np.radians(self.slope_deg)) - ray[..., 2:]
        sink, point = np.where(sink > 0.02, sink, np.nan), np.broadcast_to(eye, ray.shape)
        if self.terraces:  # shorter steps, which cannot jump a bank
            sink = sink + self.terraces.steepest * np.linalg.norm(ray[..., :2], axis=-1, keepdims=True)
        for _ in range(100 if self.terraces else 5 if self.bumps_m else 1):
            clearance = point[..., 2] - self.elevation(point[..., :2]) - above_m
            point = point + ray * clearance[..., None] / sink
            if self.terraces and not (abs(clearance) > 0.002).any():
                break
        return point[..., :2]

    def _to_picture_at_once(self, frame: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = (points - self.states[frame, :3]) @ self.axes(frame).T
        depth = np.maximum(seen[:, 2:], 1e-3)
        straight = (seen[:, :2] / depth).clip(-2, 2)
        radius_squared, shrink = (straight**2).sum(1, keepdims=True), 1.0
        for _ in range(6):
            shrink = 1 / (1 + self.barrel * radius_squared * shrink**2)
        return straight * shrink * self.focal_px + np.divide(self.size, 2), self.focal_px / depth[:, 0]

    def hidden(self, frame: int, xy: np.ndarray, above_m: np.ndarray) -> np.ndarray:
        """Return which places have a tree's crown or a bank between them and the camera."""
        hidden = np.zeros(len(xy), bool)
        if not (self.trees or self.terraces):
            return hidden
        eye, level = self.states[frame, :3], self.elevation(xy) + above_m
        lean = (eye[:2] - xy) / (eye[2] - level)[:, None]  # the line of sight's run for each metre that it rises
        for tree in self.trees:
            rise = self.elevation(tree.xy) + tree.height_m - level
            hidden |= (rise > 0) & (level + rise < eye[2]) & tree.covers(xy + lean * rise[:, None])
        if self.terraces:
            for rise in abs(self.terraces.riser_m) * np.array([0.3, 0.6, 0.9]):
                hidden |= self.elevation(xy + lean * rise) > level + rise
        return hidden

    def whole_in_view(self, frame: int, xy: np.ndarray, diameters: np.ndarray) -> np.ndarray:
        heights = self.crop_height(xy)
        pixels, px_per_m = self.to_picture(frame, xy, heights)
        whole = geometry.margin(pixels, self.size) > diameters / 2 * px_per_m
        whole[whole] = ~self.hidden(frame, xy[whole], heights[whole])
        return whole

    def fix(self, frame: int) -> Fix:
        east, north, height, yaw, tilt, _, *error = self.states[frame]
        lat, lon = HOME + (np.array([east, north]) + error + self.gps_shift_m)[::-1] / METRES_PER_DEGREE
        return Fix(lat, lon, height - self.take_off_m, (yaw + 180) % 360 - 180, tilt - 90, USUAL_FOCAL_MM)
