"""Looks made straight from the truth, with no pictures: for testing the tracker alone, at any size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections, Fix, Look, Shot, Texture
from tobaccostream.simulation.field import Planting
from tobaccostream.simulation.flight import Flight


@dataclass(frozen=True)
class Script:
    every: int  # frames from one look to the next
    missed: float = 0
    false_boxes: int = 0  # a look
    keypoints: int = 400  # a look; none leaves only the plants to go by
    telemetry: bool = False
    source: str = "flight"


def looks(planting: Planting, flight: Flight, script: Script, ground_seed: int = 0) -> Iterator[Look]:
    """Yield looks. Flights with one `ground_seed` and height fly over the same texture."""
    ground, rng = np.random.default_rng(ground_seed), np.random.default_rng(flight.seed)
    view_m2 = np.prod(flight.size) * (flight.route[0].height / flight.focal_px) ** 2
    spots = ground.uniform(0, planting.size_m, (int(script.keypoints * np.prod(planting.size_m) / view_m2), 2))
    descriptors = ground.integers(0, 256, (len(spots), 32), np.uint8)
    plant_index, spot_index = Neighbours(planting.plants), Neighbours(spots)

    def in_view(frame: int, index: Neighbours, above_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        outline = flight.to_ground(frame, geometry.corners(flight.size) * 1.1 - np.multiply(flight.size, 0.05), 0)
        near = np.flatnonzero(((index.points > outline.min(0)) & (index.points < outline.max(0))).all(1))
        pixels, px_per_m = flight.to_picture(frame, index.points[near].astype(float), above_m)
        inside = geometry.margin(pixels, flight.size) > 0
        return near[inside], pixels[inside], px_per_m[inside]

    for frame in sorted({*range(0, len(flight), script.every), len(flight) - 1}):
        which, centres, px_per_m = in_view(frame, plant_index, flight.canopy_m)
        sides = (planting.diameters[which] * px_per_m)[:, None] * rng.normal(1, 0.04, (len(which), 2))
        typical = np.median(sides) if len(which) else 20
        found = boxes.from_centres(centres + sides * rng.normal(0, 0.03, sides.shape), sides)
        found = found[rng.random(len(found)) >= script.missed]
        stray = boxes.from_centres(rng.uniform(0, flight.size, (script.false_boxes, 2)), np.full(2, typical))
        confidence = np.r_[rng.uniform(0.75, 0.95, len(found)), rng.uniform(0.3, 0.7, len(stray))]
        which, points, _ = in_view(frame, spot_index, 0)
        texture = Texture((points + rng.normal(0, 1, points.shape)).astype(np.float32), descriptors[which])
        fix = flight.fix(frame) if script.telemetry else Fix()
        shot = Shot(script.source, frame, frame / flight.rate, flight.size, fix)
        yield Look(
            shot, Detections(boxes.clip(np.vstack([found, stray]), flight.size), confidence), texture, 24 / typical
        )
