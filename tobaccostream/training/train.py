"""A training run and its folder: the model, a checkpoint, the history and the plots."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.networks import weights
from tobaccostream.support.storage import replacing, require_empty
from tobaccostream.training import datasets, evaluation, plots
from tobaccostream.training.batches import batches
from tobaccostream.training.budget import Budget
from tobaccostream.training.fitting import BATCH, Fitter
from tobaccostream.training.shelf import MODEL

log = logging.getLogger(__name__)
RATE, FINE_TUNING_RATE = 3e-3, 6e-4
REPORTS = 8  # times that the model is saved and scored on the held-out pictures
CHECKPOINT_S = 60
LEAST_JUDGED = 30  # held-out labels; on fewer, which of two models is the better is luck
CHECKPOINT, RECORD = "checkpoint.safetensors", "training.json"


@dataclass(frozen=True)
class Recipe:
    architecture: str | None = None  # to train from scratch
    model: str | None = None  # to fine-tune; the default one if both are None
    steps: int | None = None
    minutes: float = 10
    seed: int = 0
    rate: float | None = None
    classes: list[str] | None = None  # those of the labels that are tobacco


def train(
    data: Path, folder: Path, recipe: Recipe, device: str, resume: bool = False, say: Callable[[str], None] = log.info
) -> Iterator[dict[str, Any]]:
    """Yield the progress and loss after each step, and the held-out scores whenever they are taken."""
    history: list[dict[str, Any]] = []
    if resume:
        if not (folder / CHECKPOINT).exists():
            raise InputError(f"{folder} holds no stopped training to resume.")
        record = json.loads((folder / RECORD).read_bytes())
        recipe, history = Recipe(**record["recipe"]), record["history"]
    else:
        require_empty(folder, "Give another folder, or --resume.")
    if recipe.architecture and recipe.model:
        raise InputError("Give --arch to train from scratch or --model to fine-tune, not both.")
    budget = Budget(recipe.steps, recipe.minutes)
    torch.manual_seed(recipe.seed)
    network = (
        weights.build(recipe.architecture) if recipe.architecture else weights.load(catalogue.locate(recipe.model))
    )
    dataset = datasets.for_training(data, recipe.classes)
    pictures = [picture for share in dataset.shares for picture in share.pictures]
    say(f"Training on {datasets.tally(pictures)}, and holding out {datasets.tally(dataset.held_out)}")
    fitter = Fitter(
        network,
        budget,
        recipe.rate or (RATE if recipe.architecture else FINE_TUNING_RATE),
        device,
    )
    if resume:
        fitter.resume(folder / CHECKPOINT)
    folder.mkdir(parents=True, exist_ok=True)
    plots.labels(pictures, folder / "labels.png")

    def checkpoint() -> None:
        with replacing(folder / RECORD) as partial:
            partial.write_text(json.dumps({"recipe": asdict(recipe), "history": history}, indent=1), encoding="utf-8")
        fitter.save(folder / CHECKPOINT)

    losses, saved_at = [], time.monotonic()
    reports = REPORTS if (recipe.steps or recipe.minutes * 400) >= 1000 else 1
    checkpoint()
    for loss in fitter.run(batches(dataset.shares, dataset.synthetic, BATCH, recipe.seed + 1000 * fitter.step)):
        losses.append(loss)
        state = {"step": fitter.step, "progress": min(fitter.progress, 1), "loss": float(np.mean(losses[-100:]))}
        if fitter.progress >= min((len(history) + 1) / reports, 1):
            weights.save(fitter.average, folder / MODEL, steps=fitter.step, seed=recipe.seed)
            if dataset.held_out:
                state |= _scores(dataset, folder / MODEL, device)
            if dataset.held_out and fitter.progress >= 1 and not recipe.architecture:
                state |= _against(catalogue.locate(recipe.model), state, dataset, folder / MODEL, device)
            history.append(state)
            plots.curves(history, folder / "curves.png")
        if time.monotonic() - saved_at > CHECKPOINT_S or (history and history[-1] is state):
            checkpoint()
            saved_at = time.monotonic()
        yield state
    (folder / CHECKPOINT).unlink()


def _scores(dataset: datasets.Dataset, model: Path, device: str) -> dict[str, Any]:
    scores = evaluation.evaluate(dataset.held_out, model, device)
    return {key: scores[key] for key in ("precision", "recall", "map50", "map50_95", "relative_error")}


def _against(old: Path, after: dict[str, Any], dataset: datasets.Dataset, new: Path, device: str) -> dict[str, Any]:
    """Score the model that was fine-tuned, and put it in the new one's place if that is better in nothing."""
    before = _scores(dataset, old, device)
    kept_old = sum(len(picture.boxes) for picture in dataset.held_out) >= LEAST_JUDGED and not (
        any((after[key] or 0) > (before[key] or 0) for key in ("map50", "map50_95"))
        or abs(after["relative_error"]) < abs(before["relative_error"])
    )
    if kept_old:
        weights.save(weights.load(old), new, steps=0)
    return {"before": before, "kept_old": kept_old}
