"""Bad weather and bad video, laid over a picture: for augmentation, and for the robustness table."""

import string
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.simulation.drawing import noise
from tobaccostream.training.labelled import Labelled

Corruption = Callable[[Labelled, np.random.Generator], Labelled]


# Gains on blue, green and red, as a wrong white balance or exposure gives.
CASTS = {
    "blue cast": (1.3, 1, 0.75),
    "magenta cast": (1.15, 0.7, 1.1),
    "yellow cast": (0.7, 1.05, 1.15),
    "overexposed": (1.7, 1.7, 1.7),
}


def cast(picture: Labelled, gains: tuple[float, float, float]) -> Labelled:
    return replace(picture, image=cv2.transform(picture.image, np.diag(gains)))


def _lit(picture: Labelled, gain: np.ndarray | float, veil: np.ndarray | float = 0) -> Labelled:
    light = picture.image * np.asarray(gain, np.float32)[..., None] + np.asarray(veil, np.float32)[..., None]
    return replace(picture, image=cv2.convertScaleAbs(light))


def _unit(picture: Labelled) -> float:
    """Corruptions are sized by the plants, so that they are equally hard at any resolution."""
    return picture.plant_px or 24


def glare(picture: Labelled, rng: np.random.Generator) -> Labelled:
    spot = noise(rng, picture.size, max(picture.size) / 2).clip(0, 1.5)
    return _lit(picture, rng.uniform(1.05, 1.3), spot * rng.uniform(30, 75))


def backlight(picture: Labelled, rng: np.random.Generator) -> Labelled:
    curve = (np.arange(256) / 255) ** rng.uniform(1.3, 1.9) * rng.uniform(170, 250)
    dark = replace(picture, image=cv2.LUT(picture.image, curve.astype(np.uint8)))
    return _lit(dark, 1, np.linspace(rng.uniform(10, 55), 0, picture.size[1])[:, None])


def cloud(picture: Labelled, rng: np.random.Generator) -> Labelled:
    shade = (noise(rng, picture.size, _unit(picture) * rng.uniform(2, 8)) * rng.uniform(1, 8)).clip(0, 1)
    return _lit(picture, 1 - shade * rng.uniform(0.3, 0.65))


def fog(picture: Labelled, rng: np.random.Generator) -> Labelled:
    depth = (rng.uniform(0.2, 0.6) + 0.04 * noise(rng, picture.size, max(picture.size) / 2)).clip(0, 0.7)
    return _lit(picture, 1 - depth, depth * rng.uniform(130, 225))


def rain(picture: Labelled, rng: np.random.Generator) -> Labelled:
    streaks = (noise(rng, picture.size, _unit(picture) / 16, stretch=10) - 1.3).clip(0, 0.6)
    return _lit(picture, 0.8 * (1 - streaks), 10 + 200 * streaks)


def blur(picture: Labelled, rng: np.random.Generator) -> Labelled:
    reach = _unit(picture) * rng.uniform(0.04, 0.12) * np.exp(1j * rng.uniform(0, np.pi))
    middle = int(abs(reach)) + 1
    kernel = np.zeros((2 * middle + 1,) * 2, np.float32)
    ends = [(round(middle + way * reach.real), round(middle + way * reach.imag)) for way in (1, -1)]
    cv2.line(kernel, *ends, 1)
    return replace(picture, image=cv2.filter2D(picture.image, -1, kernel / kernel.sum()))


def tilting(size: tuple[int, int], angle_deg: float, focal_px: float) -> np.ndarray:
    """Return the transform that shows flat ground as a camera tilted by that angle would, about its centre."""
    angle, centre = np.radians(angle_deg), geometry.similarity(shift=np.divide(size, 2))
    lean = np.array([[1, 0, 0], [0, np.cos(angle), 0], [0, -np.sin(angle) / focal_px, 1]])
    return centre @ lean @ np.linalg.inv(centre)


def tilt(picture: Labelled, rng: np.random.Generator) -> Labelled:
    return picture.warped(tilting(picture.size, rng.uniform(15, 45), max(picture.size)), picture.size)


def flat(picture: Labelled, rng: np.random.Generator) -> Labelled:
    """Log colour as it looks ungraded: little contrast and little saturation."""
    grey = cv2.cvtColor(cv2.cvtColor(picture.image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    colour, contrast = rng.uniform(0.45, 0.8), rng.uniform(0.45, 0.75)
    image = cv2.addWeighted(picture.image, colour * contrast, grey, (1 - colour) * contrast, 125 * (1 - contrast))
    return replace(picture, image=image)


def compression(picture: Labelled, rng: np.random.Generator) -> Labelled:
    packed = cv2.imencode(".jpg", picture.image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 60))])[1]
    return replace(picture, image=cv2.imdecode(packed, cv2.IMREAD_COLOR))


def lettering(picture: Labelled, rng: np.random.Generator) -> Labelled:
    """A flight app's figures, as a screen recording has them. In a line and evenly spaced, they pass for a row."""
    image, letters = picture.image.copy(), list(string.ascii_letters + string.digits * 3 + "%/.:      ")
    for x, y in rng.uniform((-0.3, 0), (0.5, 1), (rng.integers(1, 3), 2)) * picture.size:
        colour, size = rng.integers(190, 256, 3).tolist(), _unit(picture) * rng.uniform(0.015, 0.05)
        text = "".join(rng.choice(letters, 24))
        cv2.putText(image, text, (int(x), int(y)), cv2.FONT_HERSHEY_SIMPLEX, size, colour, int(rng.integers(1, 3)))
    return replace(picture, image=image)


CORRUPTIONS: dict[str, Corruption] = {
    change.__name__: change for change in (glare, backlight, cloud, fog, rain, blur, tilt, flat, lettering, compression)
}
