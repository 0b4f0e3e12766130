"""Tell a crop from the stray finds that woods, lawn and stones give at some scale."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import boxes
from tobaccostream.geometry.regularity import is_planted
from tobaccostream.records import Detections

SURE = 0.5


@dataclass(frozen=True)
class Settings:
    plain: float = 0.7  # a confidence that stray finds seldom reach
    many: int = 12  # plain finds are a crop wherever they stand, and so are sure ones in step with each other
    few_plain: int = 4  # are enough where there is little else
    faint: float = 0.3  # a crop that the model hardly knows gets this confidence,
    many_faint: int = 24  # so it takes more of them in step
    share: float = 0.33  # of all finds that a crop makes up; in leafy crowns up to a sixth are in step by chance
    least_notable: int = 3  # sure finds that may be plants, though none is plain


CROP = Settings()


def sure(found: Detections) -> Detections:
    return found[found.confidence >= SURE]


def plain(found: Detections) -> Detections:
    return found[found.confidence >= CROP.plain]


def at_least_faint(found: Detections) -> Detections:
    return found[found.confidence >= CROP.faint]


def is_crop(found: Detections) -> bool:
    """Whether the model is plainly sure of several finds, or they stand as plants are set out."""
    return bool(
        len(plain(found)) >= np.clip(CROP.share * len(sure(found)), CROP.few_plain, CROP.many)
        or _are_planted(sure(found), CROP.many)
        or _are_planted(at_least_faint(found), CROP.many_faint)
    )


def has_plain(found: Detections) -> bool:
    return len(plain(found)) > 0


def is_notable(found: Detections) -> bool:
    """Whether finds are a crop, or may be a few plants."""
    return has_plain(found) or len(sure(found)) >= CROP.least_notable or is_crop(found)


def _are_planted(found: Detections, least: int) -> bool:
    needed = max(least, CROP.share * len(found))
    return len(found) >= least and bool(is_planted(boxes.centres(found.boxes)).sum() >= needed)
