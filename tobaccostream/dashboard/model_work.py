"""The Models page's heavy work. Each runs in a process of its own, so torch never enters the server."""

import logging
import logging.handlers
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tobaccostream.dashboard.channel import Channel
from tobaccostream.errors import InputError
from tobaccostream.support.storage import bundled, new_folder

NICENESS = 10  # a count under way comes first


@dataclass(frozen=True)
class Scored:
    results: dict[str, dict[str, Any]]  # by model
    pictures: str  # how many, with how many labels
    warnings: list[str]
    at: datetime  # when the labels were read


def score(channel: Channel, data: Path, classes: list[str], models: dict[str, Path], altered: bool) -> Scored:
    _give_way()
    from tobaccostream.detection.runtimes import choose_device
    from tobaccostream.training import datasets, evaluation

    logged = logging.handlers.BufferingHandler(sys.maxsize)
    logging.getLogger(datasets.__name__).addHandler(logged)
    at, pictures, results = datetime.now(), datasets.for_scoring(data, classes), {}
    for name, weights in models.items():
        channel.report(f"Scoring {name} on {datasets.tally(pictures)}…")
        results[name] = evaluation.evaluate(pictures, weights, choose_device(None)[0], robustness=altered)
    return Scored(results, datasets.tally(pictures), [each.getMessage() for each in logged.buffer], at)


def fine_tune(channel: Channel, data: Path, classes: list[str], weights: Path, minutes: float) -> dict[str, Any]:
    """Return the training's last state, with its `folder`. One that is stopped or fails leaves nothing to choose."""
    _give_way()
    from tobaccostream.detection.runtimes import choose_device
    from tobaccostream.training.train import Recipe, train

    folder = new_folder(Path(f"{data.resolve().stem}-model"))
    recipe, state = Recipe(model=str(weights), minutes=minutes, classes=classes or None), dict[str, Any]()
    try:
        for state in train(data, folder, recipe, choose_device(None)[0], say=channel.report):
            channel.report(f"Training: {state['progress']:.0%} done. You can close this tab.")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return state | {"folder": folder}


def explain(channel: Channel, picture: Path | tuple[str, bytes] | None, models: dict[str, Path]) -> dict[str, bytes]:
    """Return each model's Grad-CAM as a JPEG, of a file, an upload's name and contents, or a frame of the sample."""
    _give_way()
    image = _pixels(picture)  # first, so that a bad picture is refused before torch loads
    from tobaccostream.outputs.album import jpeg
    from tobaccostream.training.explanation import grad_cam

    drawn = {}
    for name, weights in models.items():
        channel.report(f"Drawing where {name} looks…")
        drawn[name] = jpeg(grad_cam(image, weights))
    return drawn


def _pixels(picture: Path | tuple[str, bytes] | None) -> Any:
    from tobaccostream.sources.photos import read_pixels
    from tobaccostream.sources.video import Video

    if isinstance(picture, Path):
        return read_pixels(picture)
    if picture is None:
        frame = next(Video(bundled("samples") / "sample.mp4").frames())
        return frame.render(frame.shot.size)
    name, data = picture
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(data)
        try:
            return read_pixels(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from error


def _give_way() -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
