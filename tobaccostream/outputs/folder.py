"""Write a survey's files into its folder: all of them, or none. No file there is ever out of date."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tobaccostream.outputs import archive, tables
from tobaccostream.records import Survey
from tobaccostream.support.storage import new_folder

SUMMARY = "summary.json"
DERIVED = (
    *("report.html", "crew.html", "map.jpg", "plots.csv", "plants.csv", "gaps.csv", "bare_areas.csv", "outside.csv"),
    *("gaps.kml", "gaps.gpx", "plots.geojson", "plants.geojson", "gaps.geojson", "rows.geojson"),
    *("bare_areas.geojson", "outside.geojson"),
)
OUT_OF_DATE = "out-of-date"  # where the derived files wait, between a change and their being written again


def write(survey: Survey, folder: Path) -> None:
    """Raise OSError if the disk is full or a file is locked, leaving what was there as it was."""
    with staged(files(survey), folder) as ready:
        put(ready, folder)


def files(survey: Survey) -> dict[str, bytes]:
    made = {archive.NAME: archive.packed(survey), **tables.files(survey)}
    if survey.gallery.mosaic:
        from tobaccostream.outputs import report

        made |= report.files(survey)
    return made | {SUMMARY: _summary(survey)}  # last, so it vouches for the rest


@contextmanager
def staged(made: dict[str, bytes], folder: Path) -> Iterator[list[Path]]:
    """Write files out of sight, from where they can be moved into the folder in an instant."""
    # Not tempfile's: on Windows, files keep its private permissions when they are moved out.
    staging, is_amended = new_folder(folder / ".partial"), (folder / archive.NAME).exists()
    try:
        for name, data in made.items():
            (staging / name).write_bytes(data)
            if is_amended and name in (archive.NAME, archive.CHANGES):  # these must outlast a power cut
                with (staging / name).open("ab") as file:
                    os.fsync(file.fileno())
        yield [staging / name for name in made]
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def put(ready: list[Path], folder: Path) -> None:
    """Put in all of a survey's files, and take away those that it no longer has."""
    _move_in(ready, folder)
    for name in DERIVED:
        (folder / OUT_OF_DATE / name).unlink(missing_ok=True)
    with suppress(OSError):  # there is none, or the user has put something in it
        (folder / OUT_OF_DATE).rmdir()
    (folder / archive.CHANGES).unlink(missing_ok=True)


def note(survey: Survey, folder: Path) -> None:
    """Keep a change to the run at once, whatever the size of the field, and set aside the files that it outdates."""
    made = {archive.CHANGES: archive.changes(folder, survey.run), SUMMARY: _summary(survey)}
    with staged(made, folder) as ready:
        _move_in(ready, folder)


def names(survey: Survey) -> list[str]:
    """Return the names of the derived files that `files` would make."""
    on_earth, has_pictures = bool(survey.field_map.origin), bool(survey.gallery.mosaic)
    is_made = {name: on_earth for name in DERIVED if name.endswith((".geojson", ".kml", ".gpx"))}
    is_made |= dict.fromkeys(("report.html", "crew.html", "map.jpg"), has_pictures)
    is_made |= dict.fromkeys(("plots.geojson", "outside.csv"), bool(survey.plots))
    is_made["outside.geojson"] &= bool(survey.plots)
    is_made["plots.csv"] = bool(survey.run.plots)
    return [name for name in DERIVED if is_made.get(name, True)]


def is_of(survey: Survey, folder: Path) -> bool:
    """Whether the files there have this survey's figures. An earlier release may have worked out others."""
    return (folder / SUMMARY).is_file() and (folder / SUMMARY).read_bytes() == _summary(survey)


def is_behind(folder: Path) -> bool:
    """Whether the derived files have yet to follow a change."""
    return (folder / archive.CHANGES).exists() or any((folder / OUT_OF_DATE / name).exists() for name in DERIVED)


def _summary(survey: Survey) -> bytes:
    return json.dumps(survey.summary, indent=2).encode() + b"\n"


def _move_in(ready: list[Path], folder: Path) -> None:
    """Derived files that are not among these are set aside first."""
    names = {each.name for each in ready}
    present = {name for name in names.union(DERIVED) if (folder / name).exists()}
    for name in present:
        (folder / name).open("ab").close()  # Excel locks an open file; find that out before replacing any
    for name in present - names:
        (folder / OUT_OF_DATE).mkdir(exist_ok=True)
        (folder / name).replace(folder / OUT_OF_DATE / name)
    for each in ready:
        each.replace(folder / each.name)
