import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tobaccostream.detection import runtimes
from tobaccostream.errors import InputError
from tobaccostream.outputs import archive
from tobaccostream.support.storage import typed_path, unused_folder


def run(arguments: Namespace) -> int:
    is_result = (typed_path(arguments.data) / archive.NAME).exists()
    folder = _from_result(arguments) if is_result else _from_dataset(arguments)
    print(f"Count with it: tobaccostream VIDEO --model {folder}")
    return 0


def _bar() -> tqdm:
    layout, every_s = "{desc} {percentage:3.0f}%|{bar}| {remaining} left", 0.5 if sys.stderr.isatty() else 30
    return tqdm(total=1.0, bar_format=layout, leave=False, miniters=0, mininterval=every_s, delay=1)


def _from_result(arguments: Namespace) -> Path:
    from tobaccostream.training.teaching import lesson, wording

    if unfit := [name for name in ("arch", "classes", "resume") if getattr(arguments, name)]:
        raise InputError(f"--{unfit[0]} is for a dataset, and {arguments.data} is a result.")
    options = {name: getattr(arguments, name) for name in ("model", "footage", "device", "steps", "minutes", "rate")}
    with _bar() as bar:

        def show(share: float) -> None:
            if not bar.n:
                bar.unpause()  # the time left is judged from the steps alone
            bar.update(share - bar.n)

        taught = lesson.teach(arguments.data, arguments.out, seed=arguments.seed, on_progress=show, **options)
    print(f"{wording.taught(taught)}\n{wording.judged(taught)}")
    if taught.kept_old:
        print(f"That is no better, so {taught.model} holds the model as it was. Check more cells, or train longer.")
    return taught.model


def _from_dataset(arguments: Namespace) -> Path:
    from tobaccostream.training.train import Recipe, train

    if arguments.resume and not arguments.out:
        raise InputError("--resume needs --out, the folder of the stopped training.")
    device, advice = runtimes.choose_device(arguments.device)
    folder = typed_path(arguments.out) if arguments.out else unused_folder(Path("trained-model"))
    recipe = Recipe(
        arguments.arch,
        arguments.model,
        arguments.steps,
        Recipe.minutes if arguments.minutes is None else arguments.minutes,
        arguments.seed,
        arguments.rate,
        arguments.classes,
    )
    state: dict[str, Any] = {}
    with _bar() as bar:
        say = partial(bar.write, file=sys.stderr)
        for number, state in enumerate(
            train(typed_path(arguments.data), folder, recipe, device, arguments.resume, say)
        ):
            if not number:
                say(advice or f"Computing on {device}")
            bar.set_description_str(f"step {state['step']}, loss {state['loss']:.2f}", refresh=False)
            bar.update(state["progress"] - bar.n)
    if state.get("map50") is not None:
        scores = "mAP50 {map50:.3f}, count error {relative_error:+.1%}"
        before = f" (before: {scores.format(**state['before'])})" if "before" in state else ""
        print(f"On the held-out pictures: {scores.format(**state)}{before}")
    if state.get("kept_old"):
        print(f"That is no better, so {folder} holds the model as it was. Check the labels, add more, or train longer.")
    return folder
