import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tobaccostream.detection import runtimes
from tobaccostream.errors import InputError
from tobaccostream.support.storage import typed_path, unused_folder
from tobaccostream.training.train import Recipe, train


def run(arguments: Namespace) -> int:
    if arguments.resume and not arguments.out:
        raise InputError("--resume needs --out, the folder of the stopped training.")
    device, advice = runtimes.choose_device(arguments.device)
    folder = typed_path(arguments.out) if arguments.out else unused_folder(Path("trained-model"))
    recipe = Recipe(
        arguments.arch,
        arguments.model,
        arguments.steps,
        arguments.minutes,
        arguments.seed,
        arguments.rate,
        arguments.classes,
    )
    state: dict[str, Any] = {}
    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(
        total=1.0, bar_format=layout, leave=False, miniters=0, mininterval=0.5 if sys.stderr.isatty() else 30, delay=1
    ) as bar:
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
    print(f"Count with it: tobaccostream VIDEO --model {folder}")
    return 0
