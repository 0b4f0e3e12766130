"""Between latitude and longitude, and the map's metres."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from tobaccostream.records import FieldMap, Places

if TYPE_CHECKING:
    from pyproj import Proj

Origin = tuple[float, float]  # latitude and longitude


@lru_cache(8)
def _projection(lat: float, lon: float) -> "Proj":
    from pyproj import Proj  # slow to import, and footage without GPS has no use for it

    return Proj(proj="aeqd", lat_0=lat, lon_0=lon, ellps="WGS84")


def to_metres(origin: Origin, lon_lat: np.ndarray) -> np.ndarray:
    """Return metres east and south of the origin."""
    return np.stack(_projection(*origin)(*lon_lat.T.tolist()), 1) * (1, -1)


def to_degrees(field_map: FieldMap, xy: np.ndarray) -> np.ndarray:
    """Return latitude and longitude, or NaN where the map is not on the earth."""
    if field_map.origin is None:
        return np.full((len(xy), 2), np.nan)
    return np.stack(_projection(*field_map.origin)(xy[:, 0].tolist(), (-xy[:, 1]).tolist(), inverse=True), 1)[:, ::-1]


def degrees_of(field_map: FieldMap, places: Places) -> np.ndarray:
    """Return the latitude and longitude of places, or NaN for those whose look has no place on the earth."""
    return np.where(field_map.views.placed[places.look, None], to_degrees(field_map, places.xy), np.nan)


def origin_among(lat_lon: np.ndarray) -> Origin | None:
    """Return a recorded position from the thick of them, so that a wild one cannot be it."""
    known = lat_lon[np.isfinite(lat_lon).all(1)]
    if not len(known):
        return None
    lat, lon = known[np.argsort(known[:, 0])[len(known) // 2]]
    return float(lat), (float(lon) + 180) % 360 - 180


def offsets(origin: Origin | None, lat_lon: np.ndarray) -> np.ndarray:
    """Return metres east and south of the origin as complex numbers, and NaN for what is not known."""
    known, xy = np.isfinite(lat_lon).all(1), np.full(len(lat_lon), np.nan, complex)
    if origin and known.any():
        xy[known] = to_metres(origin, lat_lon[known, ::-1]) @ [1, 1j]
    return xy
