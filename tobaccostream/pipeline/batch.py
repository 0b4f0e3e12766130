"""Count many surveys, each into its own folder, here or on a cluster."""

import json
import multiprocessing
import shutil
import signal
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from tobaccostream.errors import InputError
from tobaccostream.pipeline import batch_inputs
from tobaccostream.pipeline.batch_plan import Task
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.files import Files
from tobaccostream.pipeline.job import Job
from tobaccostream.pipeline.rasters import Rasters

PENDING = "Not counted yet. If the batch was stopped, run it again."


@dataclass(frozen=True)
class Outcome:
    task: Task
    summary: dict[str, Any] | None
    failure: str | None = None


def so_far(task: Task) -> Outcome:
    return _stored(task) if task.done else Outcome(task, None, PENDING)


def outcomes(tasks: list[Task], executor: Executor, local: bool) -> Iterator[Outcome]:
    """Yield each survey's as it ends, those already counted first."""
    counted = [task.done for task in tasks]
    yield from (_stored(task) for task, done in zip(tasks, counted) if done)
    work = count_apart if local else count_one
    futures = {executor.submit(work, task): task for task, done in zip(tasks, counted) if not done}
    for future in as_completed(futures):
        error = future.exception()
        yield Outcome(futures[future], None, _cause(error)) if error else _stored(futures[future])


def count_one(task: Task, abandoned: Callable[[], bool] = lambda: False) -> None:
    """Count beside the final folder and then rename, so a worker killed at any moment leaves all or nothing."""
    if task.done:
        return
    working = task.folder.with_name(f".counting-{uuid.uuid4().hex}")
    try:
        record = task.inputs.record()  # first, so that a file which changes meanwhile is counted again next time
        counting = Counting(task.paths, task.options)
        assert isinstance(counting.footage, Files | Rasters)
        counting.footage.unread += task.lacking
        with closing(Job(counting, working).updates()) as updates:
            if any(abandoned() for _ in updates):
                return
        batch_inputs.write(record, working)
        if not task.done:
            working.rename(task.folder)
    finally:
        shutil.rmtree(working, ignore_errors=True)


def count_apart(task: Task) -> None:
    """Count in a process of its own, so that a crash in a decoder costs one survey."""
    context = multiprocessing.get_context("spawn")
    answer, reply = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(task, reply), name="tobaccostream-batch")
    with answer:
        with reply:
            worker.start()
        try:
            failure = answer.recv()
        except EOFError:
            failure = "The count was killed or crashed. Too little memory is one cause: try --workers 1."
    worker.join()
    if failure:
        raise InputError(failure)


def end_workers() -> None:
    for each in multiprocessing.active_children():
        if each.name == "tobaccostream-batch":
            each.terminate()


def _work(task: Task, reply: Connection) -> None:
    """A worker's whole life. It tidies up and ends when it is told to, or when the batch is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the batch too, which ends its workers
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    batch, failure = multiprocessing.parent_process(), None
    assert batch is not None
    try:
        count_one(task, abandoned=lambda: not batch.is_alive())
    except Exception as error:
        failure = _cause(error)
    with suppress(BrokenPipeError):
        reply.send(failure)


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"The count failed: {error!r}"


def summary_in(folder: Path) -> dict[str, Any] | None:
    try:
        return dict(json.loads((folder / "summary.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _stored(task: Task) -> Outcome:
    if summary := summary_in(task.folder):
        return Outcome(task, summary)
    return Outcome(task, None, f"{task.folder} holds no result that can be read. Remove it to count again.")
