"""A few seconds of training that learn the checks, while the old model's answers on drawn scenes hold the rest."""

import copy
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam  # the function: torch's optimiser classes import its compiler, which takes seconds

from tobaccostream.detection import catalogue
from tobaccostream.networks import weights
from tobaccostream.networks.rosette import Rosette
from tobaccostream.training.budget import Budget
from tobaccostream.training.fitting import has_bfloat16
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.teaching.drills import Drill
from tobaccostream.training.teaching.settings import TEACH

WARMING_STEPS = 10
ADAM = {"beta1": 0.85, "beta2": 0.98, "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False}


def write_taught(
    start: Path,
    path: Path,
    drills: Iterator[Drill],
    budget: Budget,
    rate: float,
    device: str,
    on_progress: Callable[[float], object],
    facts: dict[str, Any],
) -> None:
    network, steps = weights.load(start), 0
    assert isinstance(network, Rosette)
    with _half_the_cores(), ThreadPoolExecutor(1, "tobaccostream-keeping") as beside:
        for share in _tune(network, drills, budget, rate, device, beside):
            steps += 1
            on_progress(share)
    weights.save(network, path, steps=steps, **facts, **_cost(start))


def write_unchanged(old: Path, path: Path) -> None:
    weights.save(weights.load(old), path, steps=0, **_cost(old))


def _cost(model: Path) -> dict[str, Any]:
    return {key: catalogue.facts(model)[key] for key in ("parameters", "gflops")}


@contextmanager
def _half_the_cores() -> Iterator[None]:
    """Share them between the two losses. Torch's threads wait for each other, so a held-up one stalls them all."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // 2, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _tune(
    network: Rosette, drills: Iterator[Drill], budget: Budget, rate: float, device: str, beside: Executor
) -> Iterator[float]:
    """Change the network in place, and yield the share that is done after each step."""
    # Batch statistics stay as they are: they are of all the fields that the model knows, and these crops are of one.
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    old = copy.deepcopy(network)
    old.fold().requires_grad_(False)
    network.stem[: TEACH.frozen_layers].requires_grad_(False)
    trained: list[torch.Tensor] = [each for each in network.parameters() if each.requires_grad]
    means, squares = ([torch.zeros_like(each) for each in trained] for _ in range(2))
    taken = [torch.zeros((), device=device) for _ in trained]

    def pixels(crops: list[Labelled]) -> torch.Tensor:
        return torch.from_numpy(np.stack([crop.image for crop in crops])).to(device)

    def learning(drill: Drill) -> torch.Tensor:
        boxes = [torch.tensor(crop.boxes, dtype=torch.float32, device=device) for crop in drill.checked]
        return network.loss(pixels(drill.checked), boxes, torch.from_numpy(drill.known).to(device))

    def keeping(drill: Drill) -> torch.Tensor:
        return TEACH.keeping * network.departure(pixels(drill.drawn), old)

    def gradients_of(loss_of: Callable[[Drill], torch.Tensor], drill: Drill) -> tuple[torch.Tensor, ...]:
        with torch.autocast(torch.device(device).type, torch.bfloat16, enabled=has_bfloat16(device)):
            loss = loss_of(drill)
        return torch.autograd.grad(loss, trained)

    step, progress, started = 0, 0.0, time.perf_counter()
    while progress < 1:
        drill, step = next(drills), step + 1
        to_keep = beside.submit(gradients_of, keeping, drill)
        gradients = [learnt + kept for learnt, kept in zip(gradients_of(learning, drill), to_keep.result())]
        with torch.no_grad():
            now = rate * min(step / WARMING_STEPS, 1, (1 - progress) / 0.6)
            adam(trained, gradients, means, squares, [], taken, foreach=True, lr=now, **ADAM)  # type: ignore[arg-type]
        progress = min(budget.spent(step, time.perf_counter() - started), 1)
        yield progress
