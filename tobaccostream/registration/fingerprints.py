"""Recognise ground by its plants: the steps and sizes along a row.

Ratios along a line survive any turn, height or tilt, and a change of light that leaves no texture in common.
"""

import cv2
import numpy as np

from tobaccostream.geometry import lattice, neighbours
from tobaccostream.geometry.lattice import NONE

REACH = 3  # plants each way
STEP_NOISE, SIZE_NOISE = 0.04, 0.06  # of their logarithms, between two sightings
LEAST_PLANTS = 30  # fewer give too few full rows to agree on a motion
VOTERS, CANDIDATES = 16, 10  # neighbours that give a row's direction, and among which its next plant is sought
ASIDE = 0.45  # of a step: how far off the line that plant may stand
CLEAR_RATIO = 0.8  # a match must be this much closer than the next best


def read(points: np.ndarray, diameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the plants that have a full row about them, and a fingerprint each."""
    if len(points) < LEAST_PLANTS:
        return np.empty((0, 2)), np.empty((0, 4 * REACH + 1), np.float32)
    aside = ASIDE * np.median(neighbours.spacing(points))
    beside = lattice.row_neighbours(points, lattice.row_directions(points, VOTERS), aside, CANDIDATES)
    arms = []
    for side in (0, 1):
        arm = [np.arange(len(points)), beside[:, side]]
        while len(arm) <= REACH:
            options = beside[arm[-1]]
            onward = np.where(options[:, 0] == arm[-2], options[:, 1], options[:, 0])
            arm.append(np.where((arm[-1] != NONE) & (options == arm[-2][:, None]).any(1), onward, NONE))
        arms.append(arm)
    rows = np.stack(arms[0][:0:-1] + arms[1], 1)
    rows = rows[(rows != NONE).all(1)]
    steps, sizes = np.log(np.linalg.norm(np.diff(points[rows], axis=1), axis=2)), np.log(diameters[rows])
    steps, sizes = steps - steps.mean(1, keepdims=True), sizes - sizes.mean(1, keepdims=True)
    return points[rows[:, REACH]], np.hstack([steps / STEP_NOISE, sizes / SIZE_NOISE]).astype(np.float32)


def matches(first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
    """Return the places of plants whose fingerprints are alike, read in either direction."""
    if min(len(first[0]), len(second[0])) < 2:
        return np.empty((0, 2)), np.empty((0, 2))
    steps, sizes = np.split(second[1], [2 * REACH], axis=1)
    both = np.vstack([second[1], np.hstack([steps[:, ::-1], sizes[:, ::-1]])])
    distance, index = cv2.batchDistance(first[1], both, cv2.CV_32F, normType=cv2.NORM_L2, K=2)
    clear = distance[:, 0] < CLEAR_RATIO * distance[:, 1]
    return first[0][clear], second[0][index[clear, 0] % len(second[0])]
