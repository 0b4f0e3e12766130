"""Show a training crop in other light, weather and video quality."""

from dataclasses import replace

import cv2
import numpy as np

from tobaccostream.training.corruptions import CORRUPTIONS
from tobaccostream.training.crops import CROP_PX, log_uniform
from tobaccostream.training.labelled import Labelled

CHANCES = {
    "glare": 0.07, "backlight": 0.07, "cloud": 0.12, "fog": 0.12, "rain": 0.03,
    "blur": 0.1, "flat": 0.1, "lettering": 0.04, "compression": 0.25,
}  # fmt: skip


def weathered(crop: Labelled, rng: np.random.Generator) -> Labelled:
    """Change colour, exposure and sharpness, and sometimes the weather."""
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * log_uniform(rng, 0.65, 1.5) + rng.normal(0, 0.025, (3, 3))
    curve = (np.arange(256) / 255) ** log_uniform(rng, 0.7, 1.5) * 255 * log_uniform(rng, 0.7, 1.2)
    if not len(crop.boxes):  # the few pictures without tobacco have to stand for all the ground that there is
        mix, curve = mix @ np.diag(np.exp(rng.normal(0, 0.15, 3))), curve * log_uniform(rng, 1, 2.2)
    image = cv2.LUT(cv2.transform(crop.image, mix), curve.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.5:
        soft = rng.uniform(-1.2, 1)  # below zero it sharpens, as drone cameras do
        image = cv2.addWeighted(image, 1 - soft, cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 1.2)), soft, 0)
    if rng.random() < 0.15 and (crop.plant_px or 24) > 17:  # small plants in a coarse video, enlarged
        coarse = cv2.resize(image, (int(CROP_PX * rng.uniform(0.55, 0.85)),) * 2, interpolation=cv2.INTER_AREA)
        coarse = CORRUPTIONS["compression"](replace(crop, image=coarse), rng).image
        image = cv2.resize(coarse, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC)
    crop = replace(crop, image=image)
    for name in [name for name, chance in CHANCES.items() if rng.random() < chance][-2:]:
        crop = CORRUPTIONS[name](crop, rng)
    return crop
