"""Compare stored results of one field, and write what changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tobaccostream.agronomy.assessment import assess
from tobaccostream.agronomy.change import comparing, series
from tobaccostream.agronomy.change.day import Day
from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike
from tobaccostream.outputs import folder
from tobaccostream.outputs.change import files, pictures
from tobaccostream.pipeline import restating, stored, surveying
from tobaccostream.records import Survey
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
    if said and not (days[0].survey.plots or days[-1].survey.plots):
        is_on_earth = days[0].survey.field_map.origin or days[-1].survey.field_map.origin
        cause = "lies on its plots" if is_on_earth else "has a place on the earth"
        raise InputError(f"The boundary cannot be used, as neither the first result nor the last {cause}.")
    names = [name_of(each) for each in results]

    # Every date is held against the first, whose rows are the fullest.
    matches, comparisons = [], list[Comparison]()
    for day, name in zip(days[1:], names[1:]):
        try:
            matches.append(comparing.matched(days[0], day))
        except InputError as error:
            raise InputError(f"{names[0]} and {name} cannot be compared. {error}") from error
        comparisons.append(comparing.compare(matches[-1], comparisons))
    comparison = series.of(matches, comparisons, names) if len(comparisons) > 1 else comparisons[0]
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
    if isinstance(result, Survey):
        survey = result
    elif typed_path(result).is_file():
        raise InputError(f"{result} is a file. Count each day's footage first, and compare the folders of results.")
    else:
        survey = stored.reopen(result)
    if said:
        # A boundary is laid only on a result that is on the earth. The others share its plots through the match.
        # Its bare areas need no new search for green, as each death is checked on the mosaic.
        run = replace(restating.without_plot(survey, None), has_later_boundary=survey.run.has_later_boundary)
        survey = assess(survey.field_map, replace(run, **said) if survey.field_map.origin else run, survey.gallery)
    if (plants := survey.count + len(survey.outside)) < GROW.least_plants:
        raise InputError(
            f"{name_of(result)} has {plants} plants, and it takes {GROW.least_plants} to recognise a field. For a total"
            " loss, count the later flight with the field's boundary."
        )
    return Day.of(survey, pictures.greenness_on(survey.gallery))
