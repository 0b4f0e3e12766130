"""What changed between two counts of one field."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tobaccostream.records.listed import collection, numbers
from tobaccostream.records.survey import Survey
from tobaccostream.records.table import Table

if TYPE_CHECKING:
    import pandas

SURVIVED, DIED, NEW, STILL_EMPTY, NOT_SEEN = CHANGES = ("survived", "died", "new", "still empty", "not seen")
ID_COLUMNS = ("earlier_id", "later_id", "earlier_gap", "later_gap")


@dataclass(frozen=True)
class Changes(Table):
    """A row a place: the earlier result's places first, in their own order. An ID of 0 is none."""

    change: np.ndarray  # one of CHANGES
    why: np.ndarray  # it was not seen; or ""
    earlier_id: np.ndarray  # of its plant
    later_id: np.ndarray
    earlier_gap: np.ndarray  # gaps are numbered on their own
    later_gap: np.ndarray
    earlier_xy: np.ndarray  # on that day's map; NaN if its stretch was not matched
    later_xy: np.ndarray
    degrees: np.ndarray
    plot: np.ndarray
    growth: np.ndarray  # a survivor's later width over its earlier one; NaN if a picture's edge cut it
    is_stunted: np.ndarray
    is_at_edge: np.ndarray  # a survivor where a death would not have been seen

    def columns(self) -> dict[str, list[Any]]:
        """Return the columns of `changes.csv`, with None for what is unknown."""
        ids = {name: [each or None for each in getattr(self, name).tolist()] for name in ID_COLUMNS}
        return {
            "earlier_id": ids["earlier_id"],
            "later_id": ids["later_id"],
            "lat": numbers(self.degrees[:, 0], 8),
            "lon": numbers(self.degrees[:, 1], 8),
            "change": self.change.tolist(),
            "plot": self.plot.tolist(),
            "earlier_gap": ids["earlier_gap"],
            "later_gap": ids["later_gap"],
            "growth": numbers(self.growth, 2),
            "stunted": np.where(np.isfinite(self.growth), self.is_stunted.astype(object), np.array(None)).tolist(),
            "not_seen_because": self.why.tolist(),
        }


@dataclass(frozen=True, repr=False)
class Comparison:
    """`summary` is what a comparison's `summary.json` holds. With more dates, these are the first and the last."""

    earlier: Survey
    later: Survey
    changes: Changes
    summary: dict[str, Any]

    @property
    def reliable(self) -> bool:
        return bool(self.summary["reliable"])

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return a row for each place, with the columns of `changes.csv`."""
        import pandas

        kinds = dict.fromkeys(("lat", "lon", "growth"), "float64") | dict.fromkeys(ID_COLUMNS, "Int64")
        return pandas.DataFrame(self.changes.columns()).astype(kinds | {"stunted": "boolean"})

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The places as points in WGS 84."""
        return as_layer(self.changes.columns())

    def __repr__(self) -> str:
        keys = ("survived", "died", "new", "survival_percent", "reliable")
        return f"Comparison({', '.join(f'{key}={self.summary[key]}' for key in keys)})"


def as_layer(columns: dict[str, list[Any]]) -> dict[str, Any]:
    positions = (
        None if lon is None else {"type": "Point", "coordinates": (lon, lat)}
        for lon, lat in zip(columns["lon"], columns["lat"])
    )
    names = [name for name in columns if name not in ("lat", "lon")]
    return collection(positions, (dict(zip(names, values)) for values in zip(*map(columns.get, names))))
