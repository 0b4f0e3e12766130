"""The features of each kind of boundary file.

GDAL follows what a file tells it to: a GeoJSON's link to its coordinate system, a virtual layer's source. So it is
given only copies, in a folder of their own, of files that start as a Shapefile or a GeoPackage does. JSON and XML are
parsed here.
"""

import codecs
import contextlib
import json
import re
import sqlite3
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

SHAPEFILE_START, SQLITE_START = b"\0\0\x27\x0a", b"SQLite format 3\0"
GEOPACKAGE_IDS = (b"GPKG", b"GP10", b"GP11")  # at byte 68
NAMES_A_FILE = re.compile(r"grids=(?!@null)|\+init=|\+file=|PARAMETERFILE", re.IGNORECASE)  # in a coordinate system
SPATIAL_INDEX = re.compile(r"""CREATE VIRTUAL TABLE ("[^"]*"|'[^']*'|\w+) USING rtree ?\([\w, ]*\)""", re.IGNORECASE)
BAD_GEOMETRY = (ValueError, TypeError, LookupError, shapely.errors.ShapelyError)


@dataclass(frozen=True)
class Feature:
    attributes: dict[str, Any]  # plain JSON values
    shape: shapely.Geometry | None
    crs: str | None = None  # None is longitude and latitude


def whole_file(data: bytes, unsaved: bytes = b"") -> Iterator[Feature]:
    if data.startswith(SQLITE_START):
        return _geopackage(data, unsaved)
    if b"<" in data.removeprefix(codecs.BOM_UTF8).lstrip()[:4]:
        return _kml(data)
    document = json.loads(data, parse_constant=lambda _: None)
    return geojson(document, _stated_crs(document))


def shapefile(parts: dict[str, bytes]) -> Iterator[Feature]:
    """Read a Shapefile from its files, by their suffixes."""
    if not parts.get(".shp", b"").startswith(SHAPEFILE_START) or ".shx" not in parts:
        raise ValueError("a Shapefile needs its .shp and .shx, and the .dbf and .prj beside them")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, data in parts.items():
            Path(folder, f"plots{suffix}").write_bytes(data)
        yield from _layer(Path(folder, "plots.shp"), "plots", _unstated_encoding(parts))


def _unstated_encoding(parts: dict[str, bytes]) -> str | None:
    """A table that states no code page is in UTF-8, or from a Chinese Windows, or else left to GDAL."""
    table = parts.get(".dbf", b"")
    if ".cpg" not in parts and table[29:30] in (b"\0", b"\x57"):  # no language, or "this computer's"
        records = table[int.from_bytes(table[8:10], "little") :]
        field_names = b"".join(table[at : at + 11] for at in range(32, len(table) - len(records) - 1, 32))
        for encoding, strictly in (("UTF-8", "utf-8"), ("GBK", "gb2312")):
            with contextlib.suppress(UnicodeDecodeError):
                (field_names + records).decode(strictly)
                return encoding
    return None


def _geopackage(data: bytes, unsaved: bytes) -> Iterator[Feature]:
    if data[68:72] not in GEOPACKAGE_IDS:
        raise ValueError("it is a database, but no GeoPackage")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plots.gpkg")
        path.write_bytes(data)
        Path(folder, "plots.gpkg-wal").write_bytes(unsaved)
        with contextlib.closing(sqlite3.connect(path)) as database:
            layers = [name for (name,) in database.execute("SELECT table_name FROM gpkg_geometry_columns")]
            stored = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").fetchall()
            virtual = database.execute("SELECT sql FROM sqlite_master WHERE type = 'table' AND rootpage = 0").fetchall()
        if not all(SPATIAL_INDEX.fullmatch(sql) for (sql,) in virtual) or any(
            (layer,) not in stored for layer in layers
        ):
            raise ValueError("it has a view or a virtual table, so export the plots to a GeoPackage of their own")
        for layer in layers:
            yield from _layer(path, layer)


