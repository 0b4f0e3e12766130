"""The `djmd` track of newer DJI videos: a protobuf message a frame, with what the .SRT would hold.

DJI publishes no schema. The field numbers are those that ExifTool documents.
"""

import math
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from tobaccostream.records import NAN
from tobaccostream.sources import dji
from tobaccostream.sources.telemetry import COLUMNS, Telemetry

PACE_S = 0.095  # the position changes ten times a second, so the messages between are not parsed
_SCHEMA = re.compile(rb"dvtm_([\w-]+)\.proto")
_VARINT, _DOUBLE, _NESTED, _FLOAT = 0, 1, 2, 5  # protobuf's wire types
_PACKINGS = {_VARINT: ("Q", "q"), _DOUBLE: ("Q", "d"), _FLOAT: ("I", "f")}  # as protobuf gives each, and as it is meant
Address = tuple[int, ...]  # field numbers, from the outermost message in


@dataclass(frozen=True)
class Layout:
    """Where a schema keeps each message, if it does."""

    position: Address = (3, 3, 4, 1)  # units, latitude, longitude
    height: Address | None = None  # millimetres above take-off
    drone: Address | None = None  # roll, pitch, yaw
    gimbal: Address | None = None  # pitch, roll, yaw
    zoom: Address | None = None


LAYOUTS = {
    **dict.fromkeys(("wm265e", "pm320"), Layout(height=(3, 3, 5), drone=(3, 3, 3), gimbal=(3, 4, 3), zoom=(3, 2, 6))),
    **dict.fromkeys(
        ("Mini4_Pro", "Air3", "Air3s", "wm261", "wa345e"), Layout(height=(3, 3, 5), drone=(3, 3, 3), gimbal=(3, 4, 3))
    ),
    "Mavic4": Layout(height=(3, 3, 5), drone=(3, 3, 3)),
    "AVATA2": Layout(position=(3, 4, 4, 1), height=(3, 4, 5), drone=(3, 4, 3)),
    "dji_neo": Layout(position=(3, 4, 4, 1), drone=(3, 4, 3)),
}  # any other schema is asked only for a position, at the usual address


def parse(timed: Iterable[tuple[float, bytes]]) -> Telemetry:
    """Read a data track's packets, given with their times. Any other kind of track gives no records."""
    records: list[tuple[float, ...]] = []
    layout, due_s = None, -math.inf
    for time_s, packet in timed:
        if layout is None:
            if not (schema := _SCHEMA.search(packet)):
                break
            layout = LAYOUTS.get(schema[1].decode(), Layout())
        if time_s >= due_s and (message := _Message(packet)).at((3,)):
            records.append((time_s, *_values(message, layout)))
            due_s = time_s + PACE_S
    return Telemetry(np.array(records, float).reshape(-1, len(COLUMNS)))


class _Message:
    """A message read without its schema. One that is absent or damaged is false, and its numbers are NaN."""

    def __init__(self, data: bytes | None) -> None:
        self._fields: dict[tuple[int, int], Any] | None = None
        if data is not None:
            try:
                fields = UnknownFieldSet(Empty.FromString(data))
            except DecodeError:
                return
            self._fields = {(each.field_number, each.wire_type): each.data for each in fields}

    def __bool__(self) -> bool:
        return self._fields is not None

    def at(self, address: Address | None) -> "_Message":
        if address is None or self._fields is None:
            return _Message(None)
        inner = _Message(self._fields.get((address[0], _NESTED)))
        return inner.at(address[1:]) if address[1:] else inner

    def number(self, field: int, wire_type: int) -> float:
        """Protobuf leaves out a number that is zero."""
        if self._fields is None:
            return NAN
        bits = self._fields.get((field, wire_type), 0)
        stored, meant = _PACKINGS[wire_type]
        value = float(struct.unpack(meant, struct.pack(stored, bits))[0])
        return value if math.isfinite(value) else NAN


def _values(message: _Message, layout: Layout) -> tuple[float, ...]:
    position, gimbal = message.at(layout.position), message.at(layout.gimbal)
    lat, lon = position.number(2, _DOUBLE), position.number(3, _DOUBLE)
    # Some schemas write degrees without saying so. Degrees this small would lie in the Gulf of Guinea.
    if position.number(1, _VARINT) == 0 and abs(lat) <= math.pi / 2 and abs(lon) <= math.pi:
        lat, lon = math.degrees(lat), math.degrees(lon)
    height_m = message.at(layout.height).number(1, _FLOAT) / 1000
    pitch, roll, yaw = (gimbal.number(field, _VARINT) / 10 for field in (1, 2, 3))
    drone_yaw = message.at(layout.drone).number(3, _VARINT) / 10
    zoom = message.at(layout.zoom).number(1, _FLOAT)
    focal_mm = dji.zoomed(NAN, zoom)
    return *dji.on_earth(lat, lon), height_m, *dji.yaw_and_pitch(yaw, pitch, roll, drone_yaw), focal_mm
