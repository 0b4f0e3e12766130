"""`survey.npz`: all that is needed to reopen and correct a run. It holds arrays and JSON, never pickles."""

import io
import json
import zipfile
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.records import FieldMap, Fix, Gallery, Places, Run, Shot, Survey, Views

NAME = "survey.npz"
FORMAT_VERSION = 1


def packed(survey: Survey) -> bytes:
    field_map, gallery = survey.field_map, survey.gallery
    about = {
        "format_version": FORMAT_VERSION,
        "run": asdict(survey.run),
        "shots": [(s.source, s.index, s.time_s, s.size, astuple(s.fix)) for s in field_map.shots],
        "map": {key: getattr(field_map, key) for key in ("possible_doubles", "set_aside", "scale_from", "origin")},
        "crop_bytes": [len(crop) for crop in gallery.crops],
    }
    arrays: dict[str, Any] = {"to_mosaic": gallery.to_mosaic, "crop_xy": gallery.crop_xy}
    for key, data in (
        ("about", json.dumps(about).encode()),
        ("mosaic", gallery.mosaic),
        ("crops", b"".join(gallery.crops)),
    ):
        arrays[key] = np.frombuffer(data, np.uint8)
    for table in ("views", "plants"):
        arrays |= {f"{table}.{key}": column for key, column in vars(getattr(field_map, table)).items()}
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def read(folder: Path) -> tuple[FieldMap, Run, Gallery]:
    try:
        with np.load(folder / NAME) as file:
            arrays = dict(file)
        about = json.loads(arrays["about"].tobytes())
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{folder} holds no result that can be opened: {NAME} is missing or damaged.") from error
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a newer tobaccostream. Upgrade to open it.")

    def table(name: str) -> dict[str, np.ndarray]:
        return {key.partition(".")[2]: column for key, column in arrays.items() if key.startswith(f"{name}.")}

    shots = tuple(
        Shot(source, index, time_s, tuple(size), Fix(*fix)) for source, index, time_s, size, fix in about["shots"]
    )
    field_map = FieldMap(shots, Views(**table("views")), Places(**table("plants")), **about["map"])
    crops = tuple(each.tobytes() for each in np.split(arrays["crops"], np.cumsum(about["crop_bytes"], dtype=int))[:-1])
    gallery = Gallery(arrays["mosaic"].tobytes(), arrays["to_mosaic"], arrays["crop_xy"], crops)
    return field_map, Run(**about["run"]), gallery
