"""Train several networks at once on one GPU: `python benchmarks/together.py FOLDER RUN... --minutes 8`.

A RUN is an architecture to train from scratch, or a model to train further, with `@RATE` if that is not the usual one.
A GPU takes crops many times as fast as a CPU draws them. So the cores keep one pool fresh for all the runs, and each
takes a crop several times, turned and mirrored. Unlike `tobaccostream train`, this never repeats exactly. Linux only.
"""

import argparse
import mmap
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from tobaccostream.detection import catalogue
from tobaccostream.networks import weights
from tobaccostream.networks.rosette import Rosette
from tobaccostream.training import datasets
from tobaccostream.training.batches import batches
from tobaccostream.training.budget import Budget
from tobaccostream.training.crops import CROP_PX
from tobaccostream.training.fitting import Fitter
from tobaccostream.training.shelf import MODEL
from tobaccostream.training.train import RATE

RECIPE = Path(__file__).parents[1] / "models" / "recipe.yaml"
POOL_CROPS = 32_000
MOST_PLANTS = 160  # in a crop; the few with more are left out
EAGER_STEPS = 60  # while the rate warms up
RECAPTURE_STEPS = 400  # a CUDA graph holds the learning rate, so it is captured again this often
FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Run:
    start: str
    folder: Path
    budget: Budget
    batch: int
    rate: float = RATE
    seed: int = 0


def _shared(shape: tuple[int, ...], kind: type) -> np.ndarray:
    return np.frombuffer(mmap.mmap(-1, int(np.prod(shape)) * np.dtype(kind).itemsize), kind).reshape(shape)


class Pool:
    """Crops in memory that forked processes share. There is no lock: one crop in a million is read half written."""

    def __init__(self, recipe: Path, workers: int, renewed: bool = True) -> None:
        self.images = _shared((POOL_CROPS, CROP_PX, CROP_PX, 3), np.uint8)
        self.boxes = _shared((POOL_CROPS, MOST_PLANTS, 4), np.float32)
        self.drawn, self._renewed = _shared((workers,), np.int64), renewed
        cv2.setNumThreads(0)
        dataset, self._rng = datasets.for_training(recipe), np.random.default_rng(0)
        self._stream = batches(dataset.shares, dataset.synthetic, 1, self._rng)
        next(self._stream)  # the cut-outs are made once, before the fork
        for worker in range(workers):
            FORK.Process(target=self._fill, args=(worker,), daemon=True).start()

    @property
    def ready(self) -> int:
        return min(int(self.drawn.min()) * len(self.drawn), POOL_CROPS)

    def _fill(self, worker: int) -> None:
        os.nice(10)
        self._rng.bit_generator.state = np.random.default_rng().bit_generator.state
        for (crop,) in self._stream:
            if self.ready == POOL_CROPS and not self._renewed:
                return
            if len(crop.boxes) <= MOST_PLANTS:
                place = (self.drawn[worker] * len(self.drawn) + worker) % POOL_CROPS
                self.images[place] = crop.image
                self.boxes[place] = np.pad(crop.boxes, ((0, MOST_PLANTS - len(crop.boxes)), (0, 0)))
                self.drawn[worker] += 1

    def batches(self, size: int, seed: int, device: str) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Yield pictures and boxes on the device. Each crop's boxes are filled up with zeros."""
        rng = np.random.default_rng(seed)
        while self.ready < (10 * size if self._renewed else POOL_CROPS):
            time.sleep(0.1)
        while True:
            chosen = rng.integers(self.ready, size=size)
            yield _turned(_gathered(self.images, chosen, device), _gathered(self.boxes, chosen, device), rng)


def _gathered(pool: np.ndarray, chosen: np.ndarray, device: str) -> torch.Tensor:
    source = torch.from_numpy(pool)
    staged = torch.empty(len(chosen), *pool.shape[1:], dtype=source.dtype, pin_memory=device != "cpu")
    return torch.index_select(source, 0, torch.from_numpy(chosen), out=staged).to(device, non_blocking=True)


