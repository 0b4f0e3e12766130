"""Keep beside a batch's result what it was counted from, so that a second run knows whether it still holds."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tobaccostream.support.storage import replacing

NAME = "inputs.json"


@dataclass(frozen=True)
class Inputs:
    root: Path  # the folder that was searched
    files: dict[str, Path]  # by name: the footage, each .SRT, and the files that could not be read
    settings: dict[str, Any]  # whatever else decides the result, as JSON

    def record(self) -> dict[str, Any]:
        files = {name: {"stamp": _stamp(path), "sha256": digest(path)} for name, path in self.files.items()}
        return {"root": str(self.root), "settings": self.settings, "files": files}

    def match(self, record: dict[str, Any]) -> bool:
        """A file is read again only if it was touched or copied."""
        if record["settings"] != self.settings or record["files"].keys() != self.files.keys():
            return False
        pairs = ((path, record["files"][name]) for name, path in self.files.items())
        return all(_stamp(path) == was["stamp"] or digest(path) == was["sha256"] for path, was in pairs)

    def supersede(self, record: dict[str, Any]) -> bool:
        return record["root"] == str(self.root) and not self.files.keys().isdisjoint(record["files"])


def write(record: dict[str, Any], folder: Path) -> None:
    with replacing(folder / NAME) as partial:
        partial.write_text(json.dumps(record, indent=1))


def records(out: Path) -> dict[Path, dict[str, Any]]:
    """Return the record of each whole result in `out`. One whose record is damaged is counted afresh."""
    found = {}
    for path in sorted(out.glob(f"*/{NAME}")):
        try:
            record = json.loads(path.read_bytes())
        except ValueError:
            continue
        if path.with_name("summary.json").exists():
            found[path.parent] = record
    return found


def digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # the count names a file that cannot be read
        return None


def _stamp(path: Path) -> list[int]:
    if not path.exists():
        return []
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
