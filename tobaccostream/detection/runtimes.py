"""Choose where a model runs."""

import ctypes
import sys
from pathlib import Path
from typing import Protocol

import numpy as np

from tobaccostream.errors import InputError

CUDA_REMEDY = (
    "This computer has an NVIDIA card, but its torch was built without CUDA. To use the card, run: "
    "pip install --force-reinstall torch torchvision --index-url https://download.pytorch.org/whl/cu130"
)


class Runtime(Protocol):
    device: str  # in words, for the user

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        """Return, for each tile, rows of centre x, centre y, width, height and a confidence of `least` or more."""


def has_nvidia_card() -> bool:
    """Ask the driver, since importing torch to ask takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)


def choose_device(wanted: str | None) -> tuple[str, str | None]:
    """Return "cpu" or a CUDA device, with advice if a card goes unused."""
    wanted = (wanted or "auto").lower()
    if wanted == "cpu" or (wanted == "auto" and not has_nvidia_card()):
        return "cpu", None
    kind, _, number = wanted.partition(":")
    if kind not in ("auto", "cuda") or (number and not number.isdecimal()):
        raise InputError(f"There is no device {wanted}. Use auto, cpu, cuda or cuda:N.")
    import torch

    if int(number or 0) < torch.cuda.device_count() and torch.cuda.is_available():
        return f"cuda:{int(number or 0)}", None
    advice = CUDA_REMEDY if has_nvidia_card() and torch.version.cuda is None else None
    if kind == "auto":
        return "cpu", advice or "The NVIDIA card is not used: torch cannot start it. A newer driver may help."
    raise InputError(advice or f"The device {wanted} is not available on this computer.")


def open_runtime(weights: Path, device: str) -> Runtime:
    if device == "cpu":
        from tobaccostream.detection.cpu import CpuRuntime

        return CpuRuntime(weights.with_suffix(".onnx"))
    from tobaccostream.detection.cuda import CudaRuntime

    return CudaRuntime(weights, device)
