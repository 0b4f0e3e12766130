"""Lift a registration from the soil to the plants' tops.

Seen from two places, leaves move against the soil, by half a step of the row or more when they are tall or the
camera is tilted. The tops lie on a plane above the soil's, so there is one unknown: how far above.
"""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import camera
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.registration.landmarks import Landmarks

RISES = (-0.03, 0.5)  # the tops' height, as a share of the camera's height above them
WITNESSES = 60
FIT = 0.2  # plant widths within which two sightings agree


def lifted(first: Landmarks, second: Landmarks, soil: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, float | None]:
    """Return the plane on which the plants agree best, and its rise if the move was long enough to show it."""
    if not len(first.points) or not len(second.points):
        return soil, None
    between, _, shift, normal = camera.decomposed(first.shot, second.shot, soil, None)
    to_pixels, to_rays = np.linalg.inv(camera.rays(second.shot)), camera.rays(first.shot)
    base, lift = to_pixels @ between @ to_rays, to_pixels @ np.outer(shift, normal) @ to_rays

    own = np.flatnonzero(geometry.margin(geometry.project(soil, first.points), second.size) > 0)
    own = own[np.argsort(Neighbours(seeds).nearest(first.points[own])[0][:, 0], kind="stable")[:WITNESSES]]
    if len(own) < 3:
        return soil, None
    points, widths = first.points[own], first.diameters[own] * geometry.magnification(soil, first.points[own])
    moved = geometry.project(base + 0.01 * lift, points) - geometry.project(base, points)
    pace = np.median(np.linalg.norm(moved, axis=1) / widths) * 100  # plant widths for a rise of 1
    if pace * RISES[1] < 2 * FIT:
        return soil, None
    stride = FIT / pace
    rises = np.arange(np.ceil(RISES[0] / stride), min(RISES[1] / stride, 50)) * stride
    landed = np.stack([geometry.project(base + rise * lift, points) for rise in rises])
    distance, nearest = (each.reshape(len(rises), -1) for each in second.index.nearest(landed.reshape(-1, 2)))
    alike = np.exp(
        -0.5 * (distance / (FIT * widths)) ** 2 - 0.5 * (np.log(second.diameters[nearest] / widths) / 0.2) ** 2
    )
    inside = geometry.margin(landed, second.size) > widths / 2
    score = (alike * inside).sum(1) / (inside.sum(1) + 3)
    # A row fits one step along nearly as well, so the rise found before breaks the tie.
    score *= 1 + 0.3 * np.exp(-0.5 * ((rises - first.rise) * pace / 0.5) ** 2)
    best = float(rises[score.argmax()])
    return base + best * lift, best if inside[score.argmax()].sum() >= 6 else None
