"""A video's GPS track, and the readings that it gives of some looks."""

from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.mapping.earth import degrees
from tobaccostream.mapping.earth.settings import ERRORS
from tobaccostream.mapping.earth.stations import Stations, spread_over
from tobaccostream.records import Table

EAST, SOUTH = 1, 1j
METRES_PER_DEGREE = 111_200
COARSE_M = 3  # positions rounded more coarsely than this are read by the moments at which they change
HELD_S = 1.2  # a position repeated for less than this is an old one, and not a hover
FRESH_M = 1  # positions with more error than this lag or cut corners, so they are used only if there is no other
STALE_M = 8  # a position with more error than this is as good as none
MOST_CROSSINGS = 60  # more add time and little else
UNIFORM = 12**-0.5  # the standard deviation of what lies anywhere in a span of 1


@dataclass(frozen=True)
class Readings(Table):
    """Each says how far along one axis the GPS had the camera at one moment."""

    axis: np.ndarray  # EAST or SOUTH
    metres: np.ndarray
    error_m: np.ndarray  # from the rounding of the cues, and the time between them
    slack: np.ndarray  # the error of `under`, where that lies between two looks
    under: np.ndarray
    lean: np.ndarray  # how `under` moves with the camera's tilt, for a radian
    lag: np.ndarray  # how far it moves in the time by which the clock may be off
    time_s: np.ndarray  # of flight
    clock: np.ndarray


@dataclass(frozen=True)
class Track:
    """Positions in time, on the clock of the video that they belong to."""

    time_s: np.ndarray
    xy: np.ndarray  # metres east and south, as complex numbers
    cell_m: tuple[float, float]  # the steps to which they were rounded, east and south
    lag_s: float = ERRORS.lag_s
    speed: float = 1  # seconds of flight in one of the video

    @classmethod
    def of(cls, records: np.ndarray, origin: degrees.Origin | None) -> "Track | None":
        """Read records that start with time, latitude and longitude."""
        records = records[np.isfinite(records[:, :3]).all(1)]
        if origin is None or not len(records):
            return None
        time_s, lat_lon = records[:, 0], records[:, 1:3]
        rounded = (each for each in (3, 4, 5) if np.allclose(lat_lon, lat_lon.round(each), 0, 1e-9))
        north_m = METRES_PER_DEGREE * 10.0 ** -next(rounded, 6)
        kept = _fresh(time_s, lat_lon) if north_m < COARSE_M else slice(None)
        cell_m = north_m * np.cos(np.radians(origin[0])), north_m
        return cls(time_s[kept], degrees.offsets(origin, lat_lon[kept]), cell_m)

    @property
    def coarse(self) -> bool:
        return self.cell_m[1] >= COARSE_M

    def at(self, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return positions, and the error that comes of their lying between cues or beyond them."""
        after = np.searchsorted(self.time_s, time_s)
        since, until = (abs(time_s - self.time_s.take(each, mode="clip")) * self.speed for each in (after - 1, after))
        between = (after > 0) & (after < len(self.time_s))
        error_m = np.where(between, ERRORS.acceleration / 2 * since * until, ERRORS.speed * np.minimum(since, until))
        return np.interp(time_s, self.time_s, self.xy) - self._bow(time_s) * between * since * until / 2, error_m

    def _bow(self, time_s: np.ndarray) -> np.ndarray:
        """Return the acceleration. Straight lines between cues would cut every corner, and so shrink the track."""
        if len(self.time_s) < 3 or self.coarse:
            return np.zeros(time_s.shape)
        steps_s = np.maximum(np.diff(self.time_s) * self.speed, 1e-3)
        acceleration = np.diff(np.diff(self.xy) / steps_s) * 2 / (steps_s[1:] + steps_s[:-1])
        steady = np.maximum(steps_s[1:], steps_s[:-1]) < HELD_S
        return np.interp(time_s, self.time_s[1:-1], acceleration * steady)

    def readings(self, stations: Stations, most: int) -> Readings:
        """Return what the track says of some of its video's looks."""
        some = stations.thinned(most)
        xy, error_m = self.at(some.time_s)
        known = error_m < max(FRESH_M, min(error_m.min(), STALE_M) * 1.01)
        # Looks in one cell of a coarse grid share their error, so together they are worth no more than one.
        rounding_m = UNIFORM * self.cell_m[1] * (np.sqrt(known.sum()) if self.coarse else 1)
        found = readings_at(some[known], xy[known], np.hypot(error_m[known], rounding_m), self.lag_s)
        if self.coarse and len(stations) > 1:
            found = found + self._crossings(stations, EAST) + self._crossings(stations, SOUTH)
        return replace(found, time_s=found.time_s * self.speed)

    def _crossings(self, stations: Stations, axis: complex) -> Readings:
        """When a rounded coordinate changes, the drone is on the line between two cells, which is known exactly."""
        along, cell_m = (self.xy / axis).real, self.cell_m[axis == SOUTH]
        middle_s = (self.time_s[1:] + self.time_s[:-1]) / 2
        one_step = abs(abs(np.diff(along)) / cell_m - 1) < 0.5
        cue = np.flatnonzero(one_step & (middle_s > stations.time_s[0]) & (middle_s < stations.time_s[-1]))
        cue = cue[spread_over(len(cue), MOST_CROSSINGS // 2)]
        time_s, cue_s = middle_s[cue], np.diff(self.time_s)[cue]

        look = np.searchsorted(stations.time_s, time_s) - 1
        step, step_s = np.diff(stations.under)[look], np.diff(stations.time_s)[look]
        share, velocity = (time_s - stations.time_s[look]) / step_s, step / step_s
        uneven = abs(step) * share * (1 - share) * np.minimum(step_s / 4, 1)  # the speed may change between looks
        return Readings(
            axis=np.full(len(cue), axis),
            metres=(along[cue] + along[cue + 1]) / 2,
            error_m=np.zeros(len(cue)),
            slack=np.hypot(UNIFORM * abs(velocity) * cue_s, uneven),
            under=stations.under[look] + share * step,
            lean=(stations.height * stations.facing)[look],
            lag=velocity * self.lag_s,
            time_s=time_s,
            clock=stations.clock[look],
        )


def readings_at(stations: Stations, xy: np.ndarray, error_m: np.ndarray, lag_s: float) -> Readings:
    """Return two readings a look, from looks in the order of one clock."""
    velocity = np.zeros(len(stations), complex)
    if len(stations) > 1:
        velocity = np.gradient(stations.under) / np.maximum(np.gradient(stations.time_s), lag_s + 1e-3)
    shared = error_m, np.zeros(len(xy)), stations.under, stations.height * stations.facing, velocity * lag_s
    east, south = (
        Readings(np.full(len(xy), axis), (xy / axis).real, *shared, stations.time_s, stations.clock)
        for axis in (EAST, SOUTH)
    )
    return east + south


def _fresh(time_s: np.ndarray, lat_lon: np.ndarray) -> np.ndarray:
    """Return which cues do not merely repeat the position while the next is awaited."""
    changed = np.r_[True, np.diff(lat_lon, axis=0).any(1)]
    since_s = time_s - time_s[changed][np.cumsum(changed) - 1]
    return changed | (since_s > HELD_S)
