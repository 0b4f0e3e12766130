"""Layers for a GIS, as GeoJSON in WGS 84."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import shapely

from tobaccostream.mapping import earth
from tobaccostream.records import FieldMap
from tobaccostream.records.listed import collection
from tobaccostream.records.survey import Shape


def shapes(field_map: FieldMap, listed: Sequence[Shape], properties: Iterable[dict[str, Any]] = ()) -> bytes:
    geometries = (each and each.__geo_interface__ for each in in_degrees(field_map, listed))
    return as_json(collection(geometries, properties or (each.facts for each in listed)))


def in_degrees(field_map: FieldMap, listed: Sequence[Shape]) -> list[shapely.Geometry | None]:
    """Return each outline in longitude and latitude, or None if it has no place on the earth."""
    on_map = [each.geometry if each.is_placed else None for each in listed]
    if not any(on_map):
        return on_map
    turned = shapely.transform(on_map, lambda xy: earth.to_degrees(field_map, xy)[:, ::-1].round(8))
    return list(shapely.orient_polygons(turned))


def as_json(layer: dict[str, Any]) -> bytes:
    return json.dumps(layer, separators=(",", ":")).encode()
