"""Find the models that the user has taught or trained. It imports no torch."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError

MODEL = "model.safetensors"


@dataclass(frozen=True)
class Kept:
    folder: Path  # give it as `model`
    at: datetime
    taught_on: str  # the footage's name, or "" for a model that was trained on a dataset

    @property
    def title(self) -> str:
        return f"{self.folder.name} (taught on {self.taught_on})" if self.taught_on else self.folder.name


def kept(parent: Path) -> list[Kept]:
    """Return the models up to two folders below `parent`, newest first, but none that teaching left as it was."""
    found = []
    for weights in (*parent.glob(f"*/{MODEL}"), *parent.glob(f"*/*/{MODEL}")):
        try:
            facts: dict[str, Any] = catalogue.facts(weights)
            at = datetime.fromtimestamp(weights.with_suffix(".onnx").stat().st_mtime).astimezone()
        except (InputError, OSError):
            continue  # another program's file, or one that is still being written
        if facts.get("steps"):
            found.append(Kept(weights.parent, at, facts.get("taught_on", "")))
    return sorted(found, key=lambda each: each.at, reverse=True)
