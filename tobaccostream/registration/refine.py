"""Grow a start over the plants: first as far as smooth ground allows, and then over its steps."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.warp import Warp
from tobaccostream.looks import features
from tobaccostream.registration import relief
from tobaccostream.registration.guess import Start
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.relief import Claims
from tobaccostream.registration.settings import REFINE

MOST_ROUNDS = 12
STEP_NOISE = 0.25  # plant widths by which a smooth warp misses plants on stepped ground
PERSPECTIVE_MATCHES = 16  # fewer only turn, scale and shift a plane
THINNEST_STRIP = 1 / 6  # breadth over length: so do matches in a thinner strip


def refined(first: Landmarks, second: Landmarks, start: Start) -> tuple[Warp, Claims]:
    warp = grown(first, second, start)
    claims = relief.match(first, second, warp)
    # Growth may have locked on the wrong plants beyond a step. The matches that stood give a truer warp.
    for _ in range(REFINE.rounds - 1):
        firm = claims[claims.matched]
        if not PERSPECTIVE_MATCHES <= len(firm) < REFINE.grown * len(claims):
            break
        ours, theirs = boxes.centres(first.found[firm.detection]), second.found[firm.partner]
        plane, noise = _refitted(warp.plane, ours, boxes.centres(theirs)), STEP_NOISE * boxes.diameters(theirs)
        again = Warp.fit(plane, first.size, ours, boxes.centres(theirs), noise)
        more = relief.match(first, second, again)
        if more.matched.sum() <= len(firm):
            break
        warp, claims = again, more
    return warp, claims


def grown(first: Landmarks, second: Landmarks, start: Start) -> Warp:
    """Match anchors wherever the warp is sure to within the gate, refit, and so spread to the picture's corners."""
    ours = theirs = np.empty(0, np.intp)
    noise = np.full(len(start.source), 2 * features.blur_px(second.size))
    warp = Warp.fit(start.plane, first.size, start.source, start.target, noise)
    gate = second.gate(first.diameters * geometry.magnification(start.plane, first.points))
    for _ in range(MOST_ROUNDS):
        landed, error = warp(first.points)
        shared = geometry.margin(landed, second.size) > gate
        reached, grew_from = np.flatnonzero(shared & (error < gate / REFINE.sure)), len(ours)
        ours, theirs = neighbours.assign(landed[reached], second.index, REFINE.anchor_gate * gate[reached])
        ours = reached[ours]
        if len(ours) <= grew_from:
            break
        matched = [first.points[ours], second.points[theirs], REFINE.centre_noise * second.diameters[theirs]]
        if len(ours) < REFINE.guided_until:
            matched = [np.concatenate(pair) for pair in zip(matched, (start.source, start.target, 2 * noise))]
        warp = Warp.fit(_refitted(warp.plane, *matched[:2]), first.size, *matched)
        if len(reached) == shared.sum() and len(ours) > REFINE.grown * len(reached):
            break
    return warp


def is_broad(matches: np.ndarray) -> bool:
    """Whether matches can fix more than a turn, a scale and a shift."""
    thin, long = np.sqrt(np.linalg.eigvalsh(np.cov(matches.T)).clip(0))
    return len(matches) >= PERSPECTIVE_MATCHES and bool(thin > THINNEST_STRIP * long)


def _refitted(plane: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Fit the plane again, with a new perspective only where the matches can fix one."""
    refit = cv2.findHomography(source, target)[0] if is_broad(source) else None
    if refit is None:
        return geometry.fit_similarity(geometry.project(plane, source), target) @ plane
    return refit * np.sign(refit[2] @ [*source.mean(0), 1])
