"""Lift a registration from the soil to the plants' tops.

Seen from two places, leaves move against the soil, by half a step of the row or more when they are tall or the
camera is tilted. The tops lie on a plane above the soil's, so there is one unknown: how far above.
"""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import camera
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.settings import GUESS

MOST_RISES = 50  # tried in one sweep
FEW = 3  # witnesses: fewer show no rise, and as many are counted against each, so that a lucky few do not win


def lifted(
    first: Landmarks, second: Landmarks, soil: np.ndarray, seeds: np.ndarray, last_rise: float
) -> tuple[np.ndarray, float | None]:
    """Return the plane on which the plants agree best, and its rise if the move was long enough to show it."""
    own = np.flatnonzero(geometry.margin(geometry.project(soil, first.points), second.size) > 0)
    if len(own) < FEW or not len(second.points):
        return soil, None
    from_seeds = Neighbours(seeds).nearest(first.points[own])[0][:, 0]
    own = own[np.argsort(from_seeds, kind="stable")[: GUESS.rise_witnesses]]
    points, widths = first.points[own], first.diameters[own] * geometry.magnification(soil, first.points[own])

    between, _, shift, normal = camera.decomposed(first.shot, second.shot, soil, None)
    to_pixels, to_rays = np.linalg.inv(camera.rays(second.shot)), camera.rays(first.shot)
    base, lift = to_pixels @ between @ to_rays, to_pixels @ np.outer(shift, normal) @ to_rays
    nudge = 0.01
    moved = geometry.project(base + nudge * lift, points) - geometry.project(base, points)
    pace = np.median(np.linalg.norm(moved, axis=1) / widths) / nudge  # plant widths for a rise of 1
    (lowest, highest), fit = GUESS.rises, GUESS.rise_fit
    if pace * highest < 2 * fit:
        return soil, None

    stride = fit / pace
    rises = np.arange(np.ceil(lowest / stride), min(highest / stride, MOST_RISES)) * stride
    landed = np.stack([geometry.project(base + rise * lift, points) for rise in rises])
    distance, nearest = (each.reshape(len(rises), -1) for each in second.index.nearest(landed.reshape(-1, 2)))
    misfit = (distance / widths) ** 2 + np.log(second.diameters[nearest] / widths) ** 2
    inside = geometry.margin(landed, second.size) > widths / 2
    score = (np.exp(-0.5 * misfit / fit**2) * inside).sum(1) / (inside.sum(1) + FEW)
    from_habit = (rises - last_rise) * pace  # in plant widths
    best = (score * (1 + GUESS.rise_habit * np.exp(-2 * from_habit**2))).argmax()
    return base + rises[best] * lift, float(rises[best]) if inside[best].sum() >= GUESS.least_rise_witnesses else None
