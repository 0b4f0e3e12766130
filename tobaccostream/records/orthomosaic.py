"""Where an orthomosaic's windows lie. It stands in for a flight's links and telemetry, and is all plain JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Affine = list[list[float]]  # 3x3
NOWHERE = "MULTIPOLYGON EMPTY"


@dataclass(frozen=True)
class Window:
    """A look at an orthomosaic. Its pixels are square on the ground, whatever the files' are."""

    to_map: Affine
    core: list[float]  # left, top, right and bottom of the part that it answers for; the rest is its neighbours'
    files: list[tuple[str, list[int], Affine]]  # under it: each one's name, size, and the transform to its pixels

    @property
    def pixel_m(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.to_map))))

    def depth_m(self, boxes: np.ndarray) -> np.ndarray:
        """Return how far each box's centre is inside the core."""
        centre = (boxes[:, :2] + boxes[:, 2:]) / 2
        return np.minimum(centre - self.core[:2], self.core[2:] - centre).min(1) * self.pixel_m


@dataclass(frozen=True)
class Orthomosaic:
    windows: list[Window]  # one for each look
    origin: tuple[float, float] | None  # latitude and longitude of the map's zero, if the files say
    seen: str  # the ground that has a picture, as WKT on the map
    doubts: list[tuple[str, list[str]]]  # about its georeferencing: each a reason, and the figures that it spoils
    smeared: str = NOWHERE  # ground that is green but has no detail, as WKT
    mismatched: str = NOWHERE  # where two of its rasters overlap and differ

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Orthomosaic":
        windows, origin = [Window(**each) for each in stored["windows"]], stored["origin"]
        areas = (stored.get(name, NOWHERE) for name in ("smeared", "mismatched"))
        return cls(windows, origin and tuple(origin), stored["seen"], stored["doubts"], *areas)

    def in_files(self, looks: np.ndarray, boxes: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Return, for boxes in windows, the file that each is deepest in, and the box in that file's pixels."""
        names, moved, deepest = np.empty(len(looks), object), np.zeros((len(looks), 4)), np.full(len(looks), -np.inf)
        order = np.argsort(looks, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(looks[order])) + 1) if len(looks) else ():
            for name, size, affine in self.windows[looks[own[0]]].files:
                linear, shift = np.array(affine)[:2, :2], np.array(affine)[:2, 2]
                centre = (boxes[own, :2] + boxes[own, 2:]) / 2 @ linear.T + shift
                half = np.linalg.norm(linear * (boxes[own, 2:] - boxes[own, :2])[:, None], axis=2) / 2
                depth = np.minimum(centre, size - centre).min(1)
                is_deeper = depth > deepest[own]
                rows = own[is_deeper]
                names[rows], deepest[rows] = name, depth[is_deeper]
                moved[rows] = np.c_[centre - half, centre + half][is_deeper]
        return names.tolist(), moved
