"""How much of one picture's ground other pictures show."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Size

LARGEST_TURN = np.pi / 2  # a turn is seldom kept up for longer
_COUNT = 1597  # a Fibonacci lattice: even in every direction, so it measures thin slivers too
SPOTS = np.c_[(np.arange(_COUNT) + 0.5) / _COUNT, (np.arange(_COUNT) * 987 + 0.5) % _COUNT / _COUNT]


def unseen(size: Size, others: list[tuple[np.ndarray, Size]]) -> float:
    """Return the share of a picture that is in none of the others, each given by the transform to it and its size."""
    return len(unseen_spots(size, others)) / _COUNT


def unseen_spots(size: Size, others: list[tuple[np.ndarray, Size]]) -> np.ndarray:
    """Return evenly spread points of that part."""
    left = SPOTS * size
    for transform, other_size in others:
        left = left[geometry.margin(geometry.project(transform, left), other_size) < 0]
    return left


def views_between(known: dict[float, np.ndarray], times: np.ndarray, size: Size) -> list[np.ndarray]:
    """Guess the camera's views at `times`, from a curve through its known views."""
    when = np.array(sorted(known))
    outlines = _on_a_curve(
        when, np.array([geometry.project(known[time], geometry.corners(size)) for time in when]), times
    )
    source = geometry.corners(size).astype(np.float32)
    return [cv2.getPerspectiveTransform(source, each.astype(np.float32)) for each in outlines]


def outlines_between(first: np.ndarray, second: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return a picture's outlines on the ground as it moves and turns evenly from one to another."""
    return _on_a_curve(np.array([0, 1]), np.array([first, second]), shares)


def carried_on(first: np.ndarray, second: np.ndarray, times: float) -> np.ndarray:
    """Return the second outline, moved and turned again so many times as it was from the first."""
    middle, heading, shape = _parts(np.array([first, second]))
    turn = np.clip(np.diff(heading, axis=0) * times, -LARGEST_TURN, LARGEST_TURN)
    return _outlines(middle[1:] + np.diff(middle, axis=0) * times, heading[1:] + turn, shape[1:])[0]


def _on_a_curve(when: np.ndarray, outlines: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Put a polynomial through the outlines' places, headings and shapes, and read it at `times`."""
    reading = np.vander(times - when[0], len(when)) @ np.linalg.inv(np.vander(when - when[0]))
    return _outlines(*(reading @ part for part in _parts(outlines)))


def _parts(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    corners = outlines @ [1, 1j]
    middle = corners.mean(1, keepdims=True)
    heading = np.unwrap(np.angle(corners @ [-1, 1, 1, -1]))[:, None]
    return middle, heading, (corners - middle) * np.exp(-1j * heading)


def _outlines(middle: np.ndarray, heading: np.ndarray, shape: np.ndarray) -> np.ndarray:
    corners = middle + shape * np.exp(1j * heading)
    return np.stack([corners.real, corners.imag], -1)
