"""Build an Ultralytics network from its name or its YAML."""

from pathlib import Path

from ultralytics.nn.tasks import yaml_model_load

from tobaccostream.errors import InputError
from tobaccostream.networks.yolo.network import MODULES, Yolo
from tobaccostream.networks.yolo.safe_config import require_plain_layers


def build(architecture: str, config: dict | None) -> Yolo:
    base, *extras = [architecture] if architecture.endswith(".yaml") else architecture.split("+")
    modules = {extra.partition(":")[0]: extra.partition(":")[2] for extra in extras}
    if unknown := modules.keys() - MODULES.get(base, set()):
        offers = "; ".join(f"{name} takes {', '.join(sorted(blocks))}" for name, blocks in MODULES.items())
        raise InputError(f"{base} has no module {', '.join(sorted(unknown))}: {offers}.")
    try:
        config = config or yaml_model_load(base.removesuffix(".yaml") + ".yaml")
        config = {key: value for key, value in config.items() if key != "yaml_file"}  # a local path
        require_plain_layers(config)
        return Yolo(Path(architecture).name, config, modules)
    except (FileNotFoundError, KeyError, ValueError) as error:
        raise InputError(f"Cannot build the architecture {architecture}: {error}") from error