def _layer(path: Path, layer: str, encoding: str | None = None) -> Iterator[Feature]:
    from pyogrio import raw

    with warnings.catch_warnings(action="ignore"):  # of dropped heights and measures
        about, _, shapes, columns = raw.read(
            path, layer=layer, encoding=encoding, force_2d=True, datetime_as_string=True
        )
    if NAMES_A_FILE.search(about["crs"] or ""):
        raise ValueError("its coordinate system depends on another file, so save it as WGS 84")
    crs = None if "undefined" in (about["crs"] or "").lower()[:40] else about["crs"]
    for row, shape in enumerate(shapely.from_wkb(shapes, on_invalid="fix")):
        values = (_plain(column[row], kind) for column, kind in zip(columns, about["dtypes"]))
        yield Feature(dict(zip(about["fields"].tolist(), values)), shape, crs)


def _plain(value: Any, kind: str = "") -> Any:
    """Return a value as JSON holds it. A column of whole numbers that has a blank arrives as floats."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return None if not np.isfinite(value) else int(value) if kind.startswith(("int", "bool")) else value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value if isinstance(value, str | int) else None


def _stated_crs(document: dict[str, Any]) -> str | None:
    stated = json.dumps((document.get("crs") or {}).get("properties", "CRS84"))
    if code := re.search(r'(?:EPSG\W+(?:[\d.]+[:/])?|"code": "?)(\d{4,6})', stated, re.IGNORECASE):
        return f"EPSG:{code[1]}"
    if "CRS84" not in stated:
        raise ValueError("its coordinate system has no EPSG code, so save it as WGS 84")
    return None


def geojson(node: dict[str, Any], crs: str | None) -> Iterator[Feature]:
    if node["type"] == "FeatureCollection":
        for feature in node["features"]:
            yield from geojson(feature, crs)
        return
    geometry, shape = node.get("geometry") if node["type"] == "Feature" else node, None
    with contextlib.suppress(*BAD_GEOMETRY), np.errstate(invalid="ignore"):
        shape = shapely.geometry.shape(geometry) if geometry else None
    yield Feature({key: _plain(value) for key, value in (node.get("properties") or {}).items()}, shape, crs)


def _kml(data: bytes) -> Iterator[Feature]:
    data = data.lstrip()
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w-]+)""", data)
    encoding = codecs.lookup(declared[1].decode()).name if declared else "utf-8-sig"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    text = data.decode("gb18030" if encoding in ("gbk", "gb2312") else encoding)  # Windows writes the superset
    for placemark in ElementTree.fromstring(text.lstrip()).iterfind(".//{*}Placemark"):
        said = {key: placemark.findtext(f"{{*}}{key}") for key in ("name", "description")}
        attributes: dict[str, str | None] = {key: words.strip() for key, words in said.items() if words}
        attributes |= {each.get("name", ""): each.findtext("{*}value") for each in placemark.iterfind(".//{*}Data")}
        attributes |= {each.get("name", ""): each.text for each in placemark.iterfind(".//{*}SimpleData")}
        shape = None
        with contextlib.suppress(*BAD_GEOMETRY), np.errstate(invalid="ignore"):
            shape = _kml_shape(placemark)
        yield Feature(attributes, shape)


def _kml_shape(placemark: ElementTree.Element) -> shapely.Geometry:
    def points(parent: ElementTree.Element, kind: str) -> list[np.ndarray]:
        texts = (each.text or "" for each in parent.iterfind(f".//{{*}}{kind}//{{*}}coordinates"))
        spaced = (",".join(part.strip() for part in text.split(",")) for text in texts)
        return [np.array([point.split(",")[:2] for point in text.split()], float) for text in spaced]

    polygons = [
        shapely.Polygon(points(polygon, "outerBoundaryIs")[0], points(polygon, "innerBoundaryIs"))
        for polygon in placemark.iterfind(".//{*}Polygon")
    ]
    paths = map(shapely.LineString, points(placemark, "LineString") + points(placemark, "LinearRing"))
    return shapely.GeometryCollection(polygons or [*paths, *map(shapely.MultiPoint, points(placemark, "Point"))])
