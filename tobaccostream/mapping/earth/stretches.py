"""Fit one stretch of the map: its scale, then its heading, then its place."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from tobaccostream import geometry
from tobaccostream.mapping.earth import fitting, gps, scale
from tobaccostream.mapping.earth.fitting import Fit
from tobaccostream.mapping.earth.recordings import Recordings
from tobaccostream.mapping.earth.scale import Scale, Source
from tobaccostream.mapping.earth.settings import ERRORS, LIMITS, TRUST
from tobaccostream.mapping.earth.stations import Stations, spread_over
from tobaccostream.records import FieldMap, Stated

log = logging.getLogger(__name__)

PLANT_HEIGHT = 0.5  # in plant widths: the level at which a plant is widest, and so the level of the map
MOST_ANCHORS = 400  # looks to which a large map is bent
STRAY_M = 20  # a position this far from the map has little say in how it is bent


@dataclass(frozen=True)
class Stretch:
    looks: np.ndarray
    plants: int
    rows: float | None  # their spacing, in map units
    scale: Scale | None
    transforms: np.ndarray  # a look each, to metres if there is a scale
    position_error_m: float | None = None  # None if it has no place on the earth
    unmatched: tuple[str, ...] = ()  # its videos whose moment in their telemetry is a guess

    @property
    def in_metres(self) -> bool:
        return self.scale is not None and self.scale.usable


def fitted(
    field_map: FieldMap, number: int, rows: float | None, recordings: Recordings, stated: Stated, main: Stretch | None
) -> Stretch:
    """Fit a stretch. `main` is the largest, once that is fitted."""
    looks = np.flatnonzero(field_map.views.stretch == number)
    plants = field_map.plants[field_map.views.stretch[field_map.plants.look] == number]
    stations, fit = recordings.stations[looks], fitting.fit(recordings.readings(looks))
    unmatched = tuple(name for name in recordings.unmatched if name in stations.clock)

    # The scale, from the flight's own sensors if they settle it, and else also from what the rows should be.
    sources = _track(fit) + _heights(field_map, looks, plants.diameter, recordings, stated)
    checked_rows = rows if scale.is_tobacco(stated) else None
    weighed, by_rows = scale.weigh(sources, checked_rows), _rows(rows, stated, main)
    if by_rows and not (weighed and weighed.sure and not unmatched):
        weighed = scale.weigh([*sources, by_rows], checked_rows)
    if weighed and unmatched and weighed.set_aside and not weighed.vouched_for:
        weighed = replace(weighed, usable=False)  # telemetry that may be another flight's, and is at odds with itself
    log.info("Stretch %d, of %d looks and %d plants: %s", number, len(looks), len(plants), weighed or "no scale")
    metres = weighed.metres if weighed and weighed.usable else 1
    unplaced = np.tile(geometry.similarity(metres), (len(looks), 1, 1))

    # The heading, from the track and the compass.
    by_compass = np.exp(1j * np.radians(recordings.recorded(looks, "yaw_deg")[:, 0] - 90)) / stations.facing
    heading = _heading(fit, by_compass[np.isfinite(by_compass)]) if fit else None
    if not (fit and weighed and weighed.usable and heading):
        return Stretch(looks, len(plants), rows, weighed, unplaced, unmatched=unmatched)

    # The place, and how far off a plant at the usual distance from the cameras' middle may be.
    factor = metres * np.exp(1j * heading[0])
    shift, shift_error_m = fit.shift_for(factor)
    xy = recordings.positions(looks)
    bends, misfit_m = _bent(factor * stations.under + shift, xy, _rounding_m(recordings, stations.clock))
    away = abs(plants.xy @ [1, 1j] - stations.under.mean()) if len(plants) else stations.height
    swing_m = min(metres * np.median(away), ERRORS.bending_m) * np.hypot(heading[1], weighed.worst / 2) / np.sqrt(2)
    errors_m = [shift_error_m, swing_m, misfit_m, _zoom_error_m(weighed, stations, field_map.views.down[looks])]
    error_m = float(np.linalg.norm(errors_m))
    log.info(
        "Stretch %d is placed within %.1f m: shift %.1f, swing %.1f, misfit %.1f, zoom %.1f", number, error_m, *errors_m
    )
    if error_m > LIMITS.useless_position_m:
        return Stretch(looks, len(plants), rows, weighed, unplaced, unmatched=unmatched)
    transforms = np.array([geometry.similarity(metres, heading[0], (each.real, each.imag)) for each in shift + bends])
    return Stretch(looks, len(plants), rows, weighed, transforms, error_m, unmatched)


def _track(fit: Fit | None) -> list[Source]:
    if fit is None or fit.errors[0] > LIMITS.useless_track:
        return []
    return [Source(scale.TRACK, abs(fit.factor), float(np.hypot(fit.errors[0], ERRORS.map_scale)), TRUST.track)]


def _rows(rows: float | None, stated: Stated, main: Stretch | None) -> Source | None:
    if rows and stated.row_spacing_m:
        return Source(scale.ROWS, stated.row_spacing_m / rows, ERRORS.row_spacing, TRUST.row_spacing)
    if rows and main and main.rows and main.scale and main.scale.sure:
        error = float(np.hypot(ERRORS.likeness, main.scale.error))
        return Source(scale.LIKENESS, main.rows * main.scale.metres / rows, error, TRUST.likeness)
    return None


def _heights(
    field_map: FieldMap, looks: np.ndarray, widths: np.ndarray, recordings: Recordings, stated: Stated
) -> list[Source]:
    over_crop = recordings.stations.height[looks]
    over_soil = over_crop + (PLANT_HEIGHT * np.median(widths) if len(widths) else 0)
    slope = abs(recordings.stations.uphill[looks].mean())
    given = scale.by_height(scale.GIVEN, np.full(len(looks), stated.height_m or np.nan), over_crop)
    recorded = scale.by_height(scale.RECORDED, recordings.recorded(looks, "height_m")[:, 0], over_soil, float(slope))
    return [each for each in (given, recorded) if each]


def _heading(fit: Fit, by_compass: np.ndarray) -> tuple[float, float] | None:
    """Return the angle by which the map must turn, and its error. A compass can be far off, and a track cannot."""
    track, track_error = float(np.angle(fit.factor)), fit.errors[1]
    has_track = track_error < LIMITS.useless_track
    if not len(by_compass):
        return (track, track_error) if has_track else None
    compass = float(np.angle(by_compass.sum()))
    compass_error = float(np.hypot(ERRORS.compass, np.angle(by_compass * np.exp(-1j * compass)).std()))
    if not has_track:
        return compass, compass_error
    apart = float(np.angle(np.exp(1j * (compass - track))))
    if abs(apart) > scale.AGREEING * np.hypot(track_error, compass_error):
        return track, track_error
    share = track_error**2 / (track_error**2 + compass_error**2)
    return track + share * apart, compass_error * np.sqrt(share)


def _zoom_error_m(weighed: Scale, stations: Stations, down: np.ndarray) -> float:
    """A height that is too large may be a zoom, and then a tilted camera was further back than the map has it."""
    heights = (each for each in weighed.set_aside if each.name == scale.RECORDED and each.error < LIMITS.confirming)
    zoom = max([1, *(each.metres / weighed.metres for each in heights)])
    ahead = (stations.height * stations.facing * down[:, 1] / down[:, 2]).mean()
    return float(weighed.metres * abs(ahead) * (zoom**2 - 1) / 2)


def _rounding_m(recordings: Recordings, clocks: np.ndarray) -> float:
    """Return how far rounding alone can put a position from the truth."""
    tracks = (recordings.tracks[clock] for clock in np.unique(clocks) if clock in recordings.tracks)
    return max((float(np.hypot(*track.cell_m)) / 2 for track in tracks), default=0)


def _bent(under: np.ndarray, xy: np.ndarray, rounding_m: float) -> tuple[np.ndarray, float]:
    """Return each look's shift onto the GPS track, smoothed over the map, and the misfit that GPS cannot explain."""
    known = np.flatnonzero(np.isfinite(xy))
    if not len(known):
        return np.zeros(len(under), complex), 0
    known = known[spread_over(len(known), MOST_ANCHORS)]
    misses = xy[known] - under[known]
    nearness = np.exp(-0.5 * (abs(under[:, None] - under[known]) / ERRORS.bending_m) ** 2) + 1e-9
    weights = nearness / (1 + (abs(misses) / STRAY_M) ** 4)
    bends = weights @ misses / weights.sum(1)
    if rounding_m > gps.COARSE_M:  # the fit's shift is the better one, as it comes from the lines between cells
        bends -= bends.mean()
    left_m = np.quantile(abs(misses - bends[known]), 0.6) - rounding_m
    return bends, float(np.sqrt(max(max(left_m, 0) ** 2 / 2 - ERRORS.gps_wander_m**2, 0)))
