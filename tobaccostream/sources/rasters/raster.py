"""What a georeferenced raster's header says, and how to tell one from a photo without opening it."""

import struct
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tobaccostream import geometry
from tobaccostream.errors import InputError
from tobaccostream.records import Size

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".vrt": "VRT"}
WGS84 = "EPSG:4326"
GEOTIFF_TAGS = {33550, 34264}  # a pixel scale, or a whole transform; a photo's EXIF position is neither
TRACK_POINTS = 12  # a side, of the grid that stands for a raster's ground where a flight has its track


class NotInColour(InputError):
    """An elevation model or an index, such as lies beside an orthomosaic in its folder."""


@dataclass(frozen=True, eq=False)
class Raster:
    path: Path
    name: str
    size: Size
    transform: np.ndarray  # from pixels to the coordinates of `crs`
    crs: str | None  # as WKT; None if it has no place on the earth, and the coordinates are then metres
    colours: tuple[int, int, int]  # the numbers of the blue, green and red bands
    alpha: int | None
    dtype: str
    pixel_bytes: int  # of all its bands
    members: tuple[Path, ...] = ()  # the files that a VRT is made of
    doubts: tuple[tuple[str, list[str]], ...] = ()  # about its georeferencing, with the figures that each spoils
    taken: datetime | None = None  # a raster's own date is that of its processing, so it is never used

    def coordinates(self, pixels: np.ndarray, crs: str | None) -> np.ndarray:
        return converted(geometry.project(self.transform, pixels), self.crs, crs)

    def pixels(self, coordinates: np.ndarray, crs: str | None) -> np.ndarray:
        return geometry.project(np.linalg.inv(self.transform), converted(coordinates, crs, self.crs))

    @property
    def grid(self) -> tuple[str | None, ...]:
        """What the tiles of one export have in common."""
        return self.crs, *(f"{side:.3g}" for side in np.linalg.norm(self.transform[:2, :2], axis=0))

    @cached_property
    def pixel_m(self) -> np.ndarray:
        """A pixel's width and height on the ground, which a map's own units may misstate."""
        if not self.crs:
            return np.linalg.norm(self.transform[:2, :2], axis=0)
        from pyproj import Geod

        lon, lat = self.coordinates(np.divide(self.size, 2) + np.array([[0, 0], [1, 0], [0, 1]]), WGS84).T.tolist()
        return np.array(Geod(ellps="WGS84").inv(lon[:1] * 2, lat[:1] * 2, lon[1:], lat[1:])[2])

    @cached_property
    def degrees(self) -> np.ndarray:
        """Latitudes and longitudes all over it."""
        grid = geometry.grid(self.size, TRACK_POINTS, TRACK_POINTS)
        return self.coordinates(grid, WGS84)[:, ::-1] if self.crs else np.empty((0, 2))


def converted(coordinates: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    if source == target:
        return coordinates
    return np.stack(_transformer(source, target).transform(*coordinates.T.tolist()), 1)


@lru_cache(16)
def _transformer(source: str, target: str) -> Any:
    from pyproj import Transformer  # slow to import, and a video is decoding by the time that it is needed

    return Transformer.from_crs(source, target, always_xy=True)


def is_raster(path: Path) -> bool:
    driver = DRIVERS.get(path.suffix.lower())
    if driver in (None, "VRT"):
        return bool(driver)
    placed = any(each.suffix != ".xml" or b"<GeoTransform>" in each.read_bytes() for each in placing_files(path))
    return placed or (driver == "GTiff" and _has_geotiff_tags(path))


def placing_files(path: Path) -> list[Path]:
    """Return the world files and GDAL's own notes that lie beside a picture."""
    kind = path.suffix.lower()[1:]
    world = [f".{kind[0]}{kind[-1]}w", f".{kind}w", ".wld"]
    names = [*(path.stem + each for each in (*world, *map(str.upper, world))), f"{path.name}.aux.xml"]
    return [each for each in map(path.with_name, names) if each.is_file()]


def _has_geotiff_tags(path: Path) -> bool:
    """Read only the first directory, as Pillow refuses to open most of the layouts that rasters have."""
    from PIL import TiffImagePlugin

    with suppress(OSError, SyntaxError, ValueError, struct.error), path.open("rb") as file:
        header = file.read(16)
        if header[:4] == b"MM\0+":  # a big-endian BigTIFF, which no camera writes and Pillow misreads
            return True
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2:3] == b"+" else header[:8])
        file.seek(tags.next)
        with warnings.catch_warnings(action="ignore"):
            tags.load(file)
        return not GEOTIFF_TAGS.isdisjoint(tags)
    return False
