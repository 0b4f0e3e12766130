"""Write a survey's files into its folder: all of them, or none."""

import json
import shutil
from pathlib import Path

from tobaccostream.outputs import archive, tables
from tobaccostream.records import Survey
from tobaccostream.support.storage import new_folder


def write(survey: Survey, folder: Path) -> None:
    """Raise OSError if the disk is full or a file is locked, leaving what was there as it was."""
    files = {archive.NAME: archive.packed(survey), **tables.files(survey)}
    if survey.gallery.mosaic:
        from tobaccostream.outputs import report

        files |= report.files(survey)
    files["summary.json"] = json.dumps(survey.summary, indent=2).encode() + b"\n"  # last, so it vouches for the rest
    # Not tempfile's: on Windows, files keep its private permissions when they are moved out.
    staging = new_folder(folder / ".partial")
    try:
        for name, data in files.items():
            (staging / name).write_bytes(data)
            if (folder / name).exists():
                (folder / name).open("ab").close()  # Excel locks an open file; find that out before replacing any
        for name in files:
            (staging / name).replace(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
