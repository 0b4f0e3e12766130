"""What the stages hand to each other. Pixels count from the upright picture's top left corner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

Size = tuple[int, int]  # width, height
NAN = float("nan")
USUAL_FOCAL_MM = 24  # full-frame equivalent, on nearly every DJI camera
SENSOR_WIDTH_MM = 34.6  # the 4:3 sensor that such equivalents refer to


@dataclass(frozen=True)
class Fix:
    """What the drone recorded at one moment. NaN is unknown."""

    lat: float = NAN
    lon: float = NAN
    height_m: float = NAN  # above take-off, not above the crop
    yaw_deg: float = NAN
    pitch_deg: float = NAN  # -90 looks straight down
    focal_mm: float = NAN


@dataclass(frozen=True)
class Shot:
    """Which picture, and how it was taken."""

    source: str
    index: int
    time_s: float
    size: Size
    fix: Fix = Fix()

    @property
    def focal_px(self) -> float:
        stated = self.fix.focal_mm  # under 12 it is the lens's true length, which says nothing without the sensor's
        return (stated if stated >= 12 else USUAL_FOCAL_MM) / SENSOR_WIDTH_MM * max(self.size)


@dataclass(frozen=True)
class Frame:
    shot: Shot
    render: Callable[[Size], np.ndarray]  # BGR at the size asked for; most frames are never asked
    arrived: float | None = None  # on a live feed, by the monotonic clock


@dataclass(frozen=True)
class Span:
    """A run of video that starts with `key`, if that frame decodes alone. `walk` decodes the run."""

    key: Frame | None
    walk: Callable[[], Iterator[Frame]]


class Table:
    """A frozen dataclass of arrays with one row a thing."""

    def _columns(self) -> dict[str, np.ndarray]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        if len({len(column) for column in self._columns().values()}) > 1:
            raise ValueError(f"the columns of {type(self).__name__} differ in length")

    def __len__(self) -> int:
        return len(next(iter(self._columns().values())))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(**{name: column[rows] for name, column in self._columns().items()})

    def __add__(self, other: Self) -> Self:
        return type(self)(**{k: np.concatenate([v, getattr(other, k)]) for k, v in self._columns().items()})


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
    window: tuple[float, ...] = (0, 0, 1, 1)  # the part between any black bars, in shares of the picture


@dataclass(frozen=True)
class Places(Table):
    """Plants, or empty planting places, each with its best sighting and its place on the map."""

    id: np.ndarray
    look: np.ndarray
    box: np.ndarray  # in that look's pixels
    confidence: np.ndarray  # averaged over the looks that had it in view
    sightings: np.ndarray
    xy: np.ndarray
    diameter: np.ndarray  # in map units


@dataclass(frozen=True)
class Views(Table):
    """What is known of each look once the flight is mapped."""

    to_map: np.ndarray  # 3x3, from pixels
    stretch: np.ndarray  # looks with one number are tied to each other
    normal: np.ndarray  # of the ground, in the camera's axes: x right, y down, z ahead
    down: np.ndarray  # the plumb line, in the same axes
    scale: np.ndarray
    quality: np.ndarray  # the fields of Quality
    plant_px: np.ndarray
    mean_confidence: np.ndarray
    expected: np.ndarray  # plants in view that other looks confirm
    found_again: np.ndarray  # those of them that this look detected


@dataclass(frozen=True)
class FieldMap:
    """The flight's plants on one map. Its x is east and its y south, as in a picture, once it is placed."""

    shots: tuple[Shot, ...]
    views: Views
    plants: Places
    possible_doubles: int = 0
    set_aside: int = 0  # confirmed by their looks, but left out for not standing as a crop does
    scale_from: str | None = None  # what makes a map unit a metre; None where nothing does
    origin: tuple[float, float] | None = None  # latitude and longitude of the map's zero

    def moved(self, transforms: np.ndarray) -> "FieldMap":
        """Return the map with an affine transform applied to each look, and to the plants that it saw best."""
        own = transforms[self.plants.look]
        xy = np.einsum("nij,nj->ni", own[:, :2, :2], self.plants.xy) + own[:, :2, 2]
        diameter = self.plants.diameter * np.sqrt(abs(np.linalg.det(own)))
        views = replace(self.views, to_map=transforms @ self.views.to_map)
        return replace(self, views=views, plants=replace(self.plants, xy=xy, diameter=diameter))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([shot.size for shot in self.shots]).reshape(-1, 2)


@dataclass(frozen=True)
class Listed(Places):
    """Places as the result files list them."""

    degrees: np.ndarray  # latitude, longitude
    row: np.ndarray  # from 1; 0 is outside any row
    plot: np.ndarray  # the name of its plot or block
    ground: np.ndarray  # its share of the planted area, in map units; 0 outside the rows


@dataclass(frozen=True)
class Run:
    """How a map came about, and what the user said of the field. All of it is plain JSON."""

    sources: list[str]
    complete: bool = True
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # warnings that make the count unreliable
    model: dict[str, Any] = field(default_factory=dict)
    device: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    expected: int | None = None
    plots: list[tuple[str, str]] = field(default_factory=list)  # name, and outline as WKT in longitude and latitude
    corrections: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Gallery:
    """Pictures of the field: a mosaic and close-ups, as JPEG."""

    mosaic: bytes = b""
    to_mosaic: np.ndarray = field(default_factory=lambda: np.eye(3))  # from the map
    crop_xy: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    crops: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Survey:
    """A finished count. `summary` is what `summary.json` holds."""

    field_map: FieldMap  # as counted, before any correction
    run: Run
    plants: Listed
    gaps: Listed
    outside: Listed  # plants beyond the boundary
    outlines: tuple[np.ndarray, ...]  # of the plots, on the map
    summary: dict[str, Any]
    gallery: Gallery = Gallery()

    @property
    def count(self) -> int:
        return len(self.plants)

    @property
    def complete(self) -> bool:
        return self.run.complete

    @property
    def reliable(self) -> bool:
        return bool(self.summary["reliable"])


@dataclass(frozen=True)
class Sighted:
    """The newest look, with the plants in it."""

    shot: Shot
    image: np.ndarray  # at the network's scale
    texture: Texture
    boxes: np.ndarray
    ids: np.ndarray  # 0 until confirmed
    new: np.ndarray  # not seen before the last two looks


@dataclass(frozen=True)
class Update:
    """The state of a count under way. The last one has the `survey`."""

    count: int
    progress: float | None  # from 0 to 1; None on a live feed
    frames: int
    device: str
    look: Sighted | None = None
    advice: tuple[str, ...] = ()  # for the pilot
    link: str | None = None  # a live feed's state
    delay_s: float | None = None  # from the newest look's arrival to its result
    drawing: bool = False  # the count is done, and `progress` is now the annotated video's
    survey: Survey | None = None
