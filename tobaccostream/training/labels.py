"""Read a folder of pictures with YOLO text, Pascal VOC or COCO labels, naming any file that is broken."""

import logging
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import supervision
from supervision.dataset.formats.pascal_voc import detections_from_xml_obj
from supervision.dataset.formats.yolo import yolo_annotations_to_detections

from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes
from tobaccostream.sources.photos import is_photo, read_pixels
from tobaccostream.training import extents
from tobaccostream.training.classes import HINT, Classes
from tobaccostream.training.labelled import Labelled

log = logging.getLogger(__name__)
LABEL_FOLDERS = ("labels", "Annotations", "annotations")
IMAGE_FOLDERS = {"images", "JPEGImages"}
SLACK = 0.02  # labelling tools let a box slip this far over the edge


def read_folder(folder: Path, classes: Classes | None = None) -> list[Labelled]:
    """Return every picture under `folder`. One without a label file holds no plants."""
    paths = sorted(path for path in folder.rglob("*") if is_photo(path) and "plants" not in path.parts[-2:])
    if not paths:
        raise InputError(f"{folder} holds no pictures.")
    classes = classes or Classes()
    coco = _coco(folder, paths, classes)
    names: list[str] = []
    pictures = []
    for path in paths:
        image = read_pixels(path)
        size = image.shape[1], image.shape[0]
        label = _label_file(path)
        try:
            found = _read(label, size, names, classes) if label else coco.get(path.name, np.empty((0, 4)))
            _check(found, size)
        except (ValueError, IndexError, TypeError, AttributeError, ElementTree.ParseError) as error:
            raise InputError(f"{label or path}: {error}") from error
        parts = [part for part in path.relative_to(folder).parts[:-1] if part not in IMAGE_FOLDERS]
        tags = {"folder": "/".join(parts)} if parts else {}
        pictures.append(Labelled(image, boxes.clip(found, size), str(path), tags, bool(label) or path.name in coco))
    if points := sum(int(_are_points(picture.boxes).sum()) for picture in pictures):
        log.warning("%s labels in %s are points. Their boxes are judged from the leaves.", f"{points:,}", folder)
    return _with_points_boxed(pictures) if points else pictures


def _are_points(found: np.ndarray) -> np.ndarray:
    """Tools that have only boxes write a point as one of no size, or of one pixel."""
    return abs(boxes.sides(found)).max(1) <= 1


def _with_points_boxed(pictures: list[Labelled]) -> list[Labelled]:
    """A picture with enough plants shows their size by itself, and may be at any scale. The rest share theirs."""
    sparse = [number for number, picture in enumerate(pictures) if len(picture.boxes) < extents.LEAST_KNOWN]
    groups = [[number] for number, picture in enumerate(pictures) if len(picture.boxes) >= extents.LEAST_KNOWN]
    pictures = list(pictures)
    for group in filter(None, [*groups, sparse]):
        marked = []
        for picture in (pictures[number] for number in group):
            sides = np.where(_are_points(picture.boxes)[:, None], np.nan, boxes.sides(picture.boxes))
            marked.append((picture.image, boxes.centres(picture.boxes), sides))
        for number, found in zip(group, extents.boxed(marked, np.ones(len(group)))[0]):
            pictures[number] = replace(pictures[number], boxes=boxes.clip(found, pictures[number].size))
    return pictures


def _label_file(image: Path) -> Path | None:
    folders = [image.parent] + [
        Path(*image.parts[:index], name, *image.parts[index + 1 : -1])
        for index, part in enumerate(image.parts[:-1])
        if part in IMAGE_FOLDERS
        for name in LABEL_FOLDERS
    ]
    choices = (folder / f"{image.stem}{suffix}" for folder in folders for suffix in (".txt", ".xml", ".TXT", ".XML"))
    return next((choice for choice in choices if choice.is_file()), None)


def _read(label: Path, size: tuple[int, int], names: list[str], classes: Classes) -> np.ndarray:
    if label.suffix.lower() == ".xml":
        found, names[:] = detections_from_xml_obj(ElementTree.parse(label).getroot(), list(names), size)
        if not classes.picked and len({name.strip().casefold() for name in names}) > 1:
            raise ValueError(f"there must be one class, but the labels have {', '.join(names)}. {HINT}")
        return _kept(found, names, classes)
    lines = [line for line in label.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    for line in lines:
        if len(line.split()) in (1, 2, 4):
            raise ValueError(f"{line[:60]!r} is not a class and then two or four numbers, with spaces between.")
        if float(line.split()[0]) != 0 and not classes.picked:
            raise ValueError(f"the class is {line.split()[0]}, but tobacco must be the only class, number 0. {HINT}")
    lines = [line for line in lines if classes.keeps(f"{float(line.split()[0]):g}")]
    lines = [f"{line} 0 0" if len(line.split()) == 3 else line for line in lines]  # a point is a box of no size
    return yolo_annotations_to_detections(lines, size, with_masks=False).xyxy


def _kept(found: supervision.Detections, names: list[str], classes: Classes) -> np.ndarray:
    return found.xyxy[np.array([classes.keeps(names[int(row[3] or 0)]) for row in found], bool)]


def _coco(folder: Path, paths: list[Path], classes: Classes) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for table in sorted({*folder.rglob("*.json"), *folder.parent.glob("annotations/*.json")}):
        if b'"annotations"' not in table.read_bytes():
            continue
        try:
            dataset = supervision.DetectionDataset.from_coco(str(paths[0].parent), str(table))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{table} is not a COCO label file: {error}") from error
        used = {dataset.classes[int(row[3] or 0)] for each in dataset.annotations.values() for row in each}
        if len(used) > 1 and not classes.picked:
            raise InputError(f"{table}: there must be one class, but the labels have {', '.join(sorted(used))}. {HINT}")
        found |= {Path(name).name: _kept(each, dataset.classes, classes) for name, each in dataset.annotations.items()}
    return found


def _check(found: np.ndarray, size: tuple[int, int]) -> None:
    share = found / np.tile(size, 2)
    if not ((share > -SLACK) & (share < 1 + SLACK)).all():
        raise ValueError("a box lies outside the picture. YOLO text gives shares of the picture's size, from 0 to 1.")
    if (boxes.sides(found[~_are_points(found)]) <= 0).any():
        raise ValueError("a box has no width or no height.")
