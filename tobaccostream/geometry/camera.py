"""The ground's plane as a camera sees it, and the flat view from above that undoes a tilt."""

from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Shot

AHEAD = np.array([0.0, 0, 1])
_USUAL = np.array([0, 0.35, 0.94])  # of two mirror solutions, a camera tilted up from the vertical is the true one
TRUSTED_TRAVEL = 0.06  # in heights: a shorter move says little about the plane


@dataclass(frozen=True)
class Move:
    """A camera's move between two looks."""

    normals: tuple[np.ndarray, np.ndarray]  # of the ground, in each camera's axes
    travel: np.ndarray  # in the first camera's axes, in heights
    sideways: float  # its part along the ground: a climb says little about the plane
    turn: np.ndarray  # from the first camera's axes to the second's
    flat: np.ndarray  # the similarity from the first look's flat view to the second's
    matched: tuple[np.ndarray, np.ndarray]  # a few places, in each look


def rays(shot: Shot) -> np.ndarray:
    """Return the transform from pixels to directions."""
    return geometry.similarity(1 / shot.focal_px, 0, np.divide(shot.size, -2 * shot.focal_px))


def flattening(shot: Shot, normal: np.ndarray) -> np.ndarray:
    """Return the transform from pixels to the ground seen from above, about the picture's centre.

    A unit is the distance to the ground at that centre, so a wrong normal moves neither the origin nor the scale.
    """
    x, y, z = normal
    bend = 1 / (1 + z)
    turn = np.array([[1 - x * x * bend, -x * y * bend, -x], [-x * y * bend, 1 - y * y * bend, -y], normal])
    return geometry.similarity(z, 0, (x, y)) @ turn @ rays(shot)


def decomposed(first: Shot, second: Shot, plane: np.ndarray, normal: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """Return a plane's transform between rays, and the turn, shift and normal whose sum it is.

    `normal` is the first look's, if anything is known of it.
    """
    between = rays(second) @ plane @ np.linalg.inv(rays(first))
    between /= np.linalg.svd(between, compute_uv=False)[1]
    _, turns, shifts, normals = cv2.decomposeHomographyMat(between, np.eye(3))
    likely = _USUAL if normal is None else normal + _USUAL
    # A gimbal holds its tilt, so the true solution also turns the camera little, except about the normal.
    merits = [each.ravel() @ (likely + 2 * turn @ each.ravel()) for each, turn in zip(normals, turns)]
    best = int(np.argmax(np.nan_to_num(merits, nan=-9)))
    turn, shift, seen = turns[best], shifts[best].ravel(), normals[best].ravel()
    if not np.isfinite([*turn.ravel(), *shift, *seen]).all():
        return between, np.eye(3), np.zeros(3), AHEAD
    return between, turn, shift, seen


def move(
    first: Shot, second: Shot, plane: np.ndarray, matched: tuple[np.ndarray, np.ndarray], normal: np.ndarray | None
) -> Move:
    """Read the move from a registration's plane and the places that it matched."""
    _, turn, shift, seen = decomposed(first, second, plane, normal)
    travel = -turn.T @ shift
    sideways = float(np.linalg.norm(np.cross(travel, seen)))
    trust = (sideways / TRUSTED_TRAVEL) ** 2 * (seen[2] > 0.3) * min(1, len(matched[0]) / 30)
    ours = facing(trust * seen + (AHEAD if normal is None else normal))
    theirs = facing(turn @ ours)
    spread = slice(None, None, len(matched[0]) // 8 + 1)
    flat = between_flats(flattening(first, ours), flattening(second, theirs), matched)
    return Move((ours, theirs), travel, sideways, turn, flat, (matched[0][spread].copy(), matched[1][spread].copy()))


def between_flats(first: np.ndarray, second: np.ndarray, matched: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return geometry.fit_similarity(geometry.project(first, matched[0]), geometry.project(second, matched[1]))


def facing(vector: np.ndarray) -> np.ndarray:
    """Return a unit normal that the camera can be looking at."""
    vector = np.r_[vector[:2], max(vector[2], 0.3 * np.linalg.norm(vector), 1e-9)]
    return vector / np.linalg.norm(vector)


def plumb_line(shot: Shot, normal: np.ndarray, travels: np.ndarray) -> np.ndarray:
    """Return "down" in the camera's axes. A gimbal holds the horizon level, so only the tilt is in question.

    Without a recorded pitch, it is the tilt at which the drone's moves were level and the ground nearly so.
    """
    tilt = np.radians(shot.fix.pitch_deg + 90)
    if not abs(tilt - np.arctan2(normal[1], normal[2])) < np.radians(50):  # unknown, or not this picture's
        along = np.array([-normal[2], normal[1]])
        level = np.linalg.eigh(travels[:, 1:].T @ travels[:, 1:] + 0.003 * np.outer(along, along))[1][:, 0]
        tilt = np.arctan(level[0] / (level[1] or 1e-9))
        if abs(tilt - np.arctan2(normal[1], normal[2])) > np.radians(25):  # a climb, not a slope
            tilt = np.arctan2(normal[1], normal[2])
    return np.array([0, np.sin(tilt), np.cos(tilt)])
