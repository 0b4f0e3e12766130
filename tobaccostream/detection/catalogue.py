"""Find a model by name or path, and read what it says of itself."""

import json
import platform
from pathlib import Path
from typing import Any

import safetensors

from tobaccostream.errors import InputError
from tobaccostream.options import PathLike
from tobaccostream.support.storage import bundled, typed_path

DEFAULT = "rosette"
FORMAT_VERSION = 1
INT8_SUFFIX = ".int8.onnx"


def shipped() -> list[str]:
    return sorted((path.stem for path in bundled("models").glob("*.safetensors")), key=lambda name: name != DEFAULT)


def locate(model: PathLike | None) -> Path:
    """Return the weights of a shipped model's name, a training folder, or either file in one."""
    if (model or DEFAULT) in shipped():
        return bundled("models") / f"{model or DEFAULT}.safetensors"
    path = typed_path(model or DEFAULT)
    if path.suffix.lower() in (".pt", ".pth"):
        raise InputError(f"{path} is a pickle, which can run code. Use a model written by `tobaccostream train`.")
    weights = path / "model.safetensors" if path.is_dir() else path.with_suffix(".safetensors")
    if not weights.is_file():
        raise InputError(f"There is no model {model}. Give a training folder, or one of {', '.join(shipped())}.")
    facts(weights)
    return weights


def graph(weights: Path) -> Path:
    """Return the quickest graph for this CPU. On Arm, OpenVINO only imitates arithmetic on bytes."""
    in_bytes, is_x86 = weights.with_suffix(INT8_SUFFIX), platform.machine().lower() in ("x86_64", "amd64")
    return in_bytes if is_x86 and in_bytes.exists() else weights.with_suffix(".onnx")


def facts(weights: Path) -> dict[str, Any]:
    """Return what a weights file says of itself, without reading its tensors."""
    try:
        with safetensors.safe_open(weights, "numpy") as file:
            stated = json.loads((file.metadata() or {})["tobaccostream"])
    except (safetensors.SafetensorError, KeyError, ValueError, OSError) as error:
        raise InputError(f"{weights} is not a model written by `tobaccostream train`.") from error
    if stated["format_version"] > FORMAT_VERSION:
        raise InputError(f"{weights} was written by a newer tobaccostream. Upgrade to open it.")
    return dict(stated)


def scores(weights: Path) -> dict[str, Any]:
    """Return the `evaluate` results kept beside a model, by the name of the set."""
    path = weights.with_suffix(".json")
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def about(weights: Path) -> dict[str, Any]:
    """Return a model's name, and its errors on real pictures that it never trained on."""
    keys = ("plants", "missed", "false", "relative_error")
    unseen = [{"set": name, **{key: each[key] for key in keys}} for name, each in scores(weights).items()]
    return {"name": weights.parent.resolve().name if weights.stem == "model" else weights.stem, "unseen": unseen}
