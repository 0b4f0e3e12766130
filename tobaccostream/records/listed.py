"""Plants and gaps as tables and layers list them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tobaccostream.records.field_map import FieldMap, Places

POINT_PROPERTIES = ("id", "confidence", "width_m", "row", "place", "plot")


@dataclass(frozen=True)
class Listed(Places):
    """Places as the result files list them."""

    degrees: np.ndarray  # latitude, longitude
    row: np.ndarray  # from 1; 0 is outside any row
    plot: np.ndarray  # the name of its plot or block
    ground: np.ndarray  # its share of the planted area, in map units; 0 outside the rows
    place: np.ndarray  # along its row, from 1; 0 outside the rows
    along: np.ndarray  # from the row's first place, in map units
    end: np.ndarray  # of the row, that those two count from: "north" or "west", say
    in_doubt: np.ndarray  # whether it may be on the other side of a plot's line

    def columns(self, field_map: FieldMap, has_plots: bool) -> dict[str, list[Any]]:
        """Return the columns of `plants.csv`, with None for what is unknown."""
        shots = [field_map.shots[look] for look in self.look.tolist()]
        sources, box = [shot.source for shot in shots], self.box
        if field_map.orthomosaic:
            sources, box = field_map.orthomosaic.in_files(self.look, box)
        centre, side = (box[:, :2] + box[:, 2:]) / 2, box[:, 2:] - box[:, :2]
        return {
            "id": self.id.tolist(),
            "source": sources,
            "frame": [shot.index for shot in shots],
            "time_s": [round(shot.time_s, 3) for shot in shots],
            "x_px": numbers(centre[:, 0], 1),
            "y_px": numbers(centre[:, 1], 1),
            "width_px": numbers(side[:, 0], 1),
            "height_px": numbers(side[:, 1], 1),
            "confidence": numbers(self.confidence, 3),
            "sightings": self.sightings.tolist(),
            "lat": numbers(self.degrees[:, 0], 8),
            "lon": numbers(self.degrees[:, 1], 8),
            "width_m": numbers(self.diameter * (1 if field_map.scale_from else np.nan), 3),
            "row": [row or None for row in self.row.tolist()],
            "plot": self.plot.tolist(),
            "place": [place or None for place in self.place.tolist()],
            **({"in_doubt": self.in_doubt.tolist()} if has_plots else {}),
        }


def numbers(values: np.ndarray, decimals: int) -> list[float | None]:
    return [None if value != value else value for value in values.astype(float).round(decimals).tolist()]


def points(columns: dict[str, list[Any]]) -> dict[str, Any]:
    """Return a GeoJSON layer. A place with no position keeps its properties, and has no geometry."""
    positions = (
        None if lon is None else {"type": "Point", "coordinates": (lon, lat)}
        for lon, lat in zip(columns["lon"], columns["lat"])
    )
    rows = zip(*(columns[key] for key in POINT_PROPERTIES))
    return collection(positions, (dict(zip(POINT_PROPERTIES, values)) for values in rows))


def collection(geometries: Iterable[Any], properties: Iterable[dict[str, Any]]) -> dict[str, Any]:
    features = [{"type": "Feature", "geometry": one, "properties": own} for one, own in zip(geometries, properties)]
    return {"type": "FeatureCollection", "features": features}
