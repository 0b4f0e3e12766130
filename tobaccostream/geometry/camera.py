"""The ground's plane as a camera sees it, and the flat view from above that undoes a tilt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Shot

AHEAD = np.array([0.0, 0, 1])
_USUAL = np.array([0, 0.35, 0.94])  # of two mirror solutions, a camera tilted up from the vertical is the true one
TRUSTED_TRAVEL = 0.06  # in heights: a shorter move says little about the plane
TRUSTED_TIES = 24  # and so do fewer matches
LEAST_FACING = 0.3  # the cosine of the flattest view that a camera can have of its ground


@dataclass(frozen=True)
class Move:
    """A camera's move between two looks."""

    normals: tuple[np.ndarray, np.ndarray]  # of the ground, in each camera's axes
    sideways: float  # its length along the ground, in heights: a climb says little about the plane
    turn: np.ndarray  # from the first camera's axes to the second's
    flat: np.ndarray  # the similarity from the first look's flat view to the second's


def rays(shot: Shot) -> np.ndarray:
    """Return the transform from pixels to directions."""
    return geometry.similarity(1 / shot.focal_px, 0, np.divide(shot.size, -2 * shot.focal_px))


def tangents(shots: Sequence[Shot], look: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Return pixels as tangents from the camera's axis. `look` says which shot each is in."""
    middle, focal = np.array([shot.size for shot in shots]) / 2, np.array([[shot.focal_px] for shot in shots])
    return (pixels - middle[look]) / focal[look]


def flattening(shot: Shot, normal: np.ndarray) -> np.ndarray:
    """Return the transform from pixels to the ground seen from above, about the picture's centre.

    A unit is the distance to the ground at that centre, so a wrong normal moves neither the origin nor the scale.
    """
    return geometry.similarity(normal[2], 0, normal[:2]) @ onto_normal(normal) @ rays(shot)


def onto_normal(normal: np.ndarray) -> np.ndarray:
    """Return the least turn that takes the normal to straight ahead."""
    x, y, z = normal
    bend = 1 / (1 + z)
    return np.array([[1 - x * x * bend, -x * y * bend, -x], [-x * y * bend, 1 - y * y * bend, -y], normal])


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


def move(first: Shot, second: Shot, plane: np.ndarray, ties: np.ndarray, normal: np.ndarray | None) -> Move:
    """Read the move from a link's plane and ties."""
    _, turn, shift, seen = decomposed(first, second, plane, normal)
    travel = -turn.T @ shift
    sideways = float(np.sqrt(max(travel @ travel - (travel @ seen) ** 2, 0)))
    trust = (sideways / TRUSTED_TRAVEL) ** 2 * (seen[2] > LEAST_FACING) * min(1, len(ties) / TRUSTED_TIES)
    ours = facing(trust * seen + (AHEAD if normal is None else normal))
    theirs = facing(turn @ ours)
    return Move(
        (ours, theirs), sideways, turn, between_flats(flattening(first, ours), flattening(second, theirs), ties)
    )


def between_flats(first: np.ndarray, second: np.ndarray, ties: np.ndarray) -> np.ndarray:
    return geometry.fit_similarity(geometry.project(first, ties[:, 0]), geometry.project(second, ties[:, 1]))


def facing(vector: np.ndarray) -> np.ndarray:
    """Return a unit normal that the camera can be looking at."""
    x, y, z = vector.tolist()
    z = max(z, LEAST_FACING * math.hypot(x, y, z), 1e-9)
    return np.array([x, y, z]) / math.hypot(x, y, z)
