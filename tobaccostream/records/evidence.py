"""What was measured. It is never changed: all else is derived from it."""

from dataclasses import dataclass, field

import numpy as np

from tobaccostream.records.pictures import NAN, Shot
from tobaccostream.records.table import Table


@dataclass(frozen=True)
class Detections(Table):
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    confidence: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Texture(Table):
    """Keypoints that recognise ground, with a descriptor each."""

    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.float32))
    descriptors: np.ndarray = field(default_factory=lambda: np.empty((0, 32), np.uint8))


@dataclass(frozen=True)
class Quality:
    """A picture's light and sharpness. Levels run from 0 to 255."""

    shadow: float = NAN
    middle: float = NAN
    highlight: float = NAN
    burnt_share: float = NAN
    sharpness: float = NAN


@dataclass(frozen=True)
class Look:
    """A frame that was searched for plants."""

    shot: Shot
    found: Detections
    texture: Texture = Texture()
    scale: float = 1  # of the picture that the network saw
    step: np.ndarray | None = None  # carries the previous look's pixels here, if the camera was followed between
    quality: Quality = Quality()


@dataclass(frozen=True)
class Outage:
    """A time in which the camera flew on and no usable picture came, on the clock of that source's shots."""

    source: str
    start_s: float
    end_s: float  # infinite if the picture never came back
    cause: str  # a clause that starts a sentence, such as "The link was down"


@dataclass(frozen=True)
class Stated:
    """What the user said of the scale."""

    height_m: float | None = None
    row_spacing_m: float | None = None
