"""Fit the cameras to the links' ties and to how drones are flown: a small bundle adjustment."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tobaccostream.geometry import camera
from tobaccostream.geometry.stations import LOG_HEIGHT, PARAMETERS, Stations
from tobaccostream.mapping import shutter
from tobaccostream.mapping.habits import NUDGE, Habits
from tobaccostream.mapping.settings import FIT
from tobaccostream.records import Link, Shot
from tobaccostream.support import linear

LEAST_DAMPING = 1e-9  # of each parameter's own curvature; it holds the place, heading and scale that nothing fixes
FIRST_DAMPING, DAMPING_STEP = 1e-5, 4  # once a step has failed
LENIENCE = (6, 3, 1.5)  # the loss flattens later in the first rounds, while everything is still far off
LEAST_CURVATURE = 1e4  # so that a look with no links is held too
LARGEST_FACTOR = 1  # as a logarithm: of a tie's depth against its plane's, and of one step in a camera's height
USUAL_OPTICS, OPTICS_SPREAD = np.transpose([FIT.barrel, FIT.readout_s])


class _Ties:
    """The links' ties as tangents, padded to one length: [link, tie, x or y] in each look."""

    def __init__(self, shots: Sequence[Shot], links: Sequence[Link], plant_px: np.ndarray, start: Stations) -> None:
        self.ends = np.array([(link.first, link.second) for link in links], int).reshape(-1, 2)
        plant_angle = plant_px / [shot.focal_px for shot in shots]
        self.noise = np.maximum(FIT.tie, FIT.centre * plant_angle[self.ends].max(1))[:, None, None]
        first, second = start[self.ends[:, 0]], start[self.ends[:, 1]]
        self.relief = (np.linalg.norm(second.place - first.place, axis=2) / first.height).clip(*FIT.loose_relief)
        both = np.zeros((len(links), max((len(link.ties) for link in links), default=1), 2, 2))
        self.real = np.zeros(both.shape[:2], bool)
        for number, link in enumerate(links):
            both[number, : len(link.ties)], self.real[number, : len(link.ties)] = link.ties, True
        self.first, self.second = (camera.tangents(shots, self.ends[:, end, None], both[:, :, end]) for end in (0, 1))
        self.drag = [shutter.drag(shots, links, self.ends[:, end], both[:, :, end]) for end in (0, 1)]
        self.second_squared = (self.second**2).sum(2, keepdims=True)

    def errors(self, first: Stations, second: Stations, relief: np.ndarray) -> np.ndarray:
        """Return each tie's miss in the second picture, and its height off each plane, in standard errors."""
        points = first.place + first.to_ground(self.first - first.readout_s * self.drag[0]) * np.exp(relief[..., None])
        miss = second.sight(points)[0] - second.straightened(self.second - second.readout_s * self.drag[1])
        # In the picture as taken: a lens that shrank everything would otherwise seem to fit best.
        miss /= 1 + 2 * second.barrel * self.second_squared
        off_plane = (points - second.place) @ second.plane - 1
        return np.dstack([miss / self.noise, relief / self.relief, off_plane[..., 0] / self.relief])


def adjusted(
    start: Stations, shots: Sequence[Shot], stretch: np.ndarray, links: Sequence[Link], plant_px: np.ndarray
) -> tuple[Stations, np.ndarray]:
    """Return the fitted cameras, and each link's median miss in standard errors, by Levenberg-Marquardt."""
    ties, habits = _Ties(shots, links, plant_px, start), Habits(shots, stretch, start)
    stations, relief, damping = (
        Stations(habits.upright(start).rows, *USUAL_OPTICS),
        np.zeros(ties.real.shape),
        LEAST_DAMPING,
    )

    def loss(stations: Stations, relief: np.ndarray, breach: float) -> float:
        of_ties = (_at(stations, ties.ends, partial(ties.errors, relief=relief))[ties.real] ** 2).sum(1)
        of_habits = _at(stations, habits.ends, habits.errors).ravel() ** 2
        return breach**2 * np.log1p(np.r_[of_ties, of_habits] / breach**2).sum() + (_optics_errors(stations) ** 2).sum()

    for number in range(FIT.rounds):
        breach = FIT.breach * (LENIENCE[number] if number < len(LENIENCE) else 1)
        tried = _step(stations, relief, ties, habits, breach, damping)
        before, after = loss(stations, relief, breach), loss(*tried, breach)
        if after <= before:
            (stations, relief), damping = tried, max(damping / DAMPING_STEP, LEAST_DAMPING)
        else:
            damping = max(damping * DAMPING_STEP**2, FIRST_DAMPING)
        if number >= len(LENIENCE) and abs(before - after) <= FIT.settled * (before + 1):
            break
    miss = np.linalg.norm(_at(stations, ties.ends, partial(ties.errors, relief=relief))[..., :2], axis=2)
    return stations, np.array([np.median(own[real]) for own, real in zip(miss, ties.real)])


