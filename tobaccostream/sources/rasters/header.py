"""Read a raster's header, and refuse what cannot be counted before any pixel is decoded."""

import re
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from pyproj.exceptions import CRSError, ProjError
from rasterio.enums import ColorInterp

from tobaccostream.errors import InputError
from tobaccostream.sources.rasters import opening
from tobaccostream.sources.rasters.raster import WGS84, NotInColour, Raster
from tobaccostream.support import limits

PIXEL_M = (0.0003, 0.1)  # no drone resolves less, and at more even a grown plant is a few pixels
LEAST_METRES = 1e-4  # a smaller pixel, in a file that names no system, is in degrees
COLOURS = ("blue", "green", "red")
INFRARED = re.compile(r"nir|infrared|red.?edge|thermal|lwir")
GIVE_COLOUR = "Give the colour orthomosaic."


def describe(path: Path, name: str) -> Raster:
    with opening.gdal():
        members = opening.vetted(path)
        with opening.opened(path) as file:
            limits.require_raster(path, file.width * file.height)
            colours, transform = _colours(path, file), np.reshape(tuple(file.transform), (3, 3))
            if file.transform.is_identity or not np.isfinite(transform).all() or not np.linalg.det(transform):
                raise InputError(f"{path} does not say where its pixels are. Export it as a GeoTIFF.")
            crs, metres, doubts = _system(path, file)
            alpha = file.colorinterp.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in file.colorinterp else None
            dtype = file.dtypes[colours[0] - 1]
            size, pixel_bytes = (file.width, file.height), opening.pixel_bytes(file)
    transform = np.diag([metres, metres, 1]) @ transform
    raster = Raster(path, name, size, transform, crs, colours, alpha, dtype, pixel_bytes, tuple(members), doubts)
    _require_scale(raster)
    return raster


def _colours(path: Path, file: rasterio.DatasetReader) -> tuple[int, int, int]:
    """Go by the bands' names, else by what they are said to show, else by their order."""
    bands = [number for number, kind in enumerate(file.colorinterp, 1) if kind != ColorInterp.alpha]
    if len(bands) < len(COLOURS) or "complex" in file.dtypes[0]:
        is_heights = len(bands) == 1 and file.dtypes[0].startswith("float")
        what = "an elevation model (DSM) or an index" if is_heights else "a grey, indexed or multispectral picture"
        count = "a single band" if len(bands) == 1 else f"{len(bands)} bands"
        raise NotInColour(f"{path} has {count}: it is {what}. {GIVE_COLOUR}")
    names = [(each or "").strip().lower() for each in file.descriptions]
    for said in (names, [kind.name for kind in file.colorinterp]):
        if set(COLOURS) <= set(said):
            blue, green, red = (said.index(colour) + 1 for colour in COLOURS)
            return blue, green, red
        if any(INFRARED.search(names[band - 1]) for band in bands[:3]):
            raise NotInColour(f"{path} is multispectral, and lacks a red, green or blue band. {GIVE_COLOUR}")
    return bands[2], bands[1], bands[0]


def _system(path: Path, file: rasterio.DatasetReader) -> tuple[str | None, float, tuple[tuple[str, list[str]], ...]]:
    """Return its coordinate system if that is on the earth, else the metres in its unit, and any doubt."""
    beside = path.with_suffix(".prj")
    stated = file.crs.to_wkt() if file.crs else beside.read_text("utf-8-sig", "replace") if beside.exists() else None
    if not stated:
        if max(map(abs, file.res)) < LEAST_METRES:
            return WGS84, 1, ()
        reason = f"{path.name} names no coordinate system, so its unit was taken to be the metre."
        return None, 1, ((f"{reason} Put its .prj file beside it, or export it as a GeoTIFF.", ["metres"]),)
    try:
        crs = pyproj.CRS.from_wkt(stated).to_2d()
        if crs.is_engineering:
            return None, crs.axis_info[0].unit_conversion_factor, ()
        to_earth = pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
        to_earth.transform(file.transform.c, file.transform.f)  # the shift is chosen by the place
    except (CRSError, ProjError) as error:
        raise InputError(f"The coordinate system of {path} is not one that can be read.") from error
    # A datum with WGS 84's ellipsoid is a modern one, within a metre or two of it.
    is_old = crs.ellipsoid and abs(crs.ellipsoid.semi_major_metre - pyproj.Geod(ellps="WGS84").a) > 0.5
    if is_old and "ballpark" in to_earth.get_last_used_operation().description.lower():
        reason = f"No shift is known from the datum of {path.name} to GPS's, so positions may be 100 m out."
        return crs.to_wkt(), 1, ((f"{reason} Export it in WGS 84.", ["position"]),)
    return crs.to_wkt(), 1, ()


def _require_scale(raster: Raster) -> None:
    sides, (finest, coarsest) = raster.pixel_m, PIXEL_M
    if not (np.isfinite(sides).all() and sides.min() >= finest):
        raise InputError(f"The coordinates of {raster.path} do not fit its coordinate system. Export it again.")
    if sides.max() > coarsest:
        raise InputError(
            f"A pixel of {raster.path} is {sides.max() * 100:,.0f} cm on the ground, too coarse to show a plant."
            " Export it at 1 or 2 cm."
        )
