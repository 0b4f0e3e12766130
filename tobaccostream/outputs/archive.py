"""`survey.npz`: all that is needed to reopen, correct and remap a run. It holds arrays and JSON, never pickles."""

import io
import json
import zipfile
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.outputs import evidence_store, gallery_store
from tobaccostream.records import FORMAT_VERSION, FieldMap, Gallery, Mark, Places, Run, Survey, Views

NAME = "survey.npz"
TABLES = ("views", "plants")
STORED_APART = (*TABLES, "shots", "evidence")


def packed(survey: Survey) -> bytes:
    field_map, (arrays, pictures) = survey.field_map, gallery_store.packed(survey.gallery)
    facts = {each.name: getattr(field_map, each.name) for each in fields(field_map) if each.name not in STORED_APART}
    about = {
        "format_version": FORMAT_VERSION,
        "run": asdict(survey.run),
        "shots": [astuple(shot) for shot in field_map.shots],
        "map": facts | {"marks": [astuple(mark) for mark in field_map.marks]},
        **pictures,
    }
    if field_map.evidence:
        measured, about["evidence"] = evidence_store.packed(field_map.evidence)
        arrays |= measured
    for table in TABLES:
        arrays |= {f"{table}.{key}": column for key, column in vars(getattr(field_map, table)).items()}
    arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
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
    if about["format_version"] == 1:
        _upgrade_from_1(arrays, about)

    def table(name: str) -> dict[str, np.ndarray]:
        return {key.partition(".")[2]: column for key, column in arrays.items() if key.startswith(f"{name}.")}

    field_map = FieldMap(
        tuple(map(evidence_store.shot_from, about["shots"])),
        Views(**table("views")),
        Places(**table("plants")),
        **about["map"] | {"marks": tuple(Mark(reason, tuple(figures)) for reason, figures in about["map"]["marks"])},
        evidence=evidence_store.unpacked(arrays, about["evidence"]) if "evidence" in about else None,
    )
    return field_map, Run(**about["run"]), gallery_store.unpacked(arrays, about)


def _upgrade_from_1(arrays: dict[str, np.ndarray], about: dict[str, Any]) -> None:
    """Format 1 placed all its looks on the earth or none, and kept no marks and no evidence."""
    arrays.setdefault("views.placed", np.full(len(about["shots"]), about["map"]["origin"] is not None))
    about["map"].setdefault("marks", [])
