"""Choose where a model runs."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from tobaccostream.detection import card, catalogue
from tobaccostream.detection.balancing import balanced
from tobaccostream.errors import InputError
from tobaccostream.support.storage import bundled

Progress = Callable[[], float | None]  # the share of the job that is done; None where its length is unknown


class Runtime(Protocol):
    @property
    def advice(self) -> str | None:
        """Why a card goes unused."""

    @property
    def device(self) -> str:
        """In words, for the user."""

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        """Return, for each tile, rows of centre x, centre y, width, height and a confidence of `least` or more."""


class _Balancing:
    """Balances each tile first. Only for shipped models: one that a user taught may know its field by the cast."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @property
    def advice(self) -> str | None:
        return self._runtime.advice

    @property
    def device(self) -> str:
        return self._runtime.device

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        pairs = [(tile, balanced(tile)) for tile in tiles]
        is_natural = all(before is after for before, after in pairs)
        return self._runtime(tiles if is_natural else np.stack([after for _, after in pairs]), least)


def check_device(wanted: str | None) -> str:
    """Return "auto", "cpu" or a CUDA device that works. Only asking for CUDA by name costs any time."""
    wanted = (wanted or "auto").lower()
    if wanted in ("auto", "cpu"):
        return wanted
    if not (named := re.fullmatch(r"cuda(?::(\d+))?", wanted)):
        raise InputError(f"There is no device {wanted}. Use auto, cpu, cuda or cuda:N.")
    number = int(named[1] or 0)
    if objection := card.objection(number):
        raise InputError(f"The device {wanted} is not available. {objection}")
    return f"cuda:{number}"


def choose_device(wanted: str | None) -> tuple[str, str | None]:
    """Settle on "cpu" or a CUDA device now, as for a training, with advice if a card goes unused."""
    device = check_device(wanted)
    if device != "auto":
        return device, None
    if not card.present():
        return "cpu", None
    objection = card.objection(0)
    return "cpu" if objection else "cuda:0", objection


def open_runtime(weights: Path, device: str, progress: Progress = lambda: None) -> Runtime:
    """`device` is what `check_device` or `choose_device` returned."""
    from tobaccostream.detection.cpu import CpuRuntime
    from tobaccostream.detection.switching import SwitchingRuntime

    runtime = CpuRuntime(catalogue.graph(weights)) if device == "cpu" else SwitchingRuntime(weights, device, progress)
    return _Balancing(runtime) if weights.parent == bundled("models") else runtime
