"""Batches that the dashboard runs. What was asked is kept in the batch's folder, so it can go on after a restart."""

import json
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tobaccostream.dashboard import links, tasks
from tobaccostream.dashboard.channel import Channel
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.support.storage import new_folder, replacing

KIND = "batch"
_starting = threading.Lock()


def start(paths: list[Path], options: Options) -> Path:
    """Return the batch's folder. The same paths have the same one, where only what has changed is counted again."""
    named = [str(each.resolve()) for each in paths]
    asked = {"paths": named, "options": json.loads(json.dumps(asdict(replace(options, expected=None)), default=str))}
    with _starting:
        same = (each for each in links.known() if (request(each) or {}).get("paths") == named)
        out = next(same, None) or new_folder(Path.cwd().resolve() / f"{Path(named[0]).stem}-counts")
        if not running(out):
            with replacing(out / links.BATCH_REQUEST) as partial:
                partial.write_text(json.dumps(asked, indent=1))
            go_on(out)
        elif request(out) != asked:
            raise InputError(f"These are being counted with other settings, in {out.name}. Stop that batch first.")
    return out


def go_on(out: Path) -> None:
    tasks.start(_count, request(out), out, name=f"the batch {out.name}", same=(KIND, out))


def latest(out: Path) -> tasks.Task | None:
    return tasks.latest((KIND, out))


def running(out: Path) -> bool:
    task = latest(out)
    return bool(task and task.running)


def under_way() -> list[Path]:
    return [task.same[1] for task in tasks.under_way() if isinstance(task.same, tuple) and task.same[0] == KIND]


def request(out: Path) -> dict[str, Any] | None:
    """A batch that was begun in the terminal has none."""
    try:
        return dict(json.loads((out / links.BATCH_REQUEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _count(_channel: Channel, asked: dict[str, Any], out: Path) -> None:
    from tobaccostream.pipeline import batch_run

    options = Options(**asked["options"])
    options = replace(options, boundary=options.boundary and Path(options.boundary))
    with batch_run.local_workers() as workers:
        batch_run.Batch([Path(each) for each in asked["paths"]], options).count(out, workers, local=True)
