"""Show a training crop in other light, weather and video quality.

Crops with and without plants are treated alike, or the network would learn that an odd colour means no tobacco.
"""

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
CAST_CHANCE = 0.3
# White balance errs along two axes, given here as changes in the logarithms of blue, green and red.
MAGENTA, BLUE = np.array([1, -2, 1]) / 3, np.array([1, 0, -1]) / 2
MAGENTA_RANGE = (-0.25, 0.65)  # further towards magenta, as under a cheap ND filter, where leaves turn grey
BLUE_RANGE = (-0.65, 0.65)
USUAL_EXPOSURE, WRONG_EXPOSURE, WRONG_EXPOSURE_CHANCE = (0.7, 1.2), (0.55, 2.1), 0.3
PALEST = 245  # a crop's mean level before clipping; past it nothing is left to find


def weathered(crop: Labelled, rng: np.random.Generator) -> Labelled:
    """Change colour, exposure and sharpness, and sometimes the weather."""
    image = _recoloured(crop.image, rng)
    if rng.random() < 0.5:
        soft = rng.uniform(-1.2, 1)  # below zero it sharpens, as drone cameras do
        image = cv2.addWeighted(image, 1 - soft, cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 1.2)), soft, 0)
    if rng.random() < 0.2 and (crop.plant_px or 24) > 15:  # small plants in a coarse video, enlarged
        size = CROP_PX * rng.uniform(0.55, 0.85) * rng.uniform(0.85, 1.15, 2)  # a slanted view is stretched one way
        coarse = cv2.resize(image, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)
        coarse = CORRUPTIONS["compression"](replace(crop, image=coarse), rng).image
        image = cv2.resize(coarse, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC)
    crop = replace(crop, image=image)
    for name in [name for name, chance in CHANCES.items() if rng.random() < chance][-2:]:
        crop = CORRUPTIONS[name](crop, rng)
    return crop


def _recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change saturation and tone, then white balance and exposure, which may clip."""
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * log_uniform(rng, 0.65, 1.5) + rng.normal(0, 0.025, (3, 3))
    gains = np.full(3, log_uniform(rng, *(WRONG_EXPOSURE if rng.random() < WRONG_EXPOSURE_CHANCE else USUAL_EXPOSURE)))
    if rng.random() < CAST_CHANCE:
        gains *= np.exp(MAGENTA * rng.uniform(*MAGENTA_RANGE) + BLUE * rng.uniform(*BLUE_RANGE))
    tone = (np.arange(256) / 255) ** log_uniform(rng, 0.7, 1.5) * 255
    gains *= min(1, PALEST / max(tone[int(np.mean(cv2.mean(image)[:3]))] * gains.mean(), 1))
    curves = (tone[:, None, None] * gains).clip(0, 255).astype(np.uint8)
    return cv2.LUT(cv2.transform(image, mix), curves)
