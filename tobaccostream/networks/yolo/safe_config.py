"""Ultralytics builds layers by name and evaluates parts of a YAML, so a model file's YAML is checked first."""

from typing import Any

from ultralytics.nn import modules

TORCH_LAYERS = {"nn.Upsample", "nn.Identity", "nn.MaxPool2d", "nn.ZeroPad2d", "nn.Conv2d", "nn.ConvTranspose2d"}
DOWNLOADERS = {"TorchVision"}
ACTIVATIONS = {None, "nn.SiLU()", "nn.ReLU()", "torch.nn.ReLU()"}


def require_plain_layers(config: dict[str, Any]) -> None:
    """Raise ValueError unless the YAML holds only plain layers and ends in a detection head."""
    if config.get("activation") not in ACTIVATIONS:
        raise ValueError(f"the activation {config['activation']!r} is not allowed")
    names = [layer[2] for layer in config["backbone"] + config["head"]]
    if unknown := set(names) - (set(modules.__all__) - DOWNLOADERS) - TORCH_LAYERS:
        raise ValueError(f"the layer {unknown.pop()!r} is not allowed")
    if names[-1] not in {"Detect", "v10Detect"}:
        raise ValueError("it does not end in a detection head")