def _at(stations: Stations, ends: np.ndarray, errors: Callable[[Stations, Stations], np.ndarray]) -> np.ndarray:
    return errors(stations[ends[:, 0]], stations[ends[:, 1]])


def _optics_errors(stations: Stations) -> np.ndarray:
    return (stations.optics - USUAL_OPTICS) / OPTICS_SPREAD


def _linearised(
    stations: Stations, ends: np.ndarray, errors: Callable[[Stations, Stations], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the errors, and on a new first axis their derivatives by both cameras' parameters and the optics'."""
    first, second = stations[ends[:, 0]], stations[ends[:, 1]]
    nudges, optics = np.eye(PARAMETERS) * NUDGE, stations.optics
    nudged = [errors(Stations(first.rows + nudge, *optics), second) for nudge in nudges]
    nudged += [errors(first, Stations(second.rows + nudge, *optics)) for nudge in nudges]
    nudged += [errors(Stations(first.rows, *each), Stations(second.rows, *each)) for each in optics + np.eye(2) * NUDGE]
    now = errors(first, second)
    return now, (np.array(nudged) - now) / NUDGE


def _step(
    stations: Stations, relief: np.ndarray, ties: _Ties, habits: Habits, breach: float, damping: float
) -> tuple[Stations, np.ndarray]:
    """Take one reweighted Gauss-Newton step."""
    errors, slopes = _linearised(stations, ties.ends, partial(ties.errors, relief=relief))
    by_relief = (_at(stations, ties.ends, partial(ties.errors, relief=relief + NUDGE)) - errors) / NUDGE
    # A tie's relief touches nothing else, so it is solved for beforehand: its direction is taken out of the errors.
    to_relief = by_relief / (by_relief**2).sum(2, keepdims=True)
    relief_error, relief_slopes = (errors * to_relief).sum(2), np.einsum("plte,lte->plt", slopes, to_relief)
    errors, slopes = errors - by_relief * relief_error[..., None], slopes - by_relief * relief_slopes[..., None]
    root_weight = ties.real[..., None] / np.sqrt(1 + (errors**2).sum(2, keepdims=True) / breach**2)
    of_ties = _normal_equations(errors * root_weight, slopes * root_weight)

    errors, slopes = _linearised(stations, habits.ends, habits.errors)
    root_weight = 1 / np.sqrt(1 + errors**2 / breach**2)
    of_habits = _normal_equations(errors * root_weight, slopes * root_weight)

    ends = np.vstack([ties.ends, habits.ends])
    unknowns = np.c_[
        (ends[..., None] * PARAMETERS + np.arange(PARAMETERS)).reshape(len(ends), -1),
        np.tile(stations.rows.size + np.arange(2), (len(ends), 1)),
    ]
    curvature, gradient = (np.concatenate(parts) for parts in zip(of_ties, of_habits))
    step = _solved(stations, unknowns, curvature, gradient, damping)

    relief = relief - relief_error - np.einsum("plt,lp->lt", relief_slopes, step[unknowns[: len(ties.ends)]])
    change = step[:-2].reshape(-1, PARAMETERS)
    change[:, LOG_HEIGHT] = change[:, LOG_HEIGHT].clip(-LARGEST_FACTOR, LARGEST_FACTOR)
    return Stations(stations.rows + change, *(stations.optics + step[-2:])), relief.clip(
        -LARGEST_FACTOR, LARGEST_FACTOR
    )


def _solved(
    stations: Stations, unknowns: np.ndarray, curvature: np.ndarray, gradient: np.ndarray, damping: float
) -> np.ndarray:
    """Return the step of every camera's parameters, and last of the optics. `unknowns` says whose each pair's are."""
    wanted = -np.bincount(unknowns.ravel(), gradient.ravel())
    own_curvature = np.bincount(unknowns.ravel(), curvature.diagonal(0, 1, 2).ravel())
    diagonal = damping * np.maximum(own_curvature, LEAST_CURVATURE)
    wanted[-2:] -= _optics_errors(stations) / OPTICS_SPREAD
    diagonal[-2:] += 1 / OPTICS_SPREAD**2
    places = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None])
    rows, columns = (np.r_[each.ravel(), np.arange(len(wanted))] for each in places)
    return linear.solve(rows, columns, np.r_[curvature.ravel(), diagonal], wanted)


def _normal_equations(errors: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the curvature and the gradient of each pair of cameras' squared errors."""
    pairs, each = len(errors), int(np.prod(errors.shape[1:]))
    slopes = np.ascontiguousarray(slopes.reshape(len(slopes), pairs, each).transpose(1, 0, 2))
    return slopes @ slopes.transpose(0, 2, 1), (slopes @ errors.reshape(pairs, each, 1))[..., 0]
