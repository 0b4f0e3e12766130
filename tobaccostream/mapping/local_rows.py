"""How the rows run about a place, before any row is known as a whole."""

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.settings import ROWS


def at(
    xy: np.ndarray, diameter: np.ndarray, confidence: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return, at each place, the rows' direction as a complex number of length up to 1, the step and the plants' width.

    The surer plants vote with the way to their nearest neighbour, unless that is a gap or a row away.
    """
    sure = np.flatnonzero(confidence >= np.quantile(confidence, ROWS.unsure_share))
    distance, nearest = (each[:, 1] for each in Neighbours(xy).nearest(xy[sure], 2))
    way = (xy[nearest] - xy[sure]) @ [1, 1j]
    voters = Neighbours(xy[sure]).nearest(places, min(ROWS.voters, len(sure)))[1]
    step = np.median(distance[voters], axis=1)
    single = distance[voters] <= ROWS.single_step * step[:, None]
    vote = (np.exp(2j * np.angle(way))[voters] * single).sum(1) / single.sum(1)
    return abs(vote) * np.exp(0.5j * np.angle(vote)), np.maximum(step, 1e-9), np.median(diameter[sure][voters], axis=1)


def in_steps(ways: np.ndarray, direction: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the ways from each place to some others as complex numbers: steps along its row, and steps beside it."""
    return (ways @ [1, 1j]) * (np.exp(-1j * np.angle(direction)) / step)[:, None]
