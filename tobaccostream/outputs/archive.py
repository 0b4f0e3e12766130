"""`survey.npz`: all that is needed to reopen and correct a run. It holds arrays and JSON, never pickles."""

import io
import json
import zipfile
from dataclasses import asdict, astuple, fields
from pathlib import Path

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.outputs import gallery_store
from tobaccostream.records import FORMAT_VERSION, FieldMap, Fix, Gallery, Mark, Places, Run, Shot, Survey, Views

NAME = "survey.npz"


def packed(survey: Survey) -> bytes:
    field_map, (arrays, pictures) = survey.field_map, gallery_store.packed(survey.gallery)
    facts = {each.name: getattr(field_map, each.name) for each in fields(field_map)[3:]}
    about = {
        "format_version": FORMAT_VERSION,
        "run": asdict(survey.run),
        "shots": [astuple(shot) for shot in field_map.shots],
        "map": facts | {"marks": [astuple(mark) for mark in field_map.marks]},
        **pictures,
    }
    arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    for table in ("views", "plants"):
        arrays |= {f"{table}.{key}": column for key, column in vars(getattr(field_map, table)).items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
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
        Shot(source, index, time_s, tuple(size), Fix(*fix), *map(tuple, window))
        for source, index, time_s, size, fix, *window in about["shots"]
    )
    facts = about["map"] | {
        "marks": tuple(Mark(reason, tuple(figures)) for reason, figures in about["map"].get("marks", ()))
    }
    views = {"placed": np.full(len(shots), facts["origin"] is not None)} | table("views")
    field_map = FieldMap(shots, Views(**views), Places(**table("plants")), **facts)
    return field_map, Run(**about["run"]), gallery_store.unpacked(arrays, about)
