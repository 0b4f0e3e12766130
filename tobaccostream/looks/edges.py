"""Which plants at a picture's edge count."""

from dataclasses import replace

import numpy as np

from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Look

SLIVER = 0.4  # the share of a plant that must be inside the picture
MODEL_CONFIDENCE, MODELS = 0.4, 5  # the whole plants nearby that show how wide a cut one is


def without_slivers(look: Look) -> Look:
    found, window = look.found, look.shot.window_px
    sides, centres = boxes.sides(found.boxes), boxes.centres(found.boxes)
    cut = np.minimum(found.boxes[:, :2] - window[:2], window[2:] - found.boxes[:, 2:]) < boxes.CLEARANCE * sides
    edge, whole = cut.any(1), ~cut.any(1) & (found.confidence >= MODEL_CONFIDENCE)
    full = sides[:, ::-1].copy()  # with no neighbours to go by, a plant is about as wide as long
    if whole.sum() >= MODELS and edge.any():
        full[edge] = np.median(sides[whole][Neighbours(centres[whole]).nearest(centres[edge], MODELS)[1]], axis=1)
    return replace(look, found=found[~(cut & (sides < SLIVER * full)).any(1)])
