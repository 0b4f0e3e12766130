"""Write a survey's files into its folder: all of them, or none."""

import json
import tempfile
from pathlib import Path

from tobaccostream.outputs import archive, tables
from tobaccostream.records import Survey


def write(survey: Survey, folder: Path) -> None:
    """Raise OSError if the disk is full or a file is locked, leaving what was there as it was."""
    files = {archive.NAME: archive.packed(survey), **tables.files(survey)}
    if survey.gallery.mosaic:
        from tobaccostream.outputs import report

        files |= report.files(survey)
    files["summary.json"] = json.dumps(survey.summary, indent=2).encode() + b"\n"  # last, so it vouches for the rest
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
        for name, data in files.items():
            Path(staging, name).write_bytes(data)
            if (folder / name).exists():
                (folder / name).open("ab").close()  # Excel locks an open file; find that out before replacing any
        for name in files:
            Path(staging, name).replace(folder / name)
