"""The plots of a boundary file, in longitude and latitude, with their attributes."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import shapely
from pyproj import Transformer

from tobaccostream.agronomy import boundary_formats
from tobaccostream.agronomy.boundary_formats import Feature
from tobaccostream.agronomy.plots import distinct
from tobaccostream.errors import InputError
from tobaccostream.support import limits

FORMATS = "a Shapefile, GeoPackage, KML, KMZ or GeoJSON"
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
WHOLE_FILES = (".kml", ".gpkg", ".geojson", ".json")
NAMING = ("name", "名称", "地块名称", "plot", "plot_name", "plot_id", "地块编号", "field", "grower", "farmer", "id")
CLOSED_WITHIN = 0.05  # of its extent: a path drawn round a field seldom ends exactly where it began
NAMED_AT_MOST = 10  # features that cannot be used


@dataclass(frozen=True)
class Plot:
    name: str  # no other plot of the file has it
    shape: shapely.Geometry  # longitude, latitude
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Boundary:
    plots: list[Plot]
    notes: list[str]  # on the features that cannot be used


class Unusable(ValueError):
    """Why a feature is no plot, as a clause that follows its name."""


def read(path: Path) -> Boundary:
    try:
        features = list(_features(path))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"The boundary {path} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # GDAL, two parsers and GEOS, each with errors of its own
        raise InputError(f"The boundary {path} cannot be read as {FORMATS}: {error}") from error
    return _plots(features, f"The boundary {path}")


def of_geometry(given: Any) -> Boundary:
    """Take a shapely geometry or GeoJSON in longitude and latitude, or a GeoDataFrame in the system that it states."""
    crs = getattr(given, "crs", None)
    try:
        features = list(boundary_formats.geojson(getattr(given, "__geo_interface__", given), crs and str(crs)))
    except (TypeError, LookupError, AttributeError) as error:
        raise InputError(f"The boundary must be a file or a geometry, not {type(given).__name__}.") from error
    return _plots(features, "The boundary")


def _plots(features: list[Feature], source: str) -> Boundary:
    usable: list[tuple[str, shapely.Geometry, dict[str, Any]]] = []
    unusable = []
    for number, feature in enumerate(features, 1):
        given = _name(feature.attributes)
        try:
            usable.append((given or f"Plot {len(usable) + 1}", _outline(feature), feature.attributes))
        except Unusable as why:
            unusable.append(f"{repr(given) if given else f'feature {number}'} {why}")
    names = distinct(name for name, *_ in usable)
    plots = [Plot(name, shape, attributes or {"name": name}) for name, (_, shape, attributes) in zip(names, usable)]
    more = f"; and {len(unusable) - NAMED_AT_MOST} more" if len(unusable) > NAMED_AT_MOST else ""
    listed = "; ".join(unusable[:NAMED_AT_MOST]) + more
    if not plots:
        raise InputError(f"{source} holds no polygon that can be used{listed and ': '}{listed}.")
    return Boundary(plots, [f"Left out of the boundary: {listed}."] if unusable else [])


def _features(path: Path) -> Iterator[Feature]:
    if path.suffix.lower() in SHAPEFILE_PARTS:
        path.stat()
        beside = [each for each in path.parent.iterdir() if each.stem == path.stem]
        parts = {each.suffix.lower(): _contents(each) for each in beside if each.suffix.lower() in SHAPEFILE_PARTS}
        yield from boundary_formats.shapefile(parts)
    elif not (data := _contents(path)):
        raise InputError(f"The boundary {path} is empty.")
    elif data.startswith(b"PK"):
        yield from _zipped(path)
    else:
        unsaved = path.with_name(f"{path.name}-wal")  # a GeoPackage's newest edits, while QGIS has it open
        yield from boundary_formats.whole_file(data, _contents(unsaved) if unsaved.exists() else b"")


def _contents(path: Path) -> bytes:
    limits.require_size(path, path.stat().st_size, limits.BOUNDARY_BYTES)
    return path.read_bytes()


def _zipped(path: Path) -> Iterator[Feature]:
    with zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(each.filename): each for each in archive.infolist()}
        members = {
            name: each
            for name, each in members.items()
            if name.suffix.lower() in SHAPEFILE_PARTS + WHOLE_FILES and not name.name.startswith(".")
        }
        limits.require_size(path, sum(each.file_size for each in members.values()), limits.BOUNDARY_BYTES)
        shapefiles: dict[PurePosixPath, dict[str, bytes]] = {}
        for name, member in members.items():
            if name.suffix.lower() in WHOLE_FILES:
                yield from boundary_formats.whole_file(archive.read(member))
            else:
                shapefiles.setdefault(name.with_suffix(""), {})[name.suffix.lower()] = archive.read(member)
    for parts in shapefiles.values():
        yield from boundary_formats.shapefile(parts)


def _name(attributes: dict[str, Any]) -> str:
    texts = {key.casefold(): str(value).strip() for key, value in attributes.items() if value is not None}
    return next((texts[key] for key in NAMING if texts.get(key)), "")


def _outline(feature: Feature) -> shapely.Geometry:
    """Return the ground that a feature's polygons enclose, or else its closed paths."""
    if feature.shape is None or feature.shape.is_empty:
        raise Unusable("has no outline that can be read")
    parts = shapely.get_parts(shapely.get_parts(shapely.force_2d(feature.shape)))
    paths = [shapely.get_coordinates(each) for each in parts if isinstance(each, shapely.LineString)]
    polygons = [each for each in parts if isinstance(each, shapely.Polygon)]
    if not np.isfinite(shapely.get_coordinates(parts)).all():
        raise Unusable("has coordinates that are not numbers")
    polygons = polygons or [shapely.Polygon(path) for path in paths if _is_closed(path)]
    if not polygons:
        raise Unusable("is an open path, so draw it as a polygon" if paths else "is only a point")
    shape = shapely.MultiPolygon(polygons)
    if feature.crs:
        shape = shapely.transform(shape, _to_degrees(feature.crs).transform, interleaved=False)
    if not (abs(shapely.get_coordinates(shape)) <= (180, 90)).all():
        raise Unusable(
            "is not in longitude and latitude, in that order, nor in a coordinate system that the file states"
            " (a Shapefile states it in its .prj)"
        )
    shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    if not shape.area:
        raise Unusable("has no area")
    return shape


def _is_closed(path: np.ndarray) -> bool:
    return len(path) > 3 and abs(path[0] - path[-1]).max() <= CLOSED_WITHIN * np.ptp(path, axis=0).max()


@cache
def _to_degrees(crs: str) -> Transformer:
    try:
        return Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except RuntimeError as error:
        raise Unusable("is in a coordinate system that cannot be put on the earth, so save it as WGS 84") from error
