import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tobaccostream.commands.count import BROKE_OFF
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.pipeline import batch
from tobaccostream.sources import grouping
from tobaccostream.support.storage import typed_path

CORES_PER_SURVEY = 4


def run(arguments: Namespace) -> int:
    folder, model = typed_path(arguments.folder), arguments.model
    if model and model not in catalogue.shipped():
        model = str(catalogue.locate(model).resolve())
    if arguments.workers is not None and arguments.workers < 1:
        raise InputError("The number of workers must be 1 or more.")
    found = grouping.gather([folder])
    out = typed_path(arguments.out) if arguments.out else Path(f"{folder.resolve().name}-counts")
    tasks = batch.plan(found, out, model, arguments.device)
    for number, task in enumerate(tasks, 1):
        print(f"Survey {number}: {task.title}{' (already counted)' if task.done else ''}", file=sys.stderr)
    table = [{"survey": each.name, "notes": each.why} for each in found.unread]
    with _executor(arguments.scheduler, arguments.workers) as executor:
        out.mkdir(parents=True, exist_ok=True)
        for row in batch.rows(tasks, executor, local=not arguments.scheduler):
            table.append(row)
            batch.write_table(table, out / "surveys.csv")
            print(f"{len(table) - len(found.unread)} of {len(tasks)} done", file=sys.stderr, flush=True)
    batch.write_table(table, out / "surveys.csv")
    for row in sorted(table, key=lambda row: row["survey"]):
        count = f"{row['count']:,} plants" if "count" in row else "not counted"
        mark = "" if row.get("reliable") else f"{' (NOT RELIABLE)' * ('count' in row)}: {row['notes']}"
        print(f"{row['survey']}: {count}{mark}")
    print(f"The table is {out / 'surveys.csv'}")
    return 0 if all(row.get("complete") for row in table) else BROKE_OFF


@contextmanager
def _executor(scheduler: str | None, workers: int | None) -> Iterator[Executor]:
    if not scheduler:
        pool = ThreadPoolExecutor(workers or max((os.cpu_count() or 1) // CORES_PER_SURVEY, 1))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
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
