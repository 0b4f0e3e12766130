"""What was measured. It is never changed: all else is derived from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tobaccostream.records.orthomosaic import Orthomosaic
from tobaccostream.records.pictures import NAN, Frame, Shot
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
    frame: Frame | None = None  # only while the look is new
    image: np.ndarray | None = None  # likewise: the picture as the network saw it
    ties: np.ndarray | None = None  # likewise: the keypoints that gave `step`, if one match did, laid out as a link's

    def without_pictures(self) -> "Look":
        return replace(self, frame=None, image=None, ties=None)


@dataclass(frozen=True)
class Link:
    """Two looks of the same ground, and what shows it."""

    first: int
    second: int
    method: str  # what the registration started from: a value of `registration.guess.Method`
    plane: np.ndarray  # 3x3, from the first look's pixels to the second's, at the plants' tops
    pairs: np.ndarray  # a row a plant: which detection it is in each look
    residuals: np.ndarray  # where each pair is in the second look, less where the plane puts it
    ties: np.ndarray  # a few well-spread matches, of plants or else of texture, as [tie, look, x or y]
    verified: np.ndarray  # cells over the first picture: true where a plant would have been matched rightly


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


@dataclass(frozen=True)
class Evidence:
    """All that a map is a function of."""

    looks: tuple[Look, ...]
    links: tuple[Link, ...]
    ids: np.ndarray  # for each detection, look by look: the ID that it has been shown under, or 0
    last_id: int  # the highest ever given; none is given twice
    outages: tuple[Outage, ...] = ()
    telemetry: Mapping[str, np.ndarray] = field(default_factory=dict)  # each video's records, by its name
    stated: Stated = Stated()
    orthomosaic: Orthomosaic | None = None  # if the looks are windows of one

    @property
    def starts(self) -> np.ndarray:
        """Where each look's detections start among all of them, and then their number."""
        return np.cumsum([0, *(len(look.found) for look in self.looks)])

    @property
    def look_of(self) -> np.ndarray:
        """The number of the look that each detection is in."""
        return np.repeat(np.arange(len(self.looks)), np.diff(self.starts))
