"""Keypoints without pictures, with the faults of real ones: they come and go, blur, and resemble each other."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.records import Table
from tobaccostream.simulation.field import Planting
from tobaccostream.simulation.flight import Flight

KINDS = 12  # of look-alike: a leaf's tip, a clod's shadow, the edge of a furrow
BYTES = 32


@dataclass(frozen=True)
class Surface:
    """How kind the ground is to matching."""

    repeatability: float = 0.65  # the chance that a spot in view gives a keypoint
    on_tops: float = 0.35  # share of the spots that are on plants, and so above the soil
    look_alikes: float = 0.3  # share that differ from the others of their kind no more than from one look to the next
    noisy: bool = True  # each look flips one bit in 16, so that a true match is about 30 bits off


USUAL = Surface()
IDEAL = Surface(1, 0, 0, noisy=False)


@dataclass(frozen=True)
class Spots(Table):
    xy: np.ndarray
    above_m: np.ndarray  # over the soil
    descriptors: np.ndarray


def scatter(planting: Planting, flight: Flight, per_m2: float, surface: Surface, rng: np.random.Generator) -> Spots:
    """Return the places that can give keypoints: on the soil, on plants, and on the crowns of trees."""
    count = int(per_m2 * np.prod(planting.size_m))
    xy, above_m = rng.uniform(0, planting.size_m, (count, 2)), np.zeros(count)
    descriptors = rng.integers(0, 256, (count, BYTES), np.uint8)

    alike = rng.random(count) < surface.look_alikes
    kinds = rng.integers(0, 256, (KINDS, BYTES), np.uint8)
    descriptors[alike] = flipped(kinds[rng.integers(KINDS, size=alike.sum())], rng, one_in=32)

    if len(planting.plants):
        tops = np.flatnonzero(rng.random(count) < surface.on_tops)
        plant = rng.integers(len(planting.plants), size=len(tops))
        xy[tops] = planting.plants[plant] + planting.diameters[plant, None] * rng.uniform(-0.4, 0.4, (len(tops), 2))
        above_m[tops] = flight.crop_height(planting.plants[plant]) * rng.uniform(0.6, 1, len(tops))
    for tree in flight.trees:
        crown = tree.covers(xy)
        above_m[crown] = tree.height_m + flight.elevation(tree.xy) - flight.elevation(xy[crown]) + 0.01
    return Spots(xy, above_m, descriptors)


def flipped(descriptors: np.ndarray, rng: np.random.Generator, one_in: int = 16) -> np.ndarray:
    """Return descriptors with some bits flipped. `one_in` is a power of two."""
    draws = rng.integers(0, 256, (one_in.bit_length() - 1, *descriptors.shape), np.uint8)
    return descriptors ^ np.bitwise_and.reduce(draws)
