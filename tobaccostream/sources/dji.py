"""What DJI's positions, angles and zoom mean, whichever kind of file they come from."""

import math

from tobaccostream.records import NAN
from tobaccostream.records.pictures import USUAL_FOCAL_MM

NADIR_WITHIN_DEG = 5  # this near to straight down, a roll turns the picture just as a yaw does


def yaw_and_pitch(yaw: float, pitch: float, roll: float, drone_yaw: float = NAN) -> tuple[float, float]:
    """Return where the camera points, as the yaw and pitch of a camera without roll. NaN is unknown."""
    if yaw == pitch == roll == 0 or (math.isnan(yaw) and math.isnan(pitch)):
        return drone_yaw, NAN  # the gimbal was not recorded, and it faces the way the drone does
    if abs(roll) > 90:  # the same attitude, written as if the camera had swung on past the vertical
        yaw, pitch, roll = _wrapped(yaw + 180), _wrapped(-180 - pitch), _wrapped(roll + 180)
    if abs(pitch + 90) < NADIR_WITHIN_DEG and abs(roll) > 0:
        yaw = _wrapped(yaw + roll)
    return yaw, pitch


def zoomed(focal_mm: float, zoom: float) -> float:
    """Return the focal length that gives the view of this lens under a digital zoom."""
    if not 1 < zoom < math.inf:
        return focal_mm
    return (focal_mm if focal_mm >= 12 else USUAL_FOCAL_MM) * zoom  # under 12 it is no full-frame equivalent


def on_earth(lat: float, lon: float) -> tuple[float, float]:
    """Return the position, or NaN for the zeros and nonsense of a receiver without a fix."""
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon) else (NAN, NAN)


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
