"""Looks made straight from the truth, with no pictures: for testing the tracker alone, at any size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.records import Detections, Look, Shot, Texture
from tobaccostream.simulation import keypoints, telemetry
from tobaccostream.simulation.field import Planting
from tobaccostream.simulation.flight import Flight
from tobaccostream.simulation.keypoints import USUAL, Surface
from tobaccostream.simulation.telemetry import ENTERPRISE, Dialect


@dataclass(frozen=True)
class Script:
    every: int  # frames from one look to the next
    missed: float = 0
    false_boxes: int = 0  # a look
    keypoints: int = 400  # a look; none leaves only the plants to go by
    telemetry: bool = False
    source: str = "flight"
    dialect: Dialect = ENTERPRISE
    surface: Surface = USUAL


def looks(planting: Planting, flight: Flight, script: Script, ground_seed: int = 0) -> Iterator[Look]:
    """Return looks. Flights with one `ground_seed` and height fly over the same texture."""
    bare = _without_telemetry(planting, flight, script, ground_seed)
    return telemetry.joined(bare, telemetry.records(flight, script.dialect)) if script.telemetry else bare


def _without_telemetry(planting: Planting, flight: Flight, script: Script, ground_seed: int) -> Iterator[Look]:
    rng, surface = np.random.default_rng(flight.seed), script.surface
    start = flight.route[0]
    height_m = start.height - flight.elevation(np.array([start.east, start.north]))
    view_m2 = np.prod(flight.size) * (height_m / flight.focal_px) ** 2
    per_m2 = script.keypoints / surface.repeatability / view_m2
    spots = keypoints.scatter(planting, flight, per_m2, surface, np.random.default_rng(ground_seed))
    heights = flight.crop_height(planting.plants)

    for frame in sorted({*range(0, len(flight), script.every), len(flight) - 1}):
        bounds = _bounds(flight, frame)
        which, centres, px_per_m = _in_view(flight, frame, bounds, planting.plants, heights)
        found, typical_px = _detected(centres, planting.diameters[which] * px_per_m, flight, script, rng)

        which, points, _ = _in_view(flight, frame, bounds, spots.xy, spots.above_m)
        repeated = rng.random(len(which)) < surface.repeatability
        points, descriptors = points[repeated], spots.descriptors[which[repeated]]
        descriptors = keypoints.flipped(descriptors, rng) if surface.noisy else descriptors
        texture = Texture((points + rng.normal(0, 1, points.shape)).astype(np.float32), descriptors)
        yield Look(Shot(script.source, frame, frame / flight.rate, flight.size), found, texture, 24 / typical_px)


def _bounds(flight: Flight, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the south-west and north-east corners of a box that holds all that a frame can show."""
    outline = flight.to_ground(frame, geometry.corners(flight.size) * 1.1 - np.multiply(flight.size, 0.05), 0)
    if np.isnan(outline).any():
        return np.full(2, -np.inf), np.full(2, np.inf)
    outline = np.vstack([outline, flight.states[frame, :2]])
    slack_m = 2 * abs(flight.terraces.riser_m) if flight.terraces else 0
    return outline.min(0) - slack_m, outline.max(0) + slack_m


def _in_view(
    flight: Flight, frame: int, bounds: tuple[np.ndarray, np.ndarray], xy: np.ndarray, above_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return which places a frame shows, their pixels, and how many pixels a metre is at each."""
    (west, south), (east, north) = bounds
    near = np.flatnonzero((xy[:, 0] > west) & (xy[:, 0] < east) & (xy[:, 1] > south) & (xy[:, 1] < north))
    pixels, px_per_m = flight.to_picture(frame, xy[near], above_m[near])
    shown = (geometry.margin(pixels, flight.size) > 0) & ~flight.hidden(frame, xy[near], above_m[near])
    return near[shown], pixels[shown], px_per_m[shown]


def _detected(
    centres: np.ndarray, widths_px: np.ndarray, flight: Flight, script: Script, rng: np.random.Generator
) -> tuple[Detections, float]:
    """Return what a detector would find of the plants in view, and their usual size."""
    sides = widths_px[:, None] * rng.normal(1, 0.04, (len(centres), 2))
    typical_px = float(np.median(sides)) if len(centres) else 20
    found = boxes.from_centres(centres + sides * rng.normal(0, 0.03, sides.shape), sides)
    found = found[rng.random(len(found)) >= script.missed]
    stray = boxes.from_centres(rng.uniform(0, flight.size, (script.false_boxes, 2)), np.full(2, typical_px))
    confidence = np.r_[rng.uniform(0.75, 0.95, len(found)), rng.uniform(0.3, 0.7, len(stray))]
    return Detections(boxes.clip(np.vstack([found, stray]), flight.size), confidence), typical_px
