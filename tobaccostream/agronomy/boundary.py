"""Plot boundaries from GeoJSON, KML or KMZ."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

from tobaccostream.errors import InputError
from tobaccostream.support import limits


@dataclass(frozen=True)
class Plot:
    name: str
    shape: shapely.Geometry  # longitude, latitude


def read(path: Path) -> list[Plot]:
    try:
        data = _contents(path)
        text = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        named = list(_geojson(json.loads(data)) if b"<" not in text[:4] else _kml(ElementTree.fromstring(text)))
        plots = [_plot(name or f"Plot {number}", shape) for number, (name, shape) in enumerate(named, 1)]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"The boundary {path} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # three parsers and GEOS, each with errors of its own
        raise InputError(f"The boundary {path} cannot be read as GeoJSON, KML or KMZ: {error}") from error
    if not plots:
        raise InputError(f"The boundary {path} holds no polygon.")
    return plots


def _contents(path: Path) -> bytes:
    limits.require_size(path, path.stat().st_size, limits.BOUNDARY_BYTES)
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        inside = [each for each in archive.infolist() if each.filename.lower().endswith(".kml")]
        if not inside:
            raise InputError(f"The boundary {path} holds no KML file.")
        limits.require_size(path, inside[0].file_size, limits.BOUNDARY_BYTES)
        return archive.read(inside[0])


def _geojson(node: dict[str, Any], name: str = "") -> Iterator[tuple[str, shapely.Geometry]]:
    properties = {key.casefold(): value for key, value in (node.get("properties") or {}).items()}
    name = str(properties.get("name") or name)
    if node["type"] in ("Polygon", "MultiPolygon"):
        yield name, shapely.geometry.shape(node)
    elif node["type"] == "LineString" and _closed(np.array(node["coordinates"], float)):
        yield name, shapely.Polygon(node["coordinates"])
    for child in node.get("features") or node.get("geometries") or [node.get("geometry")]:
        if child:
            yield from _geojson(child, name)


def _kml(root: ElementTree.Element) -> Iterator[tuple[str, shapely.Geometry]]:
    def rings(parent: ElementTree.Element, kind: str) -> list[np.ndarray]:
        texts = (each.text or "" for each in parent.iterfind(f".//{{*}}{kind}//{{*}}coordinates"))
        spaced = (",".join(part.strip() for part in text.split(",")) for text in texts)
        return [np.array([point.split(",")[:2] for point in text.split()], float) for text in spaced]

    for placemark in root.iterfind(".//{*}Placemark"):
        parts = [
            shapely.Polygon(rings(polygon, "outerBoundaryIs")[0], rings(polygon, "innerBoundaryIs"))
            for polygon in placemark.iterfind(".//{*}Polygon")
        ] or [shapely.Polygon(ring) for ring in rings(placemark, "LineString") if _closed(ring)]
        if parts:
            yield placemark.findtext("{*}name", ""), shapely.MultiPolygon(parts)


def _closed(line: np.ndarray) -> bool:
    """A path drawn round a field seldom ends exactly where it began."""
    return len(line) > 3 and abs(line[0] - line[-1])[:2].max() <= 0.05 * np.ptp(line[:, :2], axis=0).max()


def _plot(name: str, shape: shapely.Geometry) -> Plot:
    name = name.strip()
    if not (abs(shapely.get_coordinates(shape)) <= (180, 90)).all():
        raise InputError(f"The plot {name!r} is not in longitude and latitude, in that order. Save it as WGS 84.")
    shape = shapely.make_valid(shapely.force_2d(shape), method="structure", keep_collapsed=False)
    if not shape.area:
        raise InputError(f"The plot {name!r} has no area.")
    return Plot(name, shape)
