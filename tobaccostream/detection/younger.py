"""Notice a plot of much smaller plants beside the crop that sets the scale, before it fills the picture."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.detection import crop
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections


@dataclass(frozen=True)
class Settings:
    least_crop_px: float = 40  # beside a narrower crop, every plant that is large enough to count is seen anyway
    smaller: float = 0.55  # of the crop's width; a scale that suits the crop leaves these under 11 px
    apart: float = 1.5  # of the crop's steps, from any grown plant: nearer, it is a runt or a weed of that crop
    company: int = 2  # other small finds that are nearer than any grown plant, which a runt among gaps lacks
    least_plain: int = 3  # that are a plot, as weeds seldom have more than one or two
    least_glimpsed: int = 3  # faint finds that are worth a closer look
    closer: float = 2.5  # times the scale, for that look: a glimpsed plant is about 8 px wide


YOUNGER = Settings()


def apart_from_the_crop(found: Detections, crop_px: float) -> Detections:
    """Return the small finds that stand together, and not among plants of that width."""
    is_small = boxes.diameters(found.boxes) < YOUNGER.smaller * crop_px
    small, grown = crop.at_least_faint(found[is_small]), boxes.centres(crop.sure(found[~is_small]).boxes)
    if len(small) <= YOUNGER.company:
        return small[:0]
    spots, crop_index = boxes.centres(small.boxes), Neighbours(grown)
    step = np.median(crop_index.nearest(grown, 2)[0][:, 1]) if len(grown) >= crop.CROP.few_plain else crop_px
    to_company = Neighbours(spots).nearest(spots, 1 + YOUNGER.company)[0][:, -1]
    return small[crop_index.nearest(spots)[0][:, 0] > np.maximum(to_company, YOUNGER.apart * step)]


def is_a_plot(small: Detections) -> bool:
    return len(crop.plain(small)) >= YOUNGER.least_plain


def width_px(found: Detections, crop_px: float) -> float:
    """Return the width of a younger plot's plants if there is one, and else the crop's."""
    if crop_px >= YOUNGER.least_crop_px and is_a_plot(small := apart_from_the_crop(found, crop_px)):
        return float(np.median(boxes.diameters(crop.sure(small).boxes)))
    return crop_px
