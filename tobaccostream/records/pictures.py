"""A picture, and how it was taken. Pixels count from the upright picture's top left corner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

Size = tuple[int, int]  # width, height
NAN = float("nan")
USUAL_FOCAL_MM = 24  # full-frame equivalent, on nearly every DJI camera
SENSOR_WIDTH_MM = 34.6  # the 4:3 sensor that such equivalents refer to


@dataclass(frozen=True)
class Fix:
    """What the drone recorded at one moment. NaN is unknown."""

    lat: float = NAN
    lon: float = NAN
    height_m: float = NAN  # above take-off, not above the crop
    yaw_deg: float = NAN
    pitch_deg: float = NAN  # -90 looks straight down
    focal_mm: float = NAN


@dataclass(frozen=True)
class Shot:
    """Which picture, and how it was taken."""

    source: str
    index: int
    time_s: float
    size: Size
    fix: Fix = Fix()
    window: tuple[float, ...] = (0, 0, 1, 1)  # the part between any black bars, in shares of the picture

    @property
    def window_px(self) -> np.ndarray:
        """The left, top, right and bottom of what the camera took."""
        return np.tile(self.size, 2) * self.window

    @property
    def focal_px(self) -> float:
        stated = self.fix.focal_mm  # under 12 it is the lens's true length, which says nothing without the sensor's
        left, top, right, bottom = self.window
        long_side = max((right - left) * self.size[0], (bottom - top) * self.size[1])
        return (stated if stated >= 12 else USUAL_FOCAL_MM) / SENSOR_WIDTH_MM * long_side


@dataclass(frozen=True)
class Frame:
    shot: Shot
    render: Callable[[Size], np.ndarray]  # BGR at the size asked for; most frames are never asked
    arrived: float | None = None  # on a live feed, by the monotonic clock


@dataclass(frozen=True)
class Span:
    """A run of video from one key frame to the next. Nothing is decoded until it is asked for."""

    decode_key: Callable[[], Frame | None]  # once, from any thread
    walk: Callable[[], Iterator[Frame]]  # on all cores; one span at a time, in order, as it may carry on from the last
    walk_alone: Callable[[], Iterator[Frame]]  # from its key frame, on one core, in any thread

    @property
    def key(self) -> Frame | None:
        """The first frame, if it decodes alone."""
        return self.decode_key()
