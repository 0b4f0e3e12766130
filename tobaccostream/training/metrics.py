"""Detection scores: COCO's average precision, and the papers' count accuracy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections

IOUS = np.linspace(0.5, 0.95, 10)
RIVALS = 12  # nearest true boxes; one that a detection overlaps by half has its centre inside the detection


@dataclass(frozen=True)
class Marked:
    """One picture's detections, each marked right or wrong at every IoU."""

    confidence: np.ndarray
    right: np.ndarray
    plants: int
    counted: np.ndarray  # for each plant that a count of the picture gives, whether it is right


def mark(found: Detections, counted: Detections, truth: np.ndarray) -> Marked:
    found, counted = (each[np.argsort(-each.confidence, kind="stable")] for each in (found, counted))
    return Marked(found.confidence, _matched(found, truth), len(truth), _matched(counted, truth)[:, 0])


def _matched(found: Detections, truth: np.ndarray) -> np.ndarray:
    """From the most confident down, each detection takes the free true box that it overlaps most."""
    right, free = np.zeros((len(found), len(IOUS)), bool), np.ones((len(IOUS), len(truth)), bool)
    if not len(found) or not len(truth):
        return right
    near = Neighbours(boxes.centres(truth)).nearest(boxes.centres(found.boxes), min(RIVALS, len(truth)))[1]
    shared = boxes.overlap(found.boxes[:, None], truth[near])
    areas = boxes.sides(found.boxes).prod(1)[:, None] + boxes.sides(truth).prod(1)[near]
    ious = shared / (areas - shared + 1e-9)
    for row in np.flatnonzero(ious.max(1) >= IOUS[0] - 1e-9):
        overlap = ious[row] * free[:, near[row]]
        right[row] = overlap.max(1) >= IOUS - 1e-9
        free[right[row], near[row, overlap.argmax(1)[right[row]]]] = False
    return right


def scores(pictures: list[Marked]) -> dict[str, Any]:
    """Average precision uses every detection; the other figures, what a count of each picture gives."""
    confidence = np.concatenate([each.confidence for each in pictures])
    right = np.concatenate([each.right for each in pictures])
    plants, counted = sum(each.plants for each in pictures), np.concatenate([each.counted for each in pictures])
    hits, count = int(counted.sum()), len(counted)
    precisions = [_average_precision(column, plants) for column in right[np.argsort(-confidence, kind="stable")].T]

    def share(part: float, whole: float) -> float | None:
        return round(float(part / whole), 4) if whole else None

    return {
        "images": len(pictures),
        "plants": plants,
        "count": count,
        "missed": plants - hits,
        "false": count - hits,
        "precision": share(hits, count),
        "recall": share(hits, plants),
        "map50": share(precisions[0], bool(plants)),
        "map50_95": share(sum(precisions), len(IOUS) * bool(plants)),
        "relative_error": share(count - plants, plants),
        "count_accuracy": share(plants - abs(count - plants), plants),
    }


def _average_precision(right: np.ndarray, plants: int) -> float:
    hits = np.cumsum(right)
    envelope = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(np.r_[envelope, 0][np.searchsorted(hits / max(plants, 1), np.linspace(0, 1, 101))].mean())
