"""`survey.npz`: all that is needed to reopen, correct and remap a run. It holds arrays and JSON, never pickles.

A change is safe on disk sooner than the archive can be written again, so `changes.json` beside it may hold a newer run.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.outputs import evidence_store, gallery_store
from tobaccostream.records import FORMAT_VERSION, FieldMap, Gallery, Mark, Places, Run, Survey, Views

NAME, CHANGES = "survey.npz", "changes.json"
TABLES = ("views", "plants")
NEWER_FIELDS = ("drawn", "has_later_boundary")  # of a run, than the first release of this format
STORED_APART = (*TABLES, "shots", "evidence")


def packed(survey: Survey) -> bytes:
    field_map, (arrays, pictures) = survey.field_map, gallery_store.packed(survey.gallery)
    facts = {each.name: getattr(field_map, each.name) for each in fields(field_map) if each.name not in STORED_APART}
    about = {
        "format_version": FORMAT_VERSION,
        "run": _as_stored(survey.run),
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


def _as_stored(run: Run) -> dict[str, Any]:
    """A release refuses fields that it does not know, so the newer ones are there only when they are in use."""
    return {name: value for name, value in asdict(run).items() if value or name not in NEWER_FIELDS}


def run_as_json(run: Run) -> str:
    return json.dumps(vars(run))


def changes(folder: Path, run: Run) -> bytes:
    """Return the contents of `changes.json`. It names the archive that it amends, and means nothing to a later one."""
    with _opened(folder) as (file, _):
        return json.dumps({"amends": _checksum(file, "about"), "run": vars(run)}).encode()


def stamp(folder: Path) -> tuple[Any, ...]:
    """Return what is quick to find, and differs whenever the stored result may."""
    with _readable(folder):
        status = (folder / NAME).stat()
        return status.st_ino, status.st_mtime_ns, status.st_size, _changes_in(folder)


class State(NamedTuple):
    ground: int  # a checksum of where things are on the map
    counted: int  # and of all but the run
    run: Run


def state(folder: Path) -> State:
    """Return it without reading the arrays."""
    with _opened(folder) as (file, changed):
        about = _about(folder, file, changed)
        run, arrays = Run(**about.pop("run")), _checksum(file, *sorted(set(file.files) - {"about"}))
        return State(_checksum(file, "plants.xy", "views.to_map"), zlib.crc32(json.dumps(about).encode(), arrays), run)


@contextmanager
def _readable(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:  # it is a ValueError too, and names a better cause
        raise
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{folder} holds no result that can be opened: {NAME} is missing or damaged.") from error


@contextmanager
def _opened(folder: Path) -> Iterator[tuple[Any, bytes]]:
    with _readable(folder):
        changed = _changes_in(folder)  # first, as a writer removes it only once the archive has its contents
        with np.load(folder / NAME) as file:
            yield file, changed


def _changes_in(folder: Path) -> bytes:
    try:
        return (folder / CHANGES).read_bytes()
    except FileNotFoundError:
        return b""


def _checksum(file: Any, *names: str) -> int:
    return zlib.crc32(str([file.zip.getinfo(f"{name}.npy").CRC for name in names]).encode())


def _about(folder: Path, file: Any, changed: bytes) -> dict[str, Any]:
    about: dict[str, Any] = json.loads(file["about"].tobytes())
    if changed:
        about = _amended(folder, file, about, changed)
    if about["format_version"] > FORMAT_VERSION or about["run"].keys() - {each.name for each in fields(Run)}:
        raise InputError(f"{folder} was written by a newer tobaccostream. Upgrade to open it.")
    return about


def _amended(folder: Path, file: Any, about: dict[str, Any], changed: bytes) -> dict[str, Any]:
    try:
        newer = json.loads(changed)
        return about | {"run": newer["run"]} if newer["amends"] == _checksum(file, "about") else about
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder / CHANGES} is damaged. Remove it to open the result without its last few corrections."
        ) from error


def read(folder: Path) -> tuple[FieldMap, Run, Gallery]:
    with _opened(folder) as (file, changed):
        about, arrays = _about(folder, file, changed), dict(file)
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
