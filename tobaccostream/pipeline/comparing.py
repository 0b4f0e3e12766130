"""Compare stored results of one field, and write what changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from tobaccostream.agronomy.assessment import assess
from tobaccostream.agronomy.change import comparing, figures, series
from tobaccostream.agronomy.change.day import Day
from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike
from tobaccostream.outputs import archive, folder
from tobaccostream.outputs.change import files, pictures
from tobaccostream.pipeline import surveying
from tobaccostream.records import Mark, Survey
from tobaccostream.records.comparison import Comparison
from tobaccostream.registration.maps.settings import GROW
from tobaccostream.support import threads
from tobaccostream.support.storage import claimed, require_empty, typed_path

NEVER_OVERWRITTEN = "Earlier results are never overwritten: give another folder."


def compare(results: Sequence[PathLike | Survey], out: PathLike | None = None, boundary: Any = None) -> Comparison:
    if len(results) < 2:
        raise InputError("A comparison needs two results or more: the earlier, and then the later.")
    paths = [typed_path(each).resolve() for each in results if not isinstance(each, Survey)]
    if len(set(paths)) < len(paths):
        raise InputError("The same result is given twice. Give one for each day.")
    if out is not None:
        require_empty(typed_path(out), NEVER_OVERWRITTEN)
    said = surveying.said_of_the_field(Options(boundary=boundary))
    days = list(threads.mapped(partial(_day, said=said), results, 2))
    if said and not any(day.survey.field_map.origin for day in days):
        raise InputError("A boundary cannot be laid on these results, as none of them has a place on the earth.")
    names = [name_of(each) for each in results]

    # Every date is held against the first, whose rows are the fullest.
    comparisons = []
    for day, name in zip(days[1:], names[1:]):
        try:
            comparisons.append(comparing.compare(days[0], day))
        except InputError as error:
            raise InputError(f"{names[0]} and {name} cannot be compared. {error}") from error
    comparison = _with_series(comparisons, names) if len(comparisons) > 1 else comparisons[0]
    summary = comparison.summary | {"results": names}
    comparison = replace(comparison, summary=summary)
    if out is not None:
        made = files.of(comparison)
        with claimed(typed_path(out), NEVER_OVERWRITTEN), folder.staged(made, typed_path(out)) as ready:
            folder.put(ready, typed_path(out))
    return comparison


def name_of(result: PathLike | Survey) -> str:
    return result.run.sources[0] if isinstance(result, Survey) else typed_path(result).resolve().name


def _day(result: PathLike | Survey, said: dict[str, Any]) -> Day:
    """A boundary is laid only on a result that is on the earth. The others share its plots through the match."""
    if isinstance(result, Survey):
        is_bounded = said and result.field_map.origin
        survey = assess(result.field_map, replace(result.run, **said), result.gallery) if is_bounded else result
    elif typed_path(result).is_file():
        raise InputError(f"{result} is a file. Count each day's footage first, and compare the folders of results.")
    else:
        field_map, run, gallery = archive.read(typed_path(result))
        survey = assess(field_map, replace(run, **said) if field_map.origin else run, gallery)
    if (plants := survey.count + len(survey.outside)) < GROW.least_plants:
        raise InputError(
            f"{name_of(result)} has {plants} plants, and it takes {GROW.least_plants} to recognise a field. For a total"
            " loss, count the later flight with the field's boundary."
        )
    return Day.of(survey, pictures.greenness_on(survey.gallery))


def _with_series(comparisons: list[Comparison], names: list[str]) -> Comparison:
    """Return the first date against the last, with the table of all, and the marks of those between."""
    last, marks = comparisons[-1], []
    for name, each in zip(names[1:], comparisons[:-1]):
        marks += [
            Mark(f"Against {name}: {reason}", ())
            for reason in each.summary["unreliable_because"]
            if reason not in last.summary["unreliable_because"]
        ]
    for before, after in pairwise(comparisons):
        marks += figures.of_the_dates(before.later, after.later)
    reasons = [mark.reason for mark in marks]
    added = {
        "reliable": last.reliable and not marks,
        "unreliable_figures": last.summary["unreliable_figures"] + ["stand_over_time"] * bool(marks),
        "unreliable_because": last.summary["unreliable_because"] + reasons,
        "warnings": reasons + last.summary["warnings"],
        "stand_over_time": series.stand_over_time(comparisons, names),
    }
    return replace(last, summary=last.summary | added)
