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
from tobaccostream.support.storage import typed_path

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

    ended: list[batch.Outcome] = []

    def tables() -> tuple[list[Row], list[Row]]:
        return batch_tables.survey_rows(ended, found.unread), batch_tables.plot_rows(ended, stated.plots)

    with _executor(arguments.scheduler, arguments.workers) as executor:
        out.mkdir(parents=True, exist_ok=True)
        tasks = batch_plan.plan(folder, found, stated.plots, options, out)
        for number, task in enumerate(tasks, 1):
            print(f"Survey {number}: {task.title}{' (already counted)' if task.done else ''}", file=sys.stderr)
        for outcome in batch.outcomes(tasks, executor, local=not arguments.scheduler):
            ended.append(outcome)
            with suppress(PermissionError):  # a table open in Excel must not end the batch; the last write reports it
                batch_tables.write(*tables(), out)
            print(f"{len(ended)} of {len(tasks)} done", file=sys.stderr, flush=True)
    surveys, plots = tables()
    if not plots and (out / "plots.csv").exists():  # an earlier run's, which these results may no longer bear out
        (out / batch_plan.EARLIER).mkdir(exist_ok=True)
        (out / "plots.csv").replace(out / batch_plan.EARLIER / "plots.csv")
    batch_tables.write(surveys, plots, out)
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
