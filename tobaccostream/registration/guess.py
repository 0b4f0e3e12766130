"""Ways to start a registration that cannot be one plant off, as lining up boxes alone would be."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.looks import features
from tobaccostream.records import Texture
from tobaccostream.registration import fingerprints, parallax
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.settings import GUESS

Matches = tuple[np.ndarray, np.ndarray]  # the same places, in each of two looks
STEP_GRID = (8, 6)  # places that stand for a followed camera's step


class Method(StrEnum):
    KNOWN = "known plants"
    TEXTURE = "texture"
    FINE_TEXTURE = "fine texture"
    FOLLOWED = "the camera's step"
    PATTERN = "the rows' pattern"


@dataclass(frozen=True)
class Hints:
    """What is believed before two looks are compared."""

    expected: np.ndarray | None = None  # the transform, roughly
    followed: bool = False  # the camera was followed between the two, so `expected` is good enough to start from
    ties: np.ndarray | None = None  # the keypoints that it was followed by, which need not be matched again
    known: Matches | None = None  # plants that other looks have identified
    fine: tuple[Texture, Texture] | None = None  # costlier keypoints, once the cheap ones have failed
    rise: float = 0  # of the plants' tops over the soil, as last measured


@dataclass(frozen=True)
class Start:
    method: Method
    plane: np.ndarray
    source: np.ndarray
    target: np.ndarray
    rise: float | None = None


def starts(first: Landmarks, second: Landmarks, hints: Hints) -> Iterator[Start]:
    """Yield starts, the cheapest and surest first."""

    def on_tops(method: Method, soil: np.ndarray, ties: np.ndarray) -> Start:
        source, target = ties[:, 0], ties[:, 1]
        tops, rise = parallax.lifted(first, second, soil, source, hints.rise)
        lift = geometry.project(tops, source) - geometry.project(soil, source)
        return Start(method, tops, source, target + lift, rise)

    def from_texture(method: Method, ours: Texture, theirs: Texture) -> Iterator[Start]:
        if found := features.tied(ours, theirs, second.size):
            yield on_tops(method, *found)

    if hints.fine:
        yield from from_texture(Method.FINE_TEXTURE, *hints.fine)
        return
    expected = hints.expected
    if expected is not None:
        if hints.known and (start := _from_known(expected, *hints.known, second)):
            yield start
        if hints.ties is not None and len(hints.ties) >= GUESS.ample_ties:
            yield on_tops(Method.TEXTURE, expected, hints.ties)
        shared = _towards(first.texture, expected, second), _towards(second.texture, np.linalg.inv(expected), first)
        yield from from_texture(Method.TEXTURE, *shared)
    yield from from_texture(Method.TEXTURE, first.texture, second.texture)
    if hints.followed and expected is not None:
        source = geometry.grid(first.size, *STEP_GRID)
        source = source[geometry.margin(geometry.project(expected, source), second.size) > 0]
        if len(source) >= 4:
            yield on_tops(Method.FOLLOWED, expected, np.stack([source, geometry.project(expected, source)], 1))
    source, target = fingerprints.matches(first.fingerprints, second.fingerprints)
    if found := features.consensus(source, target, second.size, len(first.fingerprints[0])):
        motion, agree = found
        yield Start(Method.PATTERN, motion, source[agree], target[agree])


def _from_known(expected: np.ndarray, source: np.ndarray, target: np.ndarray, second: Landmarks) -> Start | None:
    if len(source) < GUESS.least_known:
        return None
    roughly = geometry.project(expected, source)
    for fit in (geometry.fit_similarity, partial(_sheared, tolerance=second.plant_px)):
        plane = fit(roughly, target) @ expected
        close = np.linalg.norm(geometry.project(plane, source) - target, axis=1) < second.plant_px
        if close.mean() > GUESS.known_fit:
            return Start(Method.KNOWN, plane, source[close], target[close])
    return None


def _sheared(source: np.ndarray, target: np.ndarray, tolerance: float) -> np.ndarray:
    """Fit an affine correction, despite a few strays. Over terraces the rough map's error is more than a similarity."""
    fitted = cv2.estimateAffine2D(source, target, ransacReprojThreshold=tolerance)[0]
    return np.eye(3) if fitted is None else np.vstack([fitted, [0, 0, 1]])


def _towards(own: Texture, transform: np.ndarray, other: Landmarks) -> Texture:
    inside = geometry.margin(geometry.project(transform, own.points), other.size)
    return own[inside > -GUESS.overlap_slack * min(other.size)]
