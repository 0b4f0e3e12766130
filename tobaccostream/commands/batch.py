import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from tobaccostream.commands.count import BROKE_OFF
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.pipeline import batch_run, batch_tables
from tobaccostream.pipeline.batch_tables import Row
from tobaccostream.support.storage import typed_path


def run(arguments: Namespace) -> int:
    folder, model = typed_path(arguments.folder), arguments.model
    if model and model not in catalogue.shipped():
        model = catalogue.locate(model).resolve()
    if arguments.workers is not None and arguments.workers < 1:
        raise InputError("The number of workers must be 1 or more.")
    outlines = typed_path(arguments.boundary).resolve() if arguments.boundary else None
    batch = batch_run.Batch([folder], Options(model=model, device=arguments.device, boundary=outlines))
    out = typed_path(arguments.out) if arguments.out else Path(f"{folder.resolve().name}-counts")

    local = not arguments.scheduler
    with batch_run.local_workers(arguments.workers) if local else _cluster(arguments.scheduler) as executor:
        tables = batch.count(out, executor, local, lambda line: print(line, file=sys.stderr, flush=True))
    surveys, plots = tables.surveys, tables.plots
    print("\n".join([*map(_line, surveys), *tables.notes, *batch_tables.about_plots(plots)]))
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


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise InputError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"') from error
    except (OSError, ValueError) as error:
        raise InputError(f"There is no Dask scheduler at {scheduler}.") from error
    with client:
        yield client.get_executor(pure=False)
