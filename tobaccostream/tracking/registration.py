"""Register two looks: find a start that cannot be one plant off, then grow it over the plants."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream import geometry, lattice
from tobaccostream.records import Texture
from tobaccostream.tracking import fingerprints, parallax, texture
from tobaccostream.tracking.landmarks import Landmarks
from tobaccostream.tracking.warp import Warp

CENTRE_NOISE = 0.07  # of a box's centre, in plant widths


@dataclass(frozen=True)
class Registration:
    warp: Warp
    source: np.ndarray  # matched places, in each look
    target: np.ndarray


def register(
    first: Landmarks, second: Landmarks, expected: np.ndarray | None = None, followed: bool = False
) -> Registration | None:
    """Register `first` to `second`, or return None.

    `expected` narrows the search. It is itself believed only if the camera was `followed` from one to the other.
    """
    for plane, source, target, by_plants in _starts(first, second, expected, followed):
        rise = None
        if not by_plants:
            tops, rise = parallax.lifted(first, second, plane, source)
            plane, target = tops, target + geometry.project(tops, source) - geometry.project(plane, source)
        noise = np.full(len(source), 2 * texture.blur_px(second.size))
        warp, ours, theirs, agreement = _grow(first, second, plane, source, target, noise)
        if by_plants and not _sizes_agree(first, second, warp.plane, ours, theirs):
            continue
        if agreement >= (0.6 if by_plants else 0.3):
            second.rise = first.rise if rise is None else rise
            plenty = len(ours) >= 12
            return Registration(warp, *((first.points[ours], second.points[theirs]) if plenty else (source, target)))
    return None


def _starts(
    first: Landmarks, second: Landmarks, expected: np.ndarray | None, followed: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, bool]]:
    """Yield a plane with the matches behind it, cheapest first, and whether plants alone gave it."""
    pairs = [(first.texture, second.texture)]
    if expected is not None:
        inverse = np.linalg.inv(expected)
        pairs.insert(0, (_towards(first.texture, expected, second), _towards(second.texture, inverse, first)))
    for pair in pairs:
        source, target = texture.matches(*pair)
        # Tall plants move against the ground, so keypoints on their leaves are tried before those on the soil.
        distance, nearest = first.index.nearest(source)
        leafy = distance[:, 0] < (first.diameters[nearest[:, 0]] / 2 if len(first.points) else 0)
        for tried in (leafy, slice(None)) if 3 * texture.LEAST_AGREEING < leafy.sum() < len(leafy) else (slice(None),):
            if found := texture.consensus(source[tried], target[tried], second.size):
                yield found[0], source[tried][found[1]], target[tried][found[1]], False
    if followed and expected is not None:
        source = geometry.grid(first.size, 8, 6)
        source = source[geometry.margin(geometry.project(expected, source), second.size) > 0]
        if len(source) >= 4:
            yield expected, source, geometry.project(expected, source), False
    source, target = fingerprints.matches(first.fingerprints, second.fingerprints)
    if found := texture.consensus(source, target, second.size):
        yield found[0], source[found[1]], target[found[1]], True


def _towards(own: Texture, transform: np.ndarray, other: Landmarks) -> Texture:
    return own[geometry.margin(geometry.project(transform, own.points), other.size) > -0.08 * min(other.size)]


def _grow(
    first: Landmarks, second: Landmarks, plane: np.ndarray, source: np.ndarray, target: np.ndarray, noise: np.ndarray
) -> tuple[Warp, np.ndarray, np.ndarray, float]:
    """Match plants wherever the warp is sure to within the gate, refit, and so spread to the picture's corners."""
    ours = theirs = np.empty(0, np.intp)
    warp, agreement = Warp.fit(plane, first.size, source, target, noise), 1.0
    gate = second.gate(first.diameters * geometry.magnification(plane, first.points))
    for _ in range(12):
        landed, doubt = warp(first.points)
        shared = geometry.margin(landed, second.size) > gate
        near = np.flatnonzero(shared & (doubt < gate / 2.5))
        grew_from = len(ours)
        ours, theirs = lattice.mutual_nearest(landed[near], second.points, 0.7 * gate[near])
        ours = near[ours]
        back = geometry.project(np.linalg.inv(plane), second.points)
        possible = min(len(near), int((geometry.margin(back, first.size) > 0).sum()))
        agreement = len(ours) / possible if possible >= 8 else 1
        if len(ours) <= grew_from:
            break
        if len(ours) >= 40:  # the plants are now the better guide, and they stand above the soil's plane
            source, target, noise = first.points[ours], second.points[theirs], CENTRE_NOISE * second.diameters[theirs]
            both = source, target, noise
        else:
            own = first.points[ours], second.points[theirs], CENTRE_NOISE * second.diameters[theirs]
            both = tuple(np.concatenate(pair) for pair in zip((source, target, 2 * noise), own))  # type: ignore[assignment]
        refit = cv2.findHomography(both[0], both[1])[0]
        if refit is not None:
            plane = refit * np.sign(refit[2] @ [*both[0].mean(0), 1])
        warp = Warp.fit(plane, first.size, *both)
        if len(near) == shared.sum() and len(ours) > 0.85 * len(near):
            break
    return warp, ours, theirs, agreement


def _sizes_agree(first: Landmarks, second: Landmarks, plane: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Rows line up anywhere, but big plants meet big plants only on the same ground."""
    if len(ours) < 25:
        return False
    grown = first.diameters[ours] * geometry.magnification(plane, first.points[ours])
    near = lattice.Neighbours(second.points[theirs]).nearest(second.points[theirs], 6)[1]
    own, other = (sizes - sizes[near].mean(1) for sizes in (np.log(grown), np.log(second.diameters[theirs])))
    correlation = own @ other / max(np.linalg.norm(own) * np.linalg.norm(other), 1e-9)
    return bool(correlation > max(0.45, 4.5 / np.sqrt(len(ours))))
