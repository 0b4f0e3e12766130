"""Ways to start a registration that cannot be one plant off, as lining up boxes alone would be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.looks import features
from tobaccostream.records import Texture
from tobaccostream.registration import fingerprints, parallax
from tobaccostream.registration.landmarks import Landmarks

LEAST_KNOWN = 6


@dataclass(frozen=True)
class Hints:
    """What is believed before two looks are compared."""

    expected: np.ndarray | None = None  # the transform, roughly
    followed: bool = False  # the camera was followed between the two, so `expected` is good enough to start from
    known: tuple[np.ndarray, np.ndarray] | None = None  # where each shows plants that other looks have identified


@dataclass(frozen=True)
class Start:
    plane: np.ndarray
    source: np.ndarray
    target: np.ndarray
    rise: float | None = None
    by_pattern: bool = False  # rows alone gave it, so it must still be proved


def starts(first: Landmarks, second: Landmarks, hints: Hints) -> Iterator[Start]:
    """Yield starts, the cheapest and surest first."""
    expected = hints.expected
    if expected is not None:
        if hints.known and (start := _from_known(expected, *hints.known, second)):
            yield start
        shared = _towards(first.texture, expected, second), _towards(second.texture, np.linalg.inv(expected), first)
        yield from _from_texture(first, second, *shared)
    yield from _from_texture(first, second, first.texture, second.texture)
    if hints.followed and expected is not None:
        source = geometry.grid(first.size, 8, 6)
        source = source[geometry.margin(geometry.project(expected, source), second.size) > 0]
        if len(source) >= 4:
            yield _on_tops(first, second, expected, source, geometry.project(expected, source))
    source, target = fingerprints.matches(first.fingerprints, second.fingerprints)
    if found := features.consensus(source, target, second.size, len(first.fingerprints[0])):
        yield Start(found[0], source[found[1]], target[found[1]], by_pattern=True)


def _from_known(expected: np.ndarray, source: np.ndarray, target: np.ndarray, second: Landmarks) -> Start | None:
    if len(source) < LEAST_KNOWN:
        return None
    plane = geometry.fit_similarity(geometry.project(expected, source), target) @ expected
    close = np.linalg.norm(geometry.project(plane, source) - target, axis=1) < second.plant_px
    return Start(plane, source[close], target[close]) if close.mean() > 0.8 else None


def _from_texture(first: Landmarks, second: Landmarks, ours: Texture, theirs: Texture) -> Iterator[Start]:
    source, target = features.matches(ours, theirs)
    if found := features.consensus(source, target, second.size, min(len(ours), len(theirs))):
        yield _on_tops(first, second, found[0], source[found[1]], target[found[1]])


def _on_tops(first: Landmarks, second: Landmarks, soil: np.ndarray, source: np.ndarray, target: np.ndarray) -> Start:
    tops, rise = parallax.lifted(first, second, soil, source)
    return Start(tops, source, target + geometry.project(tops, source) - geometry.project(soil, source), rise)


def _towards(own: Texture, transform: np.ndarray, other: Landmarks) -> Texture:
    return own[geometry.margin(geometry.project(transform, own.points), other.size) > -0.08 * min(other.size)]
