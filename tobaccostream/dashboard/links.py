"""Each run's lasting address.

A key is made from the folder's place on the disk, so it means the same after a restart, and never another folder.
It opens only a run under the dashboard's own folder, or one elsewhere that the user has opened by its path.
"""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tobaccostream.support.storage import replacing

PARAMETER = "run"
ELSEWHERE = ".runs-elsewhere.json"  # in the dashboard's folder: the runs that a search of it would not find
BATCH_REQUEST = "batch-request.json"  # what the dashboard was asked to count as a batch
BATCH_FILES = {"batch.json", BATCH_REQUEST}
SEARCH_DEPTH = 2  # a batch's results lie in a folder of their own
NAME_LETTERS = 40  # of the folder's name, so that a bookmark says what it is
_NAMED_AS_A_COUNT = re.compile(r".*-count(-\d+)*")
_folders: dict[str, Path] = {}
_remembering = threading.Lock()


def key(folder: Path) -> str:
    """Return the folder's key, which is safe anywhere in an address. The folder need not hold a result yet."""
    folder = folder.resolve()
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder.name)[:NAME_LETTERS].strip("-")
    made = f"{name or 'run'}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:10]}"
    _folders[made] = folder
    return made


def folder(wanted: str | None) -> Path | None:
    """Return the folder that has this key, if it still exists."""
    if wanted and wanted not in _folders:
        for each in known():
            key(each)
    found = _folders.get(wanted or "")
    return found if found and found.is_dir() else None


def address(run: Path) -> str:
    """Return the address of a run's page, relative to any page of the dashboard."""
    return f"./?{PARAMETER}={key(run)}"


def known() -> list[Path]:
    """Return every run's folder: finished, under way or broken."""
    elsewhere = (path for path in map(Path, _remembered()) if os.path.isdir(path))  # noqa: PTH112  (never raises)
    return list(dict.fromkeys([*runs_in(Path.cwd().resolve()), *elsewhere]))


def is_batch(run: Path) -> bool:
    return any((run / name).exists() for name in BATCH_FILES)


def remember(runs: list[Path]) -> None:
    """List these runs from now on, and keep their addresses alive, wherever they lie."""
    with _remembering:
        listed = set(known())
        if added := [str(path) for path in map(Path.resolve, runs) if path not in listed]:
            with suppress(OSError), replacing(Path(ELSEWHERE)) as partial:  # a read-only folder can still show them
                partial.write_text(json.dumps([*_remembered(), *added], indent=1))


def runs_in(parent: Path, depth: int = SEARCH_DEPTH) -> Iterator[Path]:
    """Yield the folder if it is a run's, and the runs in it. Hidden folders and those that cannot be read have none."""
    try:
        with os.scandir(parent) as listing:
            entries = {entry.name: entry.is_dir() for entry in listing}
    except OSError:
        return
    subfolders = [name for name, is_dir in entries.items() if is_dir and not name.startswith(".")]
    is_result = "survey.npz" in entries or {"summary.json", "plants.csv"} <= entries.keys()
    is_begun = _NAMED_AS_A_COUNT.fullmatch(parent.name) and not subfolders  # under way, or ended with nothing saved
    if holds_batch := not BATCH_FILES.isdisjoint(entries):
        depth = SEARCH_DEPTH  # to reach the results that it has set aside
    if is_result or is_begun or holds_batch:
        yield parent.resolve()
    for name in subfolders if depth else ():
        yield from runs_in(parent / name, depth - 1)


def _remembered() -> list[str]:
    try:
        return [each for each in json.loads(Path(ELSEWHERE).read_bytes()) if isinstance(each, str)]
    except (OSError, ValueError, TypeError):
        return []
