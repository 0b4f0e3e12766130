"""A dataset YAML or folder, read into what to train on and what to score on."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from tobaccostream.errors import InputError
from tobaccostream.outputs import archive
from tobaccostream.support import spreadsheets
from tobaccostream.training.batches import Share
from tobaccostream.training.classes import Classes
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.labels import read_folder

log = logging.getLogger(__name__)
NAMED = 5  # pictures or folders, in a message
HELD_OUT = 0.2
SYNTHETIC = 0.25  # planted scenes keep a fine-tuned model from forgetting other fields
COPY_SUFFIX = re.compile(r"(_(jpe?g|png))?\.rf\.\w+$|[-_ ](aug|flip|rot|copy)[-_ ]?\w*$", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    shares: list[Share]
    held_out: list[Labelled]
    synthetic: float


def for_training(data: Path, picked: Iterable[str] | None = None) -> Dataset:
    """Read the training pictures. Without a `val` set, a fifth of the source pictures is held out."""
    root, table = _describe(data)
    classes = Classes(picked, table.get("names"))
    if "mixture" in table:
        return _mixture(root, table, classes)
    pictures = _split(root, table, "train", classes)
    _name_unlabelled(pictures, "taught")
    if table.get("val") and table["val"] != table.get("train"):
        return Dataset([Share(pictures)], _scorable(_split(root, table, "val", classes)), SYNTHETIC)
    sources = sorted({_source(picture) for picture in pictures if len(picture.boxes)})
    held = set(np.random.default_rng(0).permutation(sources)[: round(len(sources) * HELD_OUT)])
    kept = [picture for picture in pictures if _source(picture) not in held]
    return Dataset([Share(kept)], [picture for picture in pictures if _source(picture) in held], SYNTHETIC)


def for_scoring(data: Path, picked: Iterable[str] | None = None) -> list[Labelled]:
    """Read the `val` pictures, or all of a folder, with the tags that `conditions.csv` gives them."""
    root, table = _describe(data)
    classes = Classes(picked, table.get("names"))
    pictures = _split(root, table, "val", classes)
    tags = _tags(root / "conditions.csv", pictures) if (root / "conditions.csv").exists() else {}
    return [replace(picture, tags=picture.tags | tags.get(picture.name, {})) for picture in _scorable(pictures)]


def tally(pictures: list[Labelled]) -> str:
    labels = sum(len(picture.boxes) for picture in pictures)
    return f"{len(pictures):,} picture{'s' * (len(pictures) != 1)} with {labels:,} label{'s' * (labels != 1)}"


def _scorable(pictures: list[Labelled]) -> list[Labelled]:
    """Leave out the folders that nobody has labelled: every plant found there would be scored as false."""
    folders = [Path(picture.name).parent for picture in pictures]
    labelled = {folder for folder, picture in zip(folders, pictures) if picture.has_labels}
    if left_out := sorted(set(folders) - labelled):
        log.warning("Left out of the score, for having no labels at all: %s.", _listed(list(map(str, left_out))))
    kept = [picture for folder, picture in zip(folders, pictures) if folder in labelled]
    _name_unlabelled(kept, "scored")
    return kept


def _name_unlabelled(pictures: list[Labelled], use: str) -> None:
    if names := [picture.name for picture in pictures if not picture.has_labels]:
        log.warning("Without a label file, and so %s as holding no tobacco: %s.", use, _listed(names))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED:,} more" if len(names) > NAMED else "")


def _source(picture: Labelled) -> str:
    """Name the picture that this one was copied from, so that copies never straddle the split."""
    return COPY_SUFFIX.sub("", Path(picture.name).stem)


def _describe(data: Path) -> tuple[Path, dict[str, Any]]:
    if not data.exists():
        raise InputError(f"{data} does not exist.")
    if (data / archive.NAME).exists():
        raise InputError(f"{data} is a result, not labelled pictures. `tobaccostream audit` scores a result.")
    if data.is_dir():
        return _describe(data / "data.yaml") if (data / "data.yaml").exists() else (data, {"train": ".", "val": "."})
    try:
        table = yaml.safe_load(data.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{data} is not a dataset YAML: {' '.join(str(error).split())}") from error
    if not isinstance(table, dict):
        raise InputError(f"{data} is not a dataset YAML: it needs `train:` or `val:` lines.")
    return data.parent / str(table.get("path") or "").replace("\\", "/"), table


def _split(root: Path, table: dict[str, Any], name: str, classes: Classes) -> list[Labelled]:
    if not table.get(name):
        raise InputError(f"The dataset in {root} names no `{name}` folder.")
    pictures = []
    for entry in table[name] if isinstance(table[name], list) else [table[name]]:
        entry = str(entry).replace("\\", "/")
        folder = root / entry if (root / entry).is_dir() else root / entry.removeprefix("../")  # as Roboflow writes it
        if not folder.is_dir():
            raise InputError(f"The `{name}` folder {root / entry} does not exist.")
        pictures += read_folder(folder, classes)
    classes.require_all_met()
    if not any(len(picture.boxes) for picture in pictures):
        raise InputError(f"No labels were found for the pictures in {folder}, such as {Path(pictures[0].name).name}.")
    return pictures


def _mixture(root: Path, table: dict[str, Any], classes: Classes) -> Dataset:
    shares, held_out = [], []
    for entry in table["mixture"]:
        pictures = read_folder(root / entry["images"], classes)
        held = {str(name) for name in entry.get("hold_out", [])}
        held_out += [picture for picture in pictures if Path(picture.name).stem in held and len(picture.boxes)]
        kept = [picture for picture in pictures if Path(picture.name).stem not in held]
        masks = [_masks(root, entry, picture) for picture in kept] if "cut_outs" in entry else []
        shares.append(Share(kept, entry["weight"], masks))
    classes.require_all_met()
    return Dataset(shares, held_out, table.get("synthetic", SYNTHETIC))


def _masks(root: Path, entry: dict[str, Any], picture: Labelled) -> np.ndarray | None:
    if entry["cut_outs"] == "by colour":
        return None
    path = root / entry["cut_outs"] / f"{Path(picture.name).stem}.png"
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)


def _tags(path: Path, pictures: list[Labelled]) -> dict[str, dict[str, str]]:
    """Read a table whose `image` column names a picture or a folder, and whose other columns are tags."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8. Save it as "CSV UTF-8".') from error
    header, rows, _ = spreadsheets.table(path, text, {"image"})
    tags: dict[str, dict[str, str]] = {}
    for row in rows:
        given = {key.strip().casefold(): cell.strip() for key, cell in zip(header, row) if key.strip() and cell.strip()}
        if not given:
            continue
        name = Path(given.pop("image", "").replace("\\", "/")).name.casefold()
        named = [each for each in pictures if name in _names(Path(each.name))]
        if not named:
            raise InputError(f"{path} names {name!r}, which is not among the pictures being scored.")
        for picture in named:
            tags.setdefault(picture.name, {}).update({key: value.casefold() for key, value in given.items()})
    return tags


def _names(path: Path) -> set[str]:
    return {name.casefold() for name in (path.stem, *path.parts[-4:])}
