"""Show a user's own pictures mostly as they were taken. In every weather, their weeds are learnt too slowly."""

import cv2
import numpy as np

from tobaccostream.training.labelled import Labelled
from tobaccostream.training.weathering import weathered

WEATHERED = 0.25  # the share of crops that are in other weather all the same
EXPOSURE, TINT = 0.12, 0.04  # by which the rest vary, and each of their colours, as standard deviations


def relit(crop: Labelled, rng: np.random.Generator) -> Labelled:
    if rng.random() < WEATHERED:
        return weathered(crop, rng)
    gains = np.exp(rng.normal(0, EXPOSURE) + rng.normal(0, TINT, 3))
    return Labelled(cv2.transform(crop.image, np.diag(gains)), crop.boxes)
