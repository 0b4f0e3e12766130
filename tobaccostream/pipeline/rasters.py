"""The rasters of one orthomosaic, as windows that know their place."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from tobaccostream import geometry
from tobaccostream.errors import InputError
from tobaccostream.geometry import affine
from tobaccostream.records import Frame, Outage
from tobaccostream.records.orthomosaic import NOWHERE, Orthomosaic, Window
from tobaccostream.sources import finding
from tobaccostream.sources.finding import Unread
from tobaccostream.sources.photos import still
from tobaccostream.sources.rasters.raster import WGS84, Raster
from tobaccostream.support import limits

LEAST_PX = 16
OUTLINE_M = 0.1  # how closely the ground seen follows the mask
STRAIGHT_M = 50  # a straight edge on a raster is straight on the map for this long


class Rasters:
    link: str | None = None
    newest: Frame | None = None
    flown, few_pictures = None, False

    def __init__(self, rasters: list[Raster], unread: list[Unread], label: str, stop: threading.Event) -> None:
        from tobaccostream.sources.rasters.canvas import Canvas

        self.names, self.unread, self.label, self._stop = [each.name for each in rasters], unread, label, stop
        limits.require_raster(label, sum(each.size[0] * each.size[1] for each in rasters))
        self.canvas = Canvas(rasters)
        if np.ptp(self.canvas.bounds.reshape(2, 2), axis=0).min() < LEAST_PX:
            raise InputError(f"{self.names[0]} is only a few pixels across, too small to show a plant.")
        self.has_position = rasters[0].crs is not None
        self.windows: list[Window] = []  # one for each frame given so far
        self._seen: list[Any] = []  # likewise, on the canvas
        self._smeared: list[Any] = []
        self._mismatched: list[Any] = []
        self.progress, self._finished = 0.0, False
        middle = self.canvas.bounds.reshape(2, 2).mean(0, keepdims=True)
        self._middle = self.canvas.coordinates(middle, WGS84 if self.has_position else None)[0]
        lon, lat = self._middle.tolist()
        self._origin = (lat, (lon + 180) % 360 - 180) if self.has_position else None

    @property
    def frames(self) -> int:
        return len(self.windows)

    @property
    def complete(self) -> bool:
        return self._finished and not self.unread and not self.canvas.damaged

    def warnings(self) -> list[str]:
        damaged = [f"{name} is damaged, so part of it was not seen. Copy it again." for name in self.canvas.damaged]
        unplaced = (
            [] if self.has_position else [f"{self.names[0]} is not placed on the earth, so neither are the plants."]
        )
        return [*(each.why for each in self.unread if not each.other_format), *damaged, *unplaced]

    def doubts(self) -> list[str]:
        return finding.left_out(self.unread)

    def outages(self) -> list[Outage]:
        return []

    def telemetry(self) -> dict[str, np.ndarray]:
        return {}

    def pictures(self) -> Iterator[Frame]:
        """Yield each window that shows ground."""
        from tobaccostream.sources.rasters import tiling

        canvas, cores = self.canvas, self.canvas.cores()
        with canvas.reading():
            self._mismatched = tiling.mismatched(canvas)
            for number, core in enumerate(cores, 1):
                window = canvas.window(core)
                piece = canvas.read(window)
                self.progress = number / len(cores)
                if piece.files and not (seen := canvas.seen(piece, window, core)).is_empty:
                    frame = still(piece.picture, piece.files[0][0].name)
                    corners = geometry.corners(frame.shot.size)
                    to_map = affine.fit(corners, self._on_map(corners + window[:2]))
                    files = [(each.name, list(each.size), to_file.tolist()) for each, to_file in piece.files]
                    self._seen.append(seen)
                    self._smeared.append(canvas.smeared(piece, window))
                    self.windows.append(Window(to_map.tolist(), np.subtract(core, window[:2] * 2).tolist(), files))
                    yield frame
                if self._stop.is_set() and self.windows:
                    return
        if not self.windows:
            raise InputError(next(iter(self.warnings()[: len(canvas.damaged)]), f"{self.names[0]} is blank all over."))
        self._finished = True

    def picture_at(self, to_map: np.ndarray) -> Frame | None:
        """Return the one window that lies there, reading no other."""
        windows = np.array([self.canvas.window(core) for core in self.canvas.cores()])
        nearest = np.linalg.norm(self._on_map(windows[:, :2].astype(float)) - to_map[:2, 2], axis=1).argmin()
        with self.canvas.reading():
            piece = self.canvas.read(tuple(windows[nearest].tolist()))
        return still(piece.picture, piece.files[0][0].name) if piece.files else None

    def orthomosaic(self, looks: int) -> Orthomosaic | None:
        """Return where the first so many windows lie."""
        if not looks:
            return None
        doubts = list(next((each.doubts for each in self.canvas.rasters if each.doubts), ()))
        seen, smeared, mismatched = map(self._as_wkt, (self._seen[:looks], self._smeared[:looks], self._mismatched))
        return Orthomosaic(self.windows[:looks], self._origin, seen, doubts, smeared, mismatched)

    def _as_wkt(self, areas: list[Any]) -> str:
        """Return areas of the canvas as one outline on the map."""
        import shapely

        pixel_m = self.canvas.pixel_m
        whole = shapely.union_all(areas).simplify(OUTLINE_M / pixel_m).segmentize(STRAIGHT_M / pixel_m)
        if whole.is_empty:
            return NOWHERE
        return str(shapely.set_precision(shapely.transform(whole, self._on_map).buffer(0), 0.001).wkt)

    def _on_map(self, points: np.ndarray) -> np.ndarray:
        from tobaccostream.mapping import earth

        if self._origin:
            return earth.to_metres(self._origin, self.canvas.coordinates(points, WGS84))
        return (self.canvas.coordinates(points, None) - self._middle) * (1, -1)

    def close(self) -> None:
        """Files are open only while they are read."""