def _turned(images: torch.Tensor, boxes: torch.Tensor, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Give a batch one of a square's eight symmetries."""
    left, top, right, bottom = boxes.unbind(2)
    is_plant = right > 0
    if rng.random() < 0.5:
        images, left, right = images.flip(2), CROP_PX - right, CROP_PX - left
    if rng.random() < 0.5:
        images, top, bottom = images.flip(1), CROP_PX - bottom, CROP_PX - top
    if rng.random() < 0.5:
        images, left, top, right, bottom = images.transpose(1, 2).contiguous(), top, left, bottom, right
    return images, torch.stack([left, top, right, bottom], 2) * is_plant[..., None]


def _eager(fitter: Fitter, images: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    is_plant = boxes[..., 2] > 0
    return fitter.learn(images, list(boxes[is_plant].split(is_plant.sum(1).tolist())))


def _captured(fitter: Fitter, images: torch.Tensor, boxes: torch.Tensor) -> Callable[..., torch.Tensor]:
    """Return a step that replays a CUDA graph. Only `rosette`'s loss has shapes that never change."""
    held, graph = (images.clone(), boxes.clone()), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = fitter.learn(held[0], list(held[1]))
    finished = torch.cuda.Event(blocking=True)

    def replay(_: Fitter, *batch: torch.Tensor) -> torch.Tensor:
        finished.synchronize()  # the CPU stays one step ahead, and no more
        for place, given in zip(held, batch):
            place.copy_(given)
        graph.replay()
        finished.record()
        return loss

    return replay


def _train(run: Run, pool: Pool, device: str) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(run.seed)
    is_model = run.start.endswith(".safetensors")
    network = weights.load(catalogue.locate(run.start)) if is_model else weights.build(run.start)
    fitter, step = Fitter(network, run.budget, run.rate, device), _eager
    captures = device != "cpu" and isinstance(network, Rosette)
    torch.backends.cudnn.benchmark = captures
    losses, began, reported = [], time.monotonic(), 0
    for images, boxes in pool.batches(run.batch, run.seed, device):
        if captures and fitter.step % RECAPTURE_STEPS == EAGER_STEPS:
            step = _captured(fitter, images, boxes)
        losses.append(step(fitter, images, boxes).clone())
        fitter.step, fitter.seconds = fitter.step + 1, time.monotonic() - began
        if int(5 * fitter.progress) > reported:
            loss, losses, reported = torch.stack(losses[-300:]).mean(), [], reported + 1
            print(f"{run.folder.name}: step {fitter.step}, {fitter.seconds:.0f} s, loss {loss:.4f}", flush=True)
        if fitter.progress >= 1:
            break
    run.folder.mkdir(parents=True, exist_ok=True)
    weights.save(fitter.average, run.folder / MODEL, steps=fitter.step, batch=run.batch, seed=run.seed)


def train(runs: list[Run], pool: Pool, device: str = "cuda:0") -> None:
    """CUDA must not have been started in this process, or it cannot be in the forked ones."""
    trainings = [FORK.Process(target=_train, args=(run, pool, device)) for run in runs]
    for each in trainings:
        each.start()
    for each in trainings:
        each.join()
    print(f"{pool.drawn.sum():,} crops were drawn", flush=True)
    if failed := [run.folder.name for run, each in zip(runs, trainings) if each.exitcode]:
        raise SystemExit(f"These trainings failed: {', '.join(failed)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--recipe", type=Path, default=RECIPE)
    parser.add_argument("--device", default="cuda:0")
    arguments = parser.parse_args()
    budget, wanted = Budget(None, arguments.minutes), [each.partition("@") for each in arguments.runs]
    planned = [
        Run(start, arguments.folder / str(number), budget, arguments.batch, float(rate or RATE), number)
        for number, (start, _, rate) in enumerate(wanted)
    ]
    train(planned, Pool(arguments.recipe, max(len(os.sched_getaffinity(0)) - len(planned), 1)), arguments.device)
