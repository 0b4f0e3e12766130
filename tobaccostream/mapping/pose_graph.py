"""Spread the drift of chained looks over all the links between them, taking the ground as flat."""

import numpy as np

from tobaccostream.support import linear

GAUGE = 1e-7  # holds each stretch where it is, as its links alone do not
LENIENCE = (np.inf, 4, 2, 1, 1)  # at first every link counts in full, as the poses may stem from the wrong one


def relaxed(
    pose: np.ndarray, ends: np.ndarray, flat: np.ndarray, weight: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the poses that best meet the links, and how far each link then misses, in heights.

    A link has two `ends`, and is the similarity `flat` from the first's flat view to the second's. One that misses
    by more than `tolerance` counts less and less. As complex numbers, heading and height are one linear
    least-squares problem, and place is another.
    """
    first, second = ends.T
    factor, turn = (each[:, 0, 0] + 1j * each[:, 1, 0] for each in (pose, flat))
    place, shift = (each[:, 0, 2] + 1j * each[:, 1, 2] for each in (pose, flat))

    def turn_miss() -> np.ndarray:
        return np.log(factor[second] * turn / factor[first])

    def place_miss() -> np.ndarray:
        return place[second] + (factor[second] + factor[first] / turn) / 2 * shift - place[first]

    def miss() -> np.ndarray:
        return np.hypot(abs(turn_miss()) / 2, abs(place_miss() / factor[first]))

    for lenience in LENIENCE:
        trust = weight / (1 + (miss() / (lenience * tolerance)) ** 2)
        factor = factor * np.exp(_spread(first, second, trust, turn_miss(), len(pose)))
        place = place + _spread(first, second, trust, place_miss(), len(pose))
        if miss().max(initial=0) < tolerance:
            break
    solved = pose.copy()
    solved[:, 0] = np.c_[factor.real, -factor.imag, place.real]
    solved[:, 1] = np.c_[factor.imag, factor.real, place.imag]
    return solved, miss()


def _spread(first: np.ndarray, second: np.ndarray, weight: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
    """Return the values whose differences, first minus second, best meet `wanted`."""
    pull, own = np.zeros(count, complex), np.arange(count)
    np.add.at(pull, np.r_[first, second], np.r_[weight * wanted, -weight * wanted])
    rows, columns = np.r_[first, second, first, second, own], np.r_[first, second, second, first, own]
    entries = np.r_[weight, weight, -weight, -weight, np.full(count, GAUGE)]
    return linear.solve(rows, columns, entries, np.c_[pull.real, pull.imag]) @ [1, 1j]
