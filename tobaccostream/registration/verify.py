"""Decide whether a registration is true, and over which part of the picture."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.geometry.warp import Warp
from tobaccostream.records import Size
from tobaccostream.registration.guess import Method, Start
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.relief import Claims
from tobaccostream.registration.settings import REFINE, VERIFY


def objection(first: Landmarks, second: Landmarks, start: Start, warp: Warp, claims: Claims) -> str | None:
    """Return why the registration is not to be believed, or None if it is."""
    # Only the matches that the warp foresaw: the best of several rivals would look alike on any ground.
    foreseen = claims[claims.matched & (np.linalg.norm(claims.shift, axis=1) < second.gate(np.zeros(1)))]
    correlation, spread = _sizes(first.found[foreseen.detection], second.found[foreseen.partner], warp.plane)
    enough = len(foreseen) >= VERIFY.least_for_sizes
    if enough and correlation > max(VERIFY.size_proof, VERIFY.size_proof_errors / np.sqrt(len(foreseen))):
        return None
    if start.method == Method.PATTERN:
        return "rows line up anywhere, and the plants' sizes do not prove it"
    if enough and spread > VERIFY.telling_sizes and correlation < VERIFY.size_refutation:
        return f"large plants do not meet large plants (correlation {correlation:.2f})"

    if claims.proved.sum() >= VERIFY.least_proved:  # on one terrace, perhaps: the region will say where
        return None

    matched = len(foreseen)
    missed = max(min(int(claims.crop.sum()), _offered(first, second, warp)) - int(claims.matched.sum()), 0)
    odds = matched * np.log(VERIFY.found_again / VERIFY.by_chance)
    odds += missed * np.log((1 - VERIFY.found_again) / (1 - VERIFY.by_chance))
    if start.method in (Method.TEXTURE, Method.FINE_TEXTURE):
        odds += min(VERIFY.keypoint_worth * (len(start.source) - VERIFY.chance_keypoints), VERIFY.most_texture_worth)
    else:
        odds += VERIFY.followed_worth
    return None if odds >= VERIFY.least_odds else f"only {matched} of {matched + missed} plants agree"


def _offered(first: Landmarks, second: Landmarks, warp: Warp) -> int:
    """Return how many of the second look's anchors the first could show: no more than these can match."""
    theirs = geometry.project_boxes(np.linalg.inv(warp.plane), second.found[second.anchors])
    return int(boxes.are_whole(theirs, first.shot.window_px).sum())


def _sizes(ours: np.ndarray, theirs: np.ndarray, plane: np.ndarray) -> tuple[float, float]:
    """Return the correlation of matched plants' log widths, and their spread, each against its neighbours' mean."""
    if len(ours) <= REFINE.neighbours:
        return 0, 0
    grown = boxes.diameters(ours) * geometry.magnification(plane, boxes.centres(ours))
    near = Neighbours(boxes.centres(theirs)).nearest(boxes.centres(theirs), REFINE.neighbours)[1]
    own, other = (sizes - sizes[near].mean(1) for sizes in (np.log(grown), np.log(boxes.diameters(theirs))))
    return float(own @ other / max(np.linalg.norm(own) * np.linalg.norm(other), 1e-9)), float(
        min(own.std(), other.std())
    )


def region(first: Landmarks, second: Landmarks, warp: Warp, claims: Claims) -> np.ndarray:
    """Return the cells of the first picture where the plants agree, or where there are none and the warp is sure."""
    columns, rows = (max(round(VERIFY.cells * side / max(first.size)), 1) for side in first.size)
    cells = geometry.grid(first.size, columns, rows)
    landed, error = warp(cells)
    plant_px = max(second.plant_px, max(second.size) / VERIFY.cells / 2)
    shared = geometry.margin(landed, second.size) > -max(second.size) / VERIFY.cells

    claims = claims[claims.matched | claims.crop]
    distance, near = Neighbours(boxes.centres(first.found[claims.detection])).nearest(
        cells[shared], VERIFY.local_plants
    )
    close = distance < VERIFY.local_reach * first.plant_px
    agreeing = (np.r_[claims.matched, False][near] & close).sum(1)
    few = close.sum(1) <= VERIFY.few_plants
    by_a_match = np.r_[claims.matched, False][near[:, 0]] & (distance[:, 0] < VERIFY.match_reach * first.plant_px)
    verified = np.zeros(len(cells), bool)
    verified[shared] = by_a_match | np.where(
        few, error[shared] < 2 * plant_px, agreeing >= VERIFY.local_agreement * close.sum(1)
    )
    return verified.reshape(rows, columns)


def covers(verified: np.ndarray, points: np.ndarray, size: Size) -> np.ndarray:
    """Return which points of a link's first picture are in its verified region."""
    rows, columns = verified.shape
    cell = (points / size * (columns, rows)).clip(0, (columns - 1, rows - 1)).astype(int)
    return verified[cell[:, 1], cell[:, 0]]
