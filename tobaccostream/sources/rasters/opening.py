"""Open rasters with GDAL, which would follow any address that a file names. Only plain local files get that far."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio
from rasterio.errors import RasterioError

from tobaccostream.errors import InputError
from tobaccostream.sources.rasters.raster import DRIVERS
from tobaccostream.support import limits

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"\xff\xd8\xff", b"\x89PNG")
NESTING = 4  # VRTs within VRTs
SOURCES = {"sourcefilename", "sourcedataset"}
PLAIN_CLASSES = {"vrtdataset", "vrtsourcedrasterband", "vrtwarpeddataset", "vrtwarpedrasterband"}
# Elements through which a VRT can name other data, or change what its sources' names mean.
NOT_PLAIN = {"ooi", "rpctransformer", "geoloctransformer", "verticalshiftgrids", "arraysource", "group"}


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
    if path.suffix.lower() == ".vrt":
        sources = dict.fromkeys(_sources(path))
        return [*sources, *(each for source in sources for each in vetted(source, depth + 1))]
    with path.open("rb") as file:
        head = file.read(1024)
    if not head.startswith(SIGNATURES) or b"<VRTDataset" in head.partition(b"\0")[0]:
        raise InputError(f"{path} is not a TIFF, JPEG or PNG picture.")
    if depth:  # only through a VRT is a file ever asked for its overviews
        with opened(path) as member:
            if member.tags(ns="OVERVIEWS"):
                raise InputError(f"{path} keeps its overviews elsewhere. Count the file itself, not a VRT of it.")
    return []


def _sources(vrt: Path) -> Iterator[Path]:
    limits.require_size(vrt, vrt.stat().st_size, limits.VRT_BYTES)
    text, notes = vrt.read_bytes(), vrt.with_name(f"{vrt.name}.aux.xml")
    try:
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{vrt} is not a VRT that can be read.") from error
    not_plain = InputError(f"{vrt} is more than a mosaic of files. Export it as a GeoTIFF.")
    # Python and GDAL would read a declaration differently.
    if b"<!DOCTYPE" in text.upper() or b"OVERVIEW_FILE" in text.upper() + _if_any(notes).upper():
        raise not_plain
    for element in root.iter():
        # To GDAL, case does not matter, and an attribute is as good as an element.
        tag, words = element.tag.rpartition("}")[2].lower(), element.text or ""
        stated = {key.lower(): value.lower() for key, value in element.attrib.items()}
        kind = words.lower() if tag == "subclass" else stated.get("subclass", "vrtdataset")
        if tag in NOT_PLAIN or kind not in PLAIN_CLASSES or stated.keys() & SOURCES:
            raise not_plain
        if tag in SOURCES:
            yield _local(vrt, words, stated.get("relativetovrt") == "1")


def _if_any(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _local(vrt: Path, name: str, is_relative: bool) -> Path:
    path = vrt.parent / name if is_relative else Path(name)
    after_drive = name[len(Path(name).drive) :]
    if name != name.strip() or name.startswith(("/vsi", "\\vsi", "//", "\\\\")) or set(after_drive) & set(":<{"):
        raise InputError(f"{vrt} names an address, and nothing is fetched. Download its files, and count those.")
    if not path.is_file():
        raise InputError(f"{vrt} needs {path}, which does not exist.")
    return path
