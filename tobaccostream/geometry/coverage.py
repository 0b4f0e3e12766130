"""How much of one picture's ground other pictures show."""

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Size

_COUNT = 1597  # a Fibonacci lattice: even in every direction, so it measures thin slivers too
SPOTS = np.c_[(np.arange(_COUNT) + 0.5) / _COUNT, (np.arange(_COUNT) * 987 + 0.5) % _COUNT / _COUNT]


def unseen(size: Size, others: list[tuple[np.ndarray, Size]]) -> float:
    """Return the share of a picture that is in none of the others, each given by the transform to it and its size."""
    left = SPOTS * size
    for transform, other_size in others:
        left = left[geometry.margin(geometry.project(transform, left), other_size) < 0]
    return len(left) / _COUNT


def views_between(known: dict[float, np.ndarray], times: np.ndarray, size: Size) -> list[np.ndarray]:
    """Guess the camera's views at `times`, from a curve through its known views' place, heading and outline."""
    when = np.array(sorted(known))
    outlines = np.array([geometry.project(known[time], geometry.corners(size)) @ [1, 1j] for time in when])
    middle = outlines.mean(1, keepdims=True)
    heading = np.unwrap(np.angle(outlines[:, 1:2] - outlines[:, :1] + outlines[:, 2:3] - outlines[:, 3:]), axis=0)
    state = np.hstack([middle, heading, (outlines - middle) * np.exp(-1j * heading)])
    guessed = np.vander(times - when[0], len(when)) @ np.linalg.solve(np.vander(when - when[0]), state)
    outlines = guessed[:, :1] + guessed[:, 2:] * np.exp(1j * guessed[:, 1:2].real)
    source = geometry.corners(size).astype(np.float32)
    return [cv2.getPerspectiveTransform(source, np.c_[each.real, each.imag].astype(np.float32)) for each in outlines]
