"""Score a model on checks that it was not taught."""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream.detection import tiles
from tobaccostream.detection.detector import LEAST_CONFIDENCE
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.tracking.settings import CONFIRM
from tobaccostream.training.teaching.patches import Patch
from tobaccostream.training.teaching.settings import TEACH


@dataclass(frozen=True)
class Score:
    """Each check's errors are the mean over the looks that show it, so they need not be whole."""

    plants: int
    missed: float
    false: float
    confidence: float  # in the true plants, with a miss as zero

    def beats(self, other: "Score") -> bool:
        fewer = other.missed + other.false - self.missed - self.false
        return fewer >= TEACH.fewer or (round(fewer, 1) >= 0 and self.confidence > other.confidence + TEACH.surer)


def score(runtime: Runtime, patches: list[list[Patch]]) -> Score:
    totals = np.zeros(4)
    for own in patches:
        totals += np.mean([_marked(runtime, patch.scaled(TEACH.judged_px)) for patch in own], 0)
    plants, missed, false, confidence = totals.tolist()
    return Score(round(plants), round(missed, 1), round(false, 1), round(confidence / max(plants, 1), 2))


def _marked(runtime: Runtime, patch: Patch) -> tuple[float, ...]:
    """Return the plants, those missed, the false finds, and the summed confidence in the plants."""
    found, truth = tiles.detect(runtime, patch.picture.image, LEAST_CONFIDENCE), patch.picture.boxes
    centres, is_counted = boxes.centres(found.boxes), found.confidence >= CONFIRM.confidence
    if patch.unplaced:
        right = np.flatnonzero(shapely.contains_xy(patch.outline, centres))[: patch.unplaced]  # the surest are first
    else:
        right = neighbours.assign(boxes.centres(truth), Neighbours(centres), boxes.diameters(truth) / 2)[1]
    is_false = is_counted & shapely.contains_xy(patch.ground, centres)
    is_false[right] = False
    plants = len(truth) + patch.unplaced
    return plants, plants - is_counted[right].sum(), is_false.sum(), found.confidence[right].sum()
