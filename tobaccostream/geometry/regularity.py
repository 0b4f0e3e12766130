"""Whether points stand as plants are set out, or as weeds come up."""

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours

COMPANY = 16  # nearest points that are judged together
BESIDE = 4  # of them, that may be a point's next in its row
USUAL = (0.7, 1.35)  # shares of the company's median spacing that are one step
EVEN = 0.3  # the quartiles of their spacing are closer than this share of it; at random they are 0.75 apart
ALIGNED = 0.65  # or their steps agree this well in direction
IN_LINE = 0.3  # the sine of the angle by which a step may leave its row
REACH = 10  # spacings, within which even a lone row has that company


def is_planted(xy: np.ndarray) -> np.ndarray:
    """Return which points are one step from another, among points that are in lines or else evenly spaced."""
    if len(xy) < 2:
        return np.zeros(len(xy), bool)
    distance, near = Neighbours(xy).nearest(xy, min(COMPANY, len(xy)))
    spacing, ways = distance[:, 1], (xy[near[:, 1 : BESIDE + 1]] - xy[:, None]) @ [1, 1j]
    low, step, high = np.quantile(spacing[near], [0.25, 0.5, 0.75], axis=1, keepdims=True)

    def is_step(length: np.ndarray) -> np.ndarray:
        return (length >= USUAL[0] * step) & (length <= USUAL[1] * step)

    # Angles are doubled, as a row has no head or tail.
    voters = is_step(spacing[near])
    row = (np.exp(2j * np.angle(ways[:, 0]))[near] * voters).sum(1, keepdims=True) / (voters.sum(1, keepdims=True) + 1)
    is_in_line = abs(np.sin(np.angle(ways) - np.angle(row) / 2)) < IN_LINE
    fits = np.where(abs(row) > ALIGNED, is_in_line, high - low < EVEN * step) & is_step(abs(ways))
    return fits.any(1) & (distance[:, -1] < REACH * step[:, 0])
