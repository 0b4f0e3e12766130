"""The counted plants in each look, under their final IDs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from tobaccostream.records.evidence import Evidence
from tobaccostream.records.field_map import FieldMap, Places
from tobaccostream.records.orthomosaic import Orthomosaic
from tobaccostream.records.pictures import Shot
from tobaccostream.records.table import Table

if TYPE_CHECKING:
    import supervision


@dataclass(frozen=True)
class Sighted(Table):
    """Sightings of counted plants."""

    look: np.ndarray
    box: np.ndarray
    id: np.ndarray
    confidence: np.ndarray


def by_look(field_map: FieldMap, plants: Places) -> list[Sighted]:
    """A plant with no detection on record, as in an old result or where a reviewer added it, has its best sighting."""
    seen = _best(plants)
    if field_map.evidence:
        detected = _detected(field_map.evidence)
        seen = detected[np.isin(detected.id, plants.id)] + seen[~np.isin(seen.id, detected.id)]
    seen = seen[np.argsort(seen.look, kind="stable")]
    starts = np.searchsorted(seen.look, np.arange(len(field_map.shots) + 1))
    return [seen[start:end] for start, end in pairwise(starts)]


def for_supervision(field_map: FieldMap, plants: Places) -> Iterator[tuple[Shot, "supervision.Detections"]]:
    import supervision

    raster = field_map.orthomosaic
    for shot, seen in _by_file(raster, plants) if raster else zip(field_map.shots, by_look(field_map, plants)):
        detections = supervision.Detections(
            xyxy=seen.box.astype(np.float32),
            confidence=seen.confidence.astype(np.float32),
            class_id=np.zeros(len(seen), int),
            tracker_id=seen.id.astype(int),
            data={"class_name": np.full(len(seen), "tobacco")},
        )
        yield shot, detections


def _best(plants: Places) -> Sighted:
    return Sighted(plants.look, plants.box, plants.id, plants.confidence)


def _detected(evidence: Evidence) -> Sighted:
    return Sighted(
        look=evidence.look_of,
        box=np.concatenate([look.found.boxes for look in evidence.looks]),
        id=evidence.ids,
        confidence=np.concatenate([look.found.confidence for look in evidence.looks]),
    )


def _by_file(raster: Orthomosaic, plants: Places) -> Iterator[tuple[Shot, Sighted]]:
    """A raster's looks are windows that no user has, so its plants are given in its files' pixels."""
    names, boxes = raster.in_files(plants.look, plants.box)
    seen, in_file = Sighted(plants.look, boxes, plants.id, plants.confidence), np.array(names, str)
    sizes = {name: size for window in raster.windows for name, size, _ in window.files}
    for name, (width, height) in sizes.items():
        yield Shot(name, 0, 0, (width, height)), seen[in_file == name]
