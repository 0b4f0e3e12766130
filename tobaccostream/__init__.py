"""Count tobacco plants in drone video, each plant once.

survey = tobaccostream.count("flight.mp4")
print(survey.count, survey.reliable)
"""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike

if TYPE_CHECKING:
    from tobaccostream.pipeline.footage import Source
    from tobaccostream.records import Survey, Update
    from tobaccostream.records.comparison import Comparison
    from tobaccostream.training.teaching.lesson import Lesson

__all__ = ["InputError", "audit", "compare", "count", "remap", "reopen", "stream", "teach"]


def stream(source: Source, out: PathLike | None = None, **options: Any) -> Generator[Update, None, None]:
    """Yield updates as the source is counted; the last has the survey. Files are written only if `out` is given.

    `options` are the fields of `tobaccostream.options.Options`. Unusable input raises InputError.
    """
    from tobaccostream.pipeline.count import Counting
    from tobaccostream.pipeline.job import Job
    from tobaccostream.support import blas, threads

    chosen = Options(**options)
    if out is None and (chosen.video or chosen.mosaic or chosen.record or chosen.debug):
        raise InputError(
            "An annotated video, a mosaic, a recording or debugging needs `out`, the folder to write it in."
        )
    counting = Counting(source, chosen)
    updates = counting.updates() if out is None else Job(counting, out).updates()
    with blas.one_thread(), threads.closed_at_exit(updates):
        yield from updates


def count(source: Source, out: PathLike | None = None, **options: Any) -> Survey:
    """Count videos, photos, a raster, a folder, a live address or a BGR array. Arguments are those of `stream`."""
    survey = deque(stream(source, out, **options), maxlen=1)[0].survey
    assert survey is not None
    return survey


def reopen(folder: PathLike) -> Survey:
    """Return the survey that a result folder holds, with its corrections."""
    from tobaccostream.pipeline import stored

    return stored.reopen(folder)


def remap(folder: PathLike, out: PathLike | None = None, **options: Any) -> Survey:
    """Map a stored result again from its looks and links, without decoding. Files are written only if `out` is given.

    `options` are `boundary`, `expected`, `height`, `row_spacing` and `plant_spacing`.
    """
    from tobaccostream.pipeline import stored

    if unknown := options.keys() - set(stored.REMAP_OPTIONS):
        raise InputError(f"{', '.join(sorted(unknown))} cannot be changed without counting again.")
    return stored.remap(folder, out, Options(**options))


def audit(
    folder: PathLike, footage: PathLike | Sequence[PathLike] | None = None, seed: int | None = None, more: bool = False
) -> Survey:
    """Draw cells to check into the result's `audit` folder; once they are checked, put the estimate in its summary.

    `footage` is where the footage is now, if it has moved. `more` draws further cells.
    """
    from tobaccostream.pipeline import auditing

    return auditing.audit(folder, footage, seed, more)


def teach(folder: PathLike, out: PathLike | None = None, **options: Any) -> Lesson:
    """Teach a model from a result's checked cells and corrections. Count with it by `model=lesson.model`.

    `options` are `model`, `footage`, `device`, `steps`, `minutes`, `rate` and `seed`, as for `tobaccostream train`.
    """
    from tobaccostream.training.teaching import lesson

    return lesson.teach(folder, out, **options)


def compare(*results: PathLike | Survey, out: PathLike | None = None, boundary: Any = None) -> Comparison:
    """Say which plants died and which gaps were replanted between results of one field, given in the order flown.

    Files are written only if `out` is given. Results that cannot be proved to share ground raise InputError.
    """
    from tobaccostream.pipeline import comparing

    return comparing.compare(results, out, boundary)
