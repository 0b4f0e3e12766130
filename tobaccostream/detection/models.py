"""Find a model by name or path, and choose where it runs."""

import ctypes
import sys
from pathlib import Path
from typing import Protocol

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.storage import bundled, typed_path

DEFAULT = "rosette"
CUDA_REMEDY = (
    "This computer has an NVIDIA card, but its torch was built without CUDA. To use the card, run: "
    "pip install --force-reinstall torch torchvision --index-url https://download.pytorch.org/whl/cu130"
)


class Runtime(Protocol):
    device: str  # in words, for the user

    def __call__(self, tiles: np.ndarray, least: float) -> list[np.ndarray]:
        """Return, for each tile, rows of centre x, centre y, width, height and a confidence of `least` or more."""


def shipped() -> list[str]:
    return sorted((path.stem for path in bundled("models").glob("*.safetensors")), key=lambda name: name != DEFAULT)


def locate(model: str | Path | None) -> Path:
    """Return the weights of a shipped model's name, a training folder, or either file in one."""
    if (model or DEFAULT) in shipped():
        return bundled("models") / f"{model or DEFAULT}.safetensors"
    path = typed_path(model or DEFAULT)
    if path.suffix.lower() in (".pt", ".pth"):
        raise InputError(f"{path} is a pickle, which can run code. Use a model written by `tobaccostream train`.")
    weights = path / "model.safetensors" if path.is_dir() else path.with_suffix(".safetensors")
    if not weights.is_file():
        raise InputError(f"There is no model {model}. Give a training folder, or one of {', '.join(shipped())}.")
    return weights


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
