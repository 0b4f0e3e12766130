"""A finished count."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from tobaccostream.records.field_map import FieldMap
from tobaccostream.records.listed import Listed, points
from tobaccostream.records.pictures import Shot
from tobaccostream.records.sighted import for_supervision

if TYPE_CHECKING:
    import pandas
    import supervision


@dataclass(frozen=True)
class Shape:
    """A plot, a row or a bare area."""

    geometry: Any  # shapely's, on the map
    facts: dict[str, Any]
    is_placed: bool = True  # if not, it has no place on the earth even where the map has


@dataclass(frozen=True)
class Cover:
    """Whether the ground is green where no plant was counted."""

    xy: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    is_green: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    soil_green: float = 0  # the share of the ground between the rows that would be called green
    plants_green: float = 1  # and of the plants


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
    contract_m: tuple[float, float] | None = None  # the row spacing and the plant spacing that a contract states
    plots: list[tuple[str, str]] = field(default_factory=list)  # name, and outline as WKT in longitude and latitude
    corrections: list[dict[str, Any]] = field(default_factory=list)
    plot_attributes: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the plot's name
    boundary_notes: list[str] = field(default_factory=list)
    flown_at: str | None = None  # ISO 8601, by the drone's clock
    counted_at: str | None = None
    paths: list[str] = field(default_factory=list)  # where the footage lay, for an audit's pictures; none for a feed
    greenery: dict[str, Any] = field(default_factory=dict)  # what some looks' colours show, whatever the detector found
    audit: dict[str, Any] = field(default_factory=dict)  # the cells drawn, and what checking them showed
    lookalikes: list[int] = field(default_factory=list)  # IDs of the map's plants that their colours show to be none
    # Plots drawn on the map, by name. Their outlines are in its units as it was then, and this 3x3 carries each to it.
    drawn: dict[str, list[list[float]]] = field(default_factory=dict)
    has_later_boundary: bool = False  # than the one under which its pictures were searched for green


@dataclass(frozen=True)
class Gallery:
    """Pictures of the field: a mosaic and close-ups, as JPEG, and what they showed of its empty places."""

    mosaic: bytes = b""
    to_mosaic: np.ndarray = field(default_factory=lambda: np.eye(3))  # from the map
    crop_xy: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    crops: tuple[bytes, ...] = ()
    cover: Cover = field(default_factory=Cover)

    def moved(self, affine: np.ndarray) -> "Gallery":
        """Return the pictures as they lie on another map of the same flight, given the transform to that map."""
        crop_xy, cover_xy = (xy @ affine[:2, :2].T + affine[:2, 2] for xy in (self.crop_xy, self.cover.xy))
        to_mosaic = self.to_mosaic @ np.linalg.inv(affine)
        return replace(self, to_mosaic=to_mosaic, crop_xy=crop_xy, cover=replace(self.cover, xy=cover_xy))


@dataclass(frozen=True, repr=False)
class Survey:
    """A finished count. `summary` is what `summary.json` holds."""

    field_map: FieldMap  # as counted, before any correction
    run: Run
    plants: Listed
    gaps: Listed
    outside: Listed  # plants beyond the boundary
    green: Listed  # planting places that hold no counted plant, and do not look empty
    plots: tuple[Shape, ...]
    rows: tuple[Shape, ...]
    bare_areas: tuple[Shape, ...]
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

    def to_dataframe(self, table: Literal["plants", "gaps", "outside"] = "plants") -> "pandas.DataFrame":
        """Return a row for each plant, with the columns of `plants.csv`."""
        import pandas

        kinds = dict.fromkeys(("lat", "lon", "width_m"), "float64") | dict.fromkeys(("row", "place"), "Int64")
        return pandas.DataFrame(self._columns(getattr(self, table))).astype(kinds)

    def detections(self) -> Iterator[tuple[Shot, "supervision.Detections"]]:
        """Yield each look with the counted plants that it shows. `tracker_id` is the plant's ID."""
        return for_supervision(self.field_map, self.plants)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The plants as points in WGS 84, for GeoPandas and its like."""
        return points(self._columns(self.plants))

    def __iter__(self) -> Iterator[SimpleNamespace]:
        """Yield each plant, with the columns of `plants.csv` as attributes."""
        columns = self._columns(self.plants)
        return (SimpleNamespace(**dict(zip(columns, values))) for values in zip(*columns.values()))

    def __repr__(self) -> str:
        keys = ("count", "missing_plants", "stand_percent", "reliable")
        return f"Survey({', '.join(f'{key}={self.summary[key]}' for key in keys)})"

    def _columns(self, places: Listed) -> dict[str, list[Any]]:
        return places.columns(self.field_map, bool(self.plots))
