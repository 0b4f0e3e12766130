"""Register two looks: take a start, and grow it over the plants."""

from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import neighbours
from tobaccostream.geometry.warp import Warp
from tobaccostream.looks import features
from tobaccostream.registration.guess import Hints, Start, starts
from tobaccostream.registration.landmarks import Landmarks

CENTRE_NOISE = 0.07  # of a box's centre, in plant widths


@dataclass(frozen=True)
class Registration:
    warp: Warp
    source: np.ndarray  # matched places, in each look
    target: np.ndarray


def register(first: Landmarks, second: Landmarks, hints: Hints) -> Registration | None:
    for start in starts(first, second, hints):
        warp, ours, theirs, agreement = _grow(first, second, start)
        if start.by_pattern and not (agreement >= 0.6 and _sizes_agree(first, second, warp.plane, ours, theirs)):
            continue
        if agreement >= 0.3:
            second.rise = first.rise if start.rise is None else start.rise
            if len(ours) < 12:
                return Registration(warp, start.source, start.target)
            return Registration(warp, first.points[ours], second.points[theirs])
    return None


def _grow(first: Landmarks, second: Landmarks, start: Start) -> tuple[Warp, np.ndarray, np.ndarray, float]:
    """Match plants wherever the warp is sure to within the gate, refit, and so spread to the picture's corners.

    Return the warp, the matched plants of each look, and the share that matched of those that could have.
    """
    ours = theirs = np.empty(0, np.intp)
    noise = np.full(len(start.source), 2 * features.blur_px(second.size))
    warp, agreement = Warp.fit(start.plane, first.size, start.source, start.target, noise), 1.0
    gate, index = second.gate(first.diameters * geometry.magnification(start.plane, first.points)), second.index
    back = geometry.project(np.linalg.inv(start.plane), second.points)
    for _ in range(12):
        landed, doubt = warp(first.points)
        shared = geometry.margin(landed, second.size) > gate
        near, grew_from = np.flatnonzero(shared & (doubt < gate / 2.5)), len(ours)
        ours, theirs = neighbours.assign(landed[near], index, 0.7 * gate[near])
        ours = near[ours]
        possible = min(len(near), int((geometry.margin(back, first.size) > 0).sum()))
        agreement = len(ours) / possible if possible >= 8 else 1
        if len(ours) <= grew_from:
            break
        matched = [first.points[ours], second.points[theirs], CENTRE_NOISE * second.diameters[theirs]]
        if len(ours) < 40:  # until the plants are guide enough alone
            matched = [np.concatenate(pair) for pair in zip(matched, (start.source, start.target, 2 * noise))]
        warp = Warp.fit(_refitted(warp.plane, *matched[:2]), first.size, *matched)
        if len(near) == shared.sum() and len(ours) > 0.85 * len(near):
            break
    return warp, ours, theirs, agreement


def _refitted(plane: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Fit the plane again. Matches in a thin strip cannot fix a perspective, so they only turn, scale and shift it."""
    thin, long = np.sqrt(np.linalg.eigvalsh(np.cov(source.T)).clip(0))
    refit = cv2.findHomography(source, target)[0] if len(source) >= 16 and thin > long / 6 else None
    if refit is None:
        return geometry.fit_similarity(geometry.project(plane, source), target) @ plane
    return refit * np.sign(refit[2] @ [*source.mean(0), 1])


def _sizes_agree(first: Landmarks, second: Landmarks, plane: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Rows line up anywhere, but big plants meet big plants only on the same ground."""
    if len(ours) < 25:
        return False
    grown = first.diameters[ours] * geometry.magnification(plane, first.points[ours])
    near = neighbours.Neighbours(second.points[theirs]).nearest(second.points[theirs], 6)[1]
    own, other = (sizes - sizes[near].mean(1) for sizes in (np.log(grown), np.log(second.diameters[theirs])))
    correlation = own @ other / max(np.linalg.norm(own) * np.linalg.norm(other), 1e-9)
    return bool(correlation > max(0.45, 4.5 / np.sqrt(len(ours))))
