"""Spread the drift of chained looks over all the links between them."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry.camera import Move


@dataclass(frozen=True)
class Link:
    first: int
    second: int
    move: Move
    weight: float


def relaxed(pose: np.ndarray, links: list[Link], steps: int = 1500) -> np.ndarray:
    """Solve for heading and height, then for place: as complex numbers, each is a linear least-squares problem."""
    if not links:
        return pose.copy()
    first, second = np.array([(link.first, link.second) for link in links]).T
    flat, weight = np.array([link.move.flat for link in links]), np.array([link.weight for link in links])
    factor, turn = (each[:, 0, 0] + 1j * each[:, 1, 0] for each in (pose, flat))
    place, shift = (each[:, 0, 2] + 1j * each[:, 1, 2] for each in (pose, flat))

    def spread(wanted: np.ndarray) -> np.ndarray:
        return _spread(first, second, weight, wanted, len(pose), steps)

    factor = factor * np.exp(spread(np.log(factor[second] * turn / factor[first])))
    place = place + spread(place[second] + (factor[second] + factor[first] / turn) / 2 * shift - place[first])
    solved = pose.copy()
    solved[:, 0], solved[:, 1] = (
        np.c_[factor.real, -factor.imag, place.real],
        np.c_[factor.imag, factor.real, place.imag],
    )
    return solved


def _spread(
    first: np.ndarray, second: np.ndarray, weight: np.ndarray, wanted: np.ndarray, count: int, steps: int
) -> np.ndarray:
    """Return the values whose differences, first minus second, best meet `wanted`: conjugate gradients on a graph."""

    def gather(flow: np.ndarray) -> np.ndarray:
        total = np.zeros(count, complex)
        np.add.at(total, first, weight * flow)
        np.add.at(total, second, -weight * flow)
        return total

    values, residual = np.zeros(count, complex), gather(wanted)
    heading, size = residual, np.vdot(residual, residual).real
    enough = max(size * 1e-10, 1e-18)
    for _ in range(min(2 * count, steps)):
        if size < enough:
            break
        push = gather(heading[first] - heading[second])
        length = size / np.vdot(heading, push).real
        values, residual = values + length * heading, residual - length * push
        size, before = np.vdot(residual, residual).real, size
        heading = residual + size / before * heading
    return values
