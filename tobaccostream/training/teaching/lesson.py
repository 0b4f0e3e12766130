"""Teach a model from a result, judge it on the checks held out, and write its folder."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path

from tobaccostream.detection import catalogue, runtimes
from tobaccostream.errors import InputError
from tobaccostream.options import PathLike
from tobaccostream.pipeline import auditing, rechecking, revisiting, stored
from tobaccostream.pipeline.footage import listed
from tobaccostream.records import Run
from tobaccostream.support import threads
from tobaccostream.support.storage import claimed, require_empty, typed_path, unused_folder
from tobaccostream.training import shelf
from tobaccostream.training.budget import Budget
from tobaccostream.training.teaching import checks, judging, patches
from tobaccostream.training.teaching.drills import drills
from tobaccostream.training.teaching.judging import Score
from tobaccostream.training.teaching.settings import TEACH

RECORD = "teaching.json"
TEACHABLE = "rosette"  # the architecture whose loss can leave ground out
BATCHES_AHEAD = 4
ELSEWHERE = "Give another folder."


@dataclass(frozen=True)
class Lesson:
    """What teaching did. `model` is its folder, which holds the old model if the new one was no better."""

    model: Path
    cells: int  # taught
    corrections: int
    plants: int
    pictures: int  # of them all, in the looks that they were carried to
    unplaced: int  # cells that could only judge, as their number is wrong and no centres were given
    held_out: int
    before: Score
    after: Score
    kept_old: bool


def teach(
    result: PathLike,
    out: PathLike | None = None,
    model: PathLike | None = None,
    footage: PathLike | Sequence[PathLike] | None = None,
    device: str | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    rate: float | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Lesson:
    folder = typed_path(result).resolve()
    out = typed_path(out) if out else unused_folder(folder.with_name(f"{folder.name}-model"))
    require_empty(out, ELSEWHERE)
    budget = Budget(TEACH.steps if steps is None and minutes is None else steps, 1 if minutes is None else minutes)
    device = runtimes.choose_device(device)[0]
    survey = stored.reopen(folder)
    old, start = _models(survey.run, folder, model)
    footage = revisiting.locate(survey.run, folder, footage)
    survey = auditing.caught_up(survey, folder, footage)
    gathered = checks.gather(survey, survey.run.audit)
    is_held = checks.held_out(gathered)
    taught = list(compress(gathered, ~is_held))
    _require_enough(taught, list(compress(gathered, is_held)), folder)
    cut = patches.cut(gathered, survey.field_map, footage)
    shown, held = list(compress(cut, ~is_held)), list(compress(cut, is_held))

    kinds = Counter(check.kind for check in taught)
    practice = drills(shown, kinds[checks.CELL] < TEACH.least_ground, seed)
    with _whole_or_not_at_all(out):
        path = out / shelf.MODEL
        facts = {"seed": seed, "taught_on": Path((survey.run.paths or survey.run.sources)[0]).name}
        with closing(threads.threaded(practice, BATCHES_AHEAD, "tobaccostream-drills")) as batches:
            from tobaccostream.training.teaching import tuning  # torch: only now that there is something to teach

            tuning.write_taught(start, path, batches, budget, rate or TEACH.rate, device, on_progress, facts)
        before, after = (judging.score(runtimes.open_runtime(each, "cpu"), held) for each in (old, path))
        if kept_old := not after.beats(before):
            tuning.write_unchanged(old, path)
        lesson = Lesson(
            model=out,
            cells=kinds[checks.CELL],
            corrections=kinds[checks.ADDED] + kinds[checks.REJECTED],
            plants=sum(len(check.centres) for check in taught if check.kind != checks.ASSUMED),
            pictures=sum(map(len, shown)),
            unplaced=sum(check.unplaced > 0 for check in gathered),
            held_out=len(held),
            before=before,
            after=after,
            kept_old=kept_old,
        )
        rechecking.keep(survey, listed(footage), out)
        (out / RECORD).write_text(json.dumps(asdict(lesson) | {"model": out.name}, indent=1), encoding="utf-8")
    return lesson


@contextmanager
def _whole_or_not_at_all(out: Path) -> Iterator[None]:
    """A model that was stopped before it was judged must not be left for a later count to choose."""
    is_new, is_ours = not out.exists(), False
    try:
        with claimed(out, ELSEWHERE):
            is_ours = True
            yield
    except BaseException:
        graphs = (Path(shelf.MODEL).with_suffix(suffix).name for suffix in (".onnx", catalogue.INT8_SUFFIX))
        for name in (shelf.MODEL, *graphs, rechecking.NAME) if is_ours else ():
            (out / name).unlink(missing_ok=True)
        if is_new and is_ours:
            with suppress(OSError):
                out.rmdir()
        raise


def counted_with(run: Run, result: Path) -> Path:
    """Return the weights that counted a result. It keeps only their name, so a taught model is looked for nearby."""
    name = run.model.get("name", catalogue.DEFAULT)
    if name in catalogue.shipped():
        return catalogue.locate(name)
    for parent in (result.parent, Path.cwd()):
        for folder in (parent / name, *(each.folder for each in shelf.kept(parent))):
            if folder.name == name and (folder / shelf.MODEL).exists():
                return catalogue.locate(folder)
    raise InputError(f"{result} was counted with the model {name}, which is not beside it. Give it with --model.")


def _models(run: Run, result: Path, given: PathLike | None) -> tuple[Path, Path]:
    """Return the model to beat, and the one to start from."""
    old = catalogue.locate(given) if given else counted_with(run, result)
    return old, old if catalogue.facts(old)["architecture"] == TEACHABLE else catalogue.locate(catalogue.DEFAULT)


def _require_enough(taught: list[checks.Check], held: list[checks.Check], result: Path) -> None:
    said = sum(check.kind != checks.ASSUMED for check in (*taught, *held))
    if said < TEACH.least_checks or not held:
        raise InputError(
            f"Teaching needs {TEACH.least_checks} checked cells or corrections, and {result.name} has {said}."
            " Check more with `tobaccostream audit`."
        )
    if not any(len(check.centres) for check in taught):
        raise InputError(
            f"Nothing in {result.name} shows where a plant is. Check more cells, and where the count is wrong, give"
            " the plants' centres too."
        )
