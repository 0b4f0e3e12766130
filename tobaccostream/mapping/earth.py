"""Put the map in metres, and on the earth, by fitting it to the telemetry. GPS never decides who is who."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pyproj import Proj

from tobaccostream import geometry
from tobaccostream.geometry import lattice, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import cameras
from tobaccostream.records import FieldMap, Places, Stated

GPS_WANDER_M = 0.35  # how far GPS error changes in the few seconds between two looks
HEIGHT_ERROR = 0.015  # of a recorded height over level ground
DRIFT_M = 40  # the map is bent to the GPS track only over this distance and more
GPS_ERROR_M = 5


def _projection(origin: tuple[float, float]) -> Proj:
    return Proj(proj="aeqd", lat_0=origin[0], lon_0=origin[1], ellps="WGS84")


def to_metres(origin: tuple[float, float], lon_lat: np.ndarray) -> np.ndarray:
    """Return metres east and south of the origin."""
    return np.stack(_projection(origin)(*lon_lat.T.tolist()), 1) * (1, -1)


def to_degrees(field_map: FieldMap, xy: np.ndarray) -> np.ndarray:
    """Return latitude and longitude, or NaN where the map is not on the earth."""
    if field_map.origin is None:
        return np.full((len(xy), 2), np.nan)
    return np.stack(_projection(field_map.origin)(xy[:, 0].tolist(), (-xy[:, 1]).tolist(), inverse=True), 1)[:, ::-1]


def degrees_of(field_map: FieldMap, places: Places) -> np.ndarray:
    """Return the latitude and longitude of places, or NaN for those whose look has no place on the earth."""
    return np.where(field_map.views.placed[places.look, None], to_degrees(field_map, places.xy), np.nan)


def place(field_map: FieldMap, telemetry: Mapping[str, np.ndarray], stated: Stated) -> FieldMap:
    """Return the map in metres and on the earth, as far as the evidence allows, with what is in doubt marked.

    `telemetry` has each video's records, by its name. A photo's are in its shot.
    """
    field_map = _fitted(field_map, stated.height_m)
    xy = field_map.plants.xy
    if stated.row_spacing_m and not field_map.scale_from and len(xy) >= 12:
        apart = lattice.row_spacing(xy, lattice.row_directions(xy, 30), float(np.median(neighbours.spacing(xy))))
        if apart is not None:
            zoom = np.tile(geometry.similarity(stated.row_spacing_m / apart.mean()), (len(field_map.shots), 1, 1))
            field_map = replace(field_map.moved(zoom), scale_from="the row spacing given")
    if not field_map.scale_from and len(xy):
        return replace(
            field_map,
            notes=("Nothing gives a scale, so there are no metres. Give the flying height or the row spacing.",),
        )
    if not field_map.origin and len(xy) and any(np.isfinite(shot.fix.lat) for shot in field_map.shots):
        return replace(field_map, notes=("The telemetry is too short or too patchy to place the plants on the earth.",))
    return field_map


def _fitted(field_map: FieldMap, height_m: float | None) -> FieldMap:
    """Return the map in metres if anything gives a scale, with each stretch where it belongs or else set beside."""
    shots, views = field_map.shots, field_map.views
    fixes = np.array([(s.fix.lat, s.fix.lon, height_m or s.fix.height_m, s.fix.yaw_deg) for s in shots])
    known = np.isfinite(fixes[:, 0])
    origin = (float(fixes[known][0, 0]), (float(fixes[known][0, 1]) + 180) % 360 - 180) if known.any() else None
    gps = np.full(len(shots), np.nan, complex)
    if origin:
        gps[known] = to_metres(origin, fixes[known, 1::-1]) @ [1, 1j]
    under, heights, facing = cameras.stations(field_map)

    transforms = np.tile(np.eye(3), (len(shots), 1, 1))
    placed, scaled, sources = np.zeros(len(shots), bool), np.zeros(len(shots), bool), set()
    for stretch in range(views.stretch.max() + 1):
        own = np.flatnonzero(views.stretch == stretch)
        turned = np.exp(1j * np.radians(fixes[own, 3] - 90)) / facing[own]
        fit = _fit(under[own], gps[own], fixes[own, 2] / heights[own], turned, trust_height=height_m is not None)
        if fit is None:
            continue
        factor, oriented, source = fit
        shift = _drift(under[own] * factor, gps[own]) if oriented and known[own].any() else np.zeros(len(own), complex)
        transforms[own] = [geometry.similarity(abs(factor), np.angle(factor), (s.real, s.imag)) for s in shift]
        placed[own], scaled[own] = oriented and known[own].any(), True
        sources.add(source)

    # A few stray looks without telemetry must not cost the whole survey its position.
    enough = 0.99 * len(field_map.plants)
    on_earth = placed.any() and placed[field_map.plants.look].sum() >= enough
    in_metres = scaled.any() and scaled[field_map.plants.look].sum() >= enough
    fixed = placed if on_earth else views.stretch == np.bincount(views.stretch, scaled + 1e-6).argmax()
    field_map = _set_beside(field_map.moved(transforms), fixed, scaled)
    doubles = field_map.possible_doubles + _doubles_between_stretches(field_map, placed & on_earth)
    scale_from = " and ".join(sorted(sources)) if in_metres else None
    views = replace(field_map.views, placed=placed & on_earth)
    return replace(
        field_map, views=views, possible_doubles=doubles, scale_from=scale_from, origin=origin if on_earth else None
    )


def _fit(
    under: np.ndarray, gps: np.ndarray, by_height: np.ndarray, by_compass: np.ndarray, trust_height: bool
) -> tuple[complex, bool, str] | None:
    """Return the factor from map units to metres, whether its angle is known, and where its scale came from.

    The track's scale comes from steps between looks, in which the slow wander of GPS and a jump at a battery
    change nearly cancel. A recorded height is above take-off, so it is used only while the track agrees with it.
    """
    flown, moved = np.diff(gps[np.isfinite(gps)]), np.diff(under[np.isfinite(gps)])
    track, error = 0j, np.inf
    if len(flown) and abs(moved).sum():
        weight = np.ones(len(flown))
        for _ in range(3):
            track = np.vdot(moved * weight, flown) / np.vdot(moved * weight, moved)
            miss = abs(flown - track * moved)
            weight = 1 / (1 + (miss / (4 * np.median(miss) + 0.5)) ** 4)
        length = abs(track * moved).sum()
        error = (GPS_WANDER_M + np.median(miss)) / max(length * np.ptp(abs(under - under[0])) * abs(track), 1e-9) ** 0.5
    usable = by_height[by_height > 0]
    height = float(np.median(usable)) if len(usable) else None
    compass = by_compass[np.isfinite(by_compass)].sum()
    angle = np.angle(track) if error < 0.04 or (error < 0.2 and not compass) else np.angle(compass) if compass else None

    if height and (trust_height or error > 0.1):
        scale, source = height, "the height given" if trust_height else "the recorded height"
    elif height and abs(np.log(height / abs(track))) < 2 * np.hypot(error, HEIGHT_ERROR):
        share = error**2 / (error**2 + HEIGHT_ERROR**2)
        scale, source = height**share * abs(track) ** (1 - share), "the GPS track and height"
    elif error <= 0.1:
        scale, source = abs(track), "the GPS track"
    else:
        return None
    return scale * np.exp(1j * (angle or 0)), angle is not None, source


def _drift(under: np.ndarray, gps: np.ndarray) -> np.ndarray:
    """Return each look's shift onto the GPS track: the residuals, smoothed over the map."""
    known = np.flatnonzero(np.isfinite(gps))
    known = known[:: len(known) // 400 + 1]
    residual = gps[known] - under[known]
    middle = np.median(residual.real) + 1j * np.median(residual.imag)
    weight = (np.exp(-0.5 * (abs(under[:, None] - under[known]) / DRIFT_M) ** 2) + 1e-9) / (
        1 + (abs(residual - middle) / (4 * GPS_ERROR_M)) ** 2
    )
    return weight @ residual / weight.sum(1)


def _set_beside(field_map: FieldMap, fixed: np.ndarray, scaled: np.ndarray) -> FieldMap:
    """Lay the stretches that have no place of their own to the east, at the size that makes their plants alike."""
    if fixed.all():
        return field_map
    stretch, plants, outlines = field_map.views.stretch, field_map.plants, cameras.footprints(field_map)
    transforms = np.tile(np.eye(3), (len(stretch), 1, 1))
    corner = np.array([outlines[fixed, :, 0].max(), outlines[fixed, :, 1].min()])
    view = np.median(np.ptp(outlines[fixed], axis=1))
    for number in np.unique(stretch[~fixed]):
        own = stretch == number
        sizes = plants.diameter[fixed[plants.look]], plants.diameter[own[plants.look]]
        zoom = view / np.median(np.ptp(outlines[own], axis=1))
        if all(map(len, sizes)):
            zoom = np.median(sizes[0]) / np.median(sizes[1])
        zoom = 1 if scaled[own].all() and scaled[fixed].all() else zoom
        corner[0] += view / 2
        transforms[own] = geometry.similarity(zoom, 0, corner - outlines[own].min((0, 1)) * zoom)
        corner[0] += np.ptp(outlines[own, :, 0]) * zoom
    return field_map.moved(transforms)


def _doubles_between_stretches(field_map: FieldMap, placed: np.ndarray) -> int:
    """Return how many plants could also be in a larger stretch: all, unless GPS puts them clear of it."""
    plants = field_map.plants
    stretch = field_map.views.stretch[plants.look]
    sizes = np.bincount(stretch)
    doubles, larger = 0, np.zeros(len(plants), bool)
    for number in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        own = stretch == number
        if larger.any() and placed[plants.look[own | larger]].all():
            doubles += int((Neighbours(plants.xy[larger]).nearest(plants.xy[own])[0] < GPS_ERROR_M).sum())
        elif larger.any():
            doubles += int(own.sum())
        larger |= own
    return doubles
