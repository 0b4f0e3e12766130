"""Open rasters with GDAL, which would follow any address that a file names. Only plain local files get that far."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from tobaccostream.errors import InputError
from tobaccostream.sources.rasters import vrt
from tobaccostream.sources.rasters.raster import DRIVERS

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"\xff\xd8\xff", b"\x89PNG")
NESTING = 4  # VRTs within VRTs
BLOCK_BYTES = 500 << 20  # GDAL decodes a file's strip or tile whole


@contextmanager
def gdal(**settings: Any) -> Iterator[None]:
    """Within this, and in this thread, GDAL's messages go to `logging` and not to the terminal."""
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN=True, CPL_VSIL_CURL_ALLOWED_FILENAME="none", **settings):
        yield


def opened(path: Path) -> rasterio.DatasetReader:
    """Open a file that `vetted` has passed. Its suffix names the only driver that may read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return rasterio.open(path.absolute(), driver=DRIVERS.get(path.suffix.lower(), "GTiff"))
    except (RasterioError, UnicodeError) as error:
        raise InputError(f"{path} is damaged, or is not a raster that can be read.") from error


def vetted(path: Path, depth: int = 0) -> list[Path]:
    """Return the files that a raster draws on, having checked that they are all local pictures."""
    if depth > NESTING:
        raise InputError(f"{path} refers to itself, or to too many other files in turn.")
    beside = (path.with_name(path.name + suffix) for suffix in (".ovr", ".OVR", ".msk", ".MSK"))
    for each in filter(Path.exists, beside):
        vetted(each, depth + 1)
    is_vrt = path.suffix.lower() == ".vrt"
    if not is_vrt:
        _require_picture(path)
    sources = dict.fromkeys(vrt.sources(path)) if is_vrt else {}
    members = [*sources, *(each for source in sources for each in vetted(source, depth + 1))]
    with opened(path) as file:
        if (depth or is_vrt) and file.tags(ns="OVERVIEWS"):  # only through a VRT is a file ever asked for them
            raise InputError(f"{path} keeps its overviews elsewhere. Count the file itself, not a VRT of it.")
        if file.count and math.prod(file.block_shapes[0]) * pixel_bytes(file) > BLOCK_BYTES:
            raise InputError(f"{path} is stored in blocks too large to read. Export it as a tiled GeoTIFF.")
    return members


def _require_picture(path: Path) -> None:
    with path.open("rb") as file:
        head = file.read(1024)
    if not head.startswith(SIGNATURES) or b"<VRTDataset" in head.partition(b"\0")[0]:
        raise InputError(f"{path} is not a TIFF, JPEG or PNG picture.")


def pixel_bytes(file: rasterio.DatasetReader) -> int:
    return sum(np.dtype(each.replace("complex_int16", "int32")).itemsize for each in file.dtypes)
