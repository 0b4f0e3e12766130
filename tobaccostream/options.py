"""What a user may say about a count. None of it is needed."""

import math
import os
from dataclasses import dataclass
from typing import Any

from tobaccostream.errors import InputError

PathLike = str | os.PathLike[str]
# Wide of any real field or flight, yet narrow enough to catch centimetres and inches.
POSSIBLE_M = {"row_spacing": (0.3, 3), "plant_spacing": (0.1, 2), "height": (0.5, 150)}
NO_ROW_SPACING = "A contract's plant spacing needs its row spacing too."


@dataclass(frozen=True, kw_only=True)
class Options:
    model: PathLike | None = None  # a shipped model's name, or a training folder
    device: str | None = None  # auto, cpu, cuda or cuda:N
    boundary: Any = None  # a Shapefile, GeoPackage, KML, KMZ or GeoJSON file; or a geometry, dict or GeoDataFrame
    expected: int | None = None  # a ground count to compare with
    height: float | None = None  # metres above the crop, for the scale
    row_spacing: float | None = None  # metres, for the scale where nothing else gives one
    plant_spacing: float | None = None  # metres; with the row spacing, it gives the places owed by a contract
    debug: bool = False  # also draw each link between two looks
    video: bool = False  # also write annotated.mp4
    mosaic: bool = False  # also write mosaic.tif
    listen: bool = False  # wait for an RTMP push at the address
    record: bool = False  # keep a live feed's stream
    duration: float | None = None  # seconds of a live feed to count

    def __post_init__(self) -> None:
        for name in ("expected", "height", "row_spacing", "plant_spacing", "duration"):
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and value > 0):
                raise InputError(f"The {name.replace('_', ' ')} must be above zero, not {value}.")
        for name, (least, most) in POSSIBLE_M.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise InputError(
                    f"The {name.replace('_', ' ')} is in metres, from {least:g} to {most:g}, so it cannot be {value:g}."
                )
