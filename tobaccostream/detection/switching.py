"""Use an NVIDIA card only where it is worth starting, finds what the CPU finds, and for as long as it works."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tobaccostream.detection import card, catalogue, runtimes
from tobaccostream.detection.cpu import CpuRuntime
from tobaccostream.detection.runtimes import Progress, Runtime
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.sources.video import Video
from tobaccostream.support.storage import bundled


@dataclass(frozen=True)
class Settings:
    judged_after_s: float = 1  # of detection on the CPU, before its pace is taken to say how long the rest will be
    worth_s: float = 20  # of detection still to do: about twice what torch and CUDA take to start on a laptop
    trial_size: tuple[int, int] = (1280, 704)  # of the sample's first frame, whose plants then suit the networks
    trial_runs: int = 3  # the first compiles, the second captures a graph, and the third shows the pace
    weakest: float = 0.2  # a plant that one side is sure of must be found at least this well by the other
    sure: float = 0.5
    same_px: float = 3  # half precision moves a box by less
    same_confidence: float = 0.15
    agreeing_share: float = 0.95


SETTINGS = Settings()


class SwitchingRuntime:
    """`auto` starts on the CPU, and readies the card once the job proves long. `cuda:N` starts on the card."""

    def __init__(self, weights: Path, wanted: str, progress: Progress) -> None:
        self.advice: str | None = None
        self._weights, self._wanted, self._progress = weights, wanted, progress
        self._cpu = CpuRuntime(catalogue.graph(weights))
        self._card: Runtime | None = None
        self._tried, self._cpu_s = wanted != "auto", 0.0
        if self._tried:
            self._try_card()

    @property
    def device(self) -> str:
        return (self._card or self._cpu).device

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        if self._card:
            try:
                return self._card(tiles, least)
            except (RuntimeError, MemoryError) as error:
                self._card, self.advice = None, card.failed(error)
        found, seconds = _timed(lambda: self._cpu(tiles, least))
        self._cpu_s += seconds
        if not self._tried and self._cpu_s > SETTINGS.judged_after_s and self._remaining_s() > SETTINGS.worth_s:
            self._tried = True
            threading.Thread(target=self._try_card, name="tobaccostream-card").start()
        return found

    def _remaining_s(self) -> float:
        done = self._progress()
        return math.inf if done is None else self._cpu_s * (1 - done) / max(done, 1e-6)

    def _try_card(self) -> None:
        try:
            where, self.advice = runtimes.choose_device(self._wanted)
            if where != "cpu":
                candidate = _on_card(self._weights, where)
                self.advice = self._objection(candidate)
                self._card = None if self.advice else candidate
        except Exception as error:  # whatever torch or the driver raises, the CPU can still do the job
            self.advice = card.failed(error)

    def _objection(self, candidate: Runtime) -> str | None:
        """Run one picture with plants on both. Some cards give nothing but NaN in half precision, and no error."""
        picture = next(Video(bundled("samples") / "sample.mp4").frames()).render(SETTINGS.trial_size)
        reference = CpuRuntime(catalogue.graph(self._weights))  # the count's own is busy in another thread
        (wanted, cpu_s), (found, card_s) = (_trial(each, picture) for each in (reference, candidate))
        if not (_finds(found, wanted) and _finds(wanted, found)):
            return card.unused("it does not find the plants that the CPU finds")
        return card.unused("it is slower than the CPU") if self._wanted == "auto" and card_s > cpu_s else None


def _on_card(weights: Path, where: str) -> Runtime:
    from tobaccostream.detection.cuda import CudaRuntime

    return CudaRuntime(weights, where)


def _timed(work: Callable[[], list[np.ndarray]]) -> tuple[list[np.ndarray], float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _trial(runtime: Runtime, picture: np.ndarray) -> tuple[np.ndarray, float]:
    runs = [_timed(lambda: runtime(picture[None], SETTINGS.weakest)) for _ in range(SETTINGS.trial_runs)]
    return runs[-1][0][0], min(seconds for _, seconds in runs)


def _finds(found: np.ndarray, other: np.ndarray) -> bool:
    """Say whether `found` holds the other's sure boxes. Rows are centre, sides and confidence."""
    sure = other[other[:, 4] >= SETTINGS.sure]
    if not (np.isfinite(found).all() and np.isfinite(sure).all()):
        return False
    if not len(sure) or not len(found):
        return not len(sure)
    tolerance = np.array([*[SETTINGS.same_px] * 4, SETTINGS.same_confidence])
    near = Neighbours(found[:, :2]).nearest(sure[:, :2], min(8, len(found)))[1]
    return bool((abs(found[near] - sure[:, None]) <= tolerance).all(2).any(1).mean() >= SETTINGS.agreeing_share)
