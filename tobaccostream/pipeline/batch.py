"""Count many surveys, each into its own folder, here or on a cluster."""

import hashlib
import json
import multiprocessing
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tobaccostream
from tobaccostream.errors import InputError
from tobaccostream.outputs.tables import as_csv, as_text
from tobaccostream.sources import grouping
from tobaccostream.support.storage import replacing

FIGURES = ("count", "complete", "reliable", "possible_doubles", "missing_plants", "stand_percent", "plants_per_ha")
COLUMNS = ("survey", *FIGURES, "folder", "notes")


@dataclass(frozen=True)
class Task:
    title: str
    paths: tuple[Path, ...]
    folder: Path
    model: str | None
    device: str | None

    @property
    def done(self) -> bool:
        return (self.folder / "summary.json").exists()


def plan(found: grouping.Found, out: Path, model: str | None, device: str | None) -> list[Task]:
    """A folder's name holds a digest of its files and model, so a survey that gains a file is counted afresh."""
    tasks = []
    for survey in found.surveys:
        identity = json.dumps([model, [(each.name, each.path.stat().st_size) for each in survey]])
        folder = out.resolve() / f"{survey[0].path.stem}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
        tasks.append(Task(found.describe(survey), tuple(each.path.resolve() for each in survey), folder, model, device))
    return tasks


def count_one(task: Task) -> None:
    """Count beside the final folder and then rename, so a worker killed at any moment leaves all or nothing."""
    if task.done:
        return
    working = Path(tempfile.mkdtemp(prefix=".counting-", dir=task.folder.parent))
    try:
        tobaccostream.count(task.paths, working / "out", model=task.model, device=task.device)
        if not task.done:
            (working / "out").rename(task.folder)
    finally:
        shutil.rmtree(working, ignore_errors=True)


def count_apart(task: Task) -> None:
    """Count in a process of its own, so that a crash in a decoder costs one survey."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(count_one, task).result()


def rows(tasks: list[Task], executor: Executor, local: bool) -> Iterator[dict[str, Any]]:
    """Yield a row for each survey as it ends, those already counted first."""
    waiting = [task for task in tasks if not task.done]
    yield from (_row(task) for task in tasks if task not in waiting)
    futures = {executor.submit(count_apart if local else count_one, task): task for task in waiting}
    for future in as_completed(futures):
        error = future.exception()
        cause = str(error) if isinstance(error, InputError) else f"The count failed: {error!r}"
        yield {"survey": futures[future].title, "notes": cause} if error else _row(futures[future])


def _row(task: Task) -> dict[str, Any]:
    summary = json.loads((task.folder / "summary.json").read_bytes())
    figures = {key: summary[key] for key in FIGURES}
    return {"survey": task.title, **figures, "folder": task.folder.name, "notes": " ".join(summary["warnings"])}


def write_table(table: list[dict[str, Any]], path: Path) -> None:
    cells = ([row.get(key) for key in COLUMNS] for row in sorted(table, key=lambda row: row["survey"]))
    with replacing(path) as partial:
        partial.write_bytes(as_csv(COLUMNS, ([as_text(c) if isinstance(c, str) else c for c in row] for row in cells)))
