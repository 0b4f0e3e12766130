import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from tobaccostream.agronomy import boundary
from tobaccostream.commands.count import BROKE_OFF
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.pipeline import batch, batch_plan, batch_tables
from tobaccostream.pipeline.batch_tables import Row
from tobaccostream.sources import grouping
from tobaccostream.support.storage import held, typed_path

CORES_PER_SURVEY = 4


def run(arguments: Namespace) -> int:
    folder, model = typed_path(arguments.folder), arguments.model
    if model and model not in catalogue.shipped():
        model = catalogue.locate(model).resolve()
    if arguments.workers is not None and arguments.workers < 1:
        raise InputError("The number of workers must be 1 or more.")
    outlines = typed_path(arguments.boundary).resolve() if arguments.boundary else None
    stated = boundary.read(outlines) if outlines else boundary.Boundary([], [])
    options = Options(model=model, device=arguments.device, boundary=outlines)
    found = grouping.gather([folder])
    out = typed_path(arguments.out) if arguments.out else Path(f"{folder.resolve().name}-counts")

    with (
        _executor(arguments.scheduler, arguments.workers) as executor,
        held(out, "Wait for it to end, or give another folder."),
    ):
        tasks = batch_plan.plan(folder, found, stated.plots, options, out)
        for number, task in enumerate(tasks, 1):
            print(f"Survey {number}: {task.title}{' (already counted)' if task.done else ''}", file=sys.stderr)
        # The tables list every survey from the start, so those that a stopped batch leaves are neither stale nor short.
        known = {task.folder: batch.so_far(task) for task in tasks}

        def write_tables() -> tuple[list[Row], list[Row]]:
            return batch_tables.write(list(known.values()), found.unread, stated.plots, out)

        with suppress(PermissionError):  # a table open in Excel must not end the batch; the last write reports it
            write_tables()
        for number, outcome in enumerate(batch.outcomes(tasks, executor, local=not arguments.scheduler), 1):
            known[outcome.task.folder] = outcome
            with suppress(PermissionError):
                write_tables()
            print(f"{number} of {len(tasks)} done", file=sys.stderr, flush=True)
        surveys, plots = write_tables()
    print("\n".join([*map(_line, surveys), *stated.notes, *_about_plots(plots)]))
    print(
        f"The tables are {out / 'surveys.csv'} and {out / 'plots.csv'}"
        if plots
        else f"The table is {out / 'surveys.csv'}"
    )
    return 0 if all(row.get("complete") for row in surveys) else BROKE_OFF


def _line(row: Row) -> str:
    if "count" not in row:
        return f"{row['survey']}: not counted: {row['notes']}"
    return f"{row['survey']}: {row['count']:,} plants" + ("" if row["reliable"] else f" (NOT RELIABLE): {row['notes']}")


def _about_plots(plots: list[Row]) -> list[str]:
    if not plots:
        return []
    counted = [row for row in plots if row["count"] is not None]
    lines = [f"{len(counted)} of {len(plots)} plots were surveyed, {sum(row['reliable'] for row in counted)} reliably."]
    if repeated := sum(bool(row["other_surveys"]) for row in plots):
        lines.append(f"Plots in more than one survey: {repeated}. Each has one row, and other_surveys names the rest.")
    return lines


@contextmanager
def _executor(scheduler: str | None, workers: int | None) -> Iterator[Executor]:
    if not scheduler:
        pool = ThreadPoolExecutor(workers or max((os.cpu_count() or 1) // CORES_PER_SURVEY, 1))
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            batch.end_workers()
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise InputError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"') from error
    except (OSError, ValueError) as error:
        raise InputError(f"There is no Dask scheduler at {scheduler}.") from error
    with client:
        yield client.get_executor(pure=False)
