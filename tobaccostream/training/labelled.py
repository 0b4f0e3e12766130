"""A picture with its true boxes."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes

LEAST_SHOWN = 1 / 3  # of a plant that the picture's edge cuts


@dataclass(frozen=True)
class Labelled:
    image: np.ndarray  # BGR
    boxes: np.ndarray
    name: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    has_labels: bool = True  # a file speaks of this picture, if only to say that it is empty

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @property
    def plant_px(self) -> float | None:
        """The typical plant's size, or None in a picture without plants."""
        return float(np.quantile(boxes.diameters(self.boxes), 0.6)) if len(self.boxes) else None

    def scaled(self, scale: float) -> "Labelled":
        size = np.maximum(np.round(np.multiply(self.size, scale)), 1).astype(int)
        image = cv2.resize(self.image, size.tolist(), interpolation=cv2.INTER_AREA)
        return Labelled(image, self.boxes * np.tile(size / self.size, 2), self.name, self.tags)

    def warped(
        self, transform: np.ndarray, size: tuple[int, int], fill: int = 114, least: float = LEAST_SHOWN
    ) -> "Labelled":
        half = geometry.similarity(shift=(0.5, 0.5))  # OpenCV counts from a pixel's centre, boxes from its corner
        image = cv2.warpPerspective(self.image, np.linalg.inv(half) @ transform @ half, size, borderValue=(fill,) * 3)
        return Labelled(image, geometry.project_boxes(transform, self.boxes), self.name, self.tags).trimmed(least)

    def trimmed(self, least: float = LEAST_SHOWN) -> "Labelled":
        """Cut boxes at the picture's edge, and drop those of which less than the `least` share is left."""
        cut = boxes.clip(self.boxes, self.size)
        kept = boxes.sides(cut).prod(1) > np.maximum(boxes.sides(self.boxes).prod(1) * least, 9)
        return Labelled(self.image, cut[kept], self.name, self.tags)
