"""A whole batch: find its surveys, count them, and keep its tables up to date."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tobaccostream.agronomy import boundary
from tobaccostream.options import Options
from tobaccostream.pipeline import batch, batch_plan, batch_tables
from tobaccostream.pipeline.batch_tables import Tables
from tobaccostream.sources import grouping
from tobaccostream.support.storage import held

CORES_PER_SURVEY = 4
LEAST_AT_ONCE = 2  # a count starts and ends on one core, so a second one has room even on two
BYTES_PER_SURVEY = 1_500_000_000  # above the peak of a count of 4K video or of a large orthomosaic


class Batch:
    """Making it checks the boundary and finds the surveys; `count` counts them."""

    def __init__(self, paths: list[Path], options: Options) -> None:
        self.root, self.options = Path(os.path.commonpath([each.resolve() for each in paths])), options
        self.stated = boundary.read(options.boundary) if options.boundary else boundary.Boundary([], [])
        self.found = grouping.gather(paths)

    def count(self, out: Path, executor: Executor, local: bool, say: Callable[[str], None] = lambda _: None) -> Tables:
        with held(out, "Wait for it to end, or give another folder."):
            tasks = batch_plan.plan(self.root, self.found, self.stated.plots, self.options, out)
            for number, task in enumerate(tasks, 1):
                say(f"Survey {number}: {task.title}{' (already counted)' if task.done else ''}")
            # The tables list every survey from the start, so a stopped batch's are neither stale nor short.
            known = {task.folder: batch.so_far(task) for task in tasks}

            def write_tables() -> Tables:
                return batch_tables.write(list(known.values()), self.found.unread, self.stated, out)

            with suppress(PermissionError):  # a table open in Excel must not end the batch; the last write reports it
                write_tables()
            for number, outcome in enumerate(batch.outcomes(tasks, executor, local), 1):
                known[outcome.task.folder] = outcome
                with suppress(PermissionError):
                    write_tables()
                say(f"{number} of {len(tasks)} done")
            return write_tables()


def usual_workers() -> int:
    """Return how many surveys the cores can use, and the free memory can hold."""
    by_cores = max((os.cpu_count() or 1) // CORES_PER_SURVEY, LEAST_AT_ONCE)
    return int(max(min(by_cores, psutil.virtual_memory().available // BYTES_PER_SURVEY), 1))


@contextmanager
def local_workers(workers: int | None = None) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(workers or usual_workers())
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        batch.end_workers()
