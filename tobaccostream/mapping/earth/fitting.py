"""Fit a stretch of map to GPS readings by generalised least squares, which also gives the fit's error.

GPS error wanders slowly, so neighbouring readings share most of it. Treating them as independent would make a
straight pass look many times surer than it is, and would waste what a return over the same ground cancels.
"""

from dataclasses import dataclass

import numpy as np

from tobaccostream.mapping.earth.gps import Readings
from tobaccostream.mapping.earth.settings import ERRORS

MOST_LOOKS = 60  # the solution is dense, and more looks than this add little
WILD = 4  # a reading that the others contradict by this many usual misses is a fault of the receiver
WILD_M = 30  # a position this much further out than most is dropped before it can pull the first fit
PLUMB_SHARES = (1, 0.3)  # of the usual error of a plumb line: the likelier is taken
_LOOSE = np.diag([1e-9, 1e-9, 1e-12, 1e-12])  # keeps the equations solvable for a single look


@dataclass(frozen=True)
class Fit:
    """The earth's metres are `factor * map + shift`, in complex numbers."""

    readings: Readings
    information: np.ndarray  # the inverse covariance of the factor's two parts and the shift's
    solution: np.ndarray
    chi_square: float

    @property
    def factor(self) -> complex:
        return complex(*self.solution[:2])

    @property
    def strain(self) -> float:
        """How many times larger the misses are than the sensors should make them, and at least 1."""
        return float(np.sqrt(max(self.chi_square / max(len(self.readings) - 4, 2), 1)))

    @property
    def errors(self) -> tuple[float, float]:
        """The error of the scale, as a share of it, and that of the heading, in radians."""
        along = np.exp(1j * np.angle(self.factor))
        directions = np.array([[along.real, along.imag], [-along.imag, along.real]])
        variances = np.diag(directions @ np.linalg.inv(self.information)[:2, :2] @ directions.T)
        scale, heading = np.sqrt(abs(variances)) * self.strain / max(abs(self.factor), 1e-9)
        return float(scale), float(heading)

    def shift_for(self, factor: complex) -> tuple[complex, float]:
        """Return the shift that goes with another factor, and its error along each axis, in metres."""
        covariance = np.linalg.inv(self.information[2:, 2:])
        change = factor - self.factor
        shift = self.solution[2:] - covariance @ self.information[2:, :2] @ (change.real, change.imag)
        return complex(*shift) - factor * self.readings.under.mean(), float(np.sqrt(np.trace(covariance) / 2))

    def misses(self, factor: complex, shift: complex) -> np.ndarray:
        """Return how far each reading lies from the map, in metres."""
        return self.readings.metres - ((factor * self.readings.under + shift) / self.readings.axis).real


def fit(readings: Readings) -> Fit | None:
    if not len(readings):
        return None
    readings = readings[~_far_out(readings)]
    turned = (readings.under - readings.under.mean()) / readings.axis
    design = np.c_[turned.real, -turned.imag, readings.axis.real, readings.axis.imag]

    def solved(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        information = design.T @ weights @ design + _LOOSE
        solution = np.linalg.solve(information, design.T @ weights @ readings.metres)
        return information, solution, readings.metres - design @ solution

    rough = solved(np.diag(1 / (1 + readings.error_m**2)))[1]
    factor, excess = complex(*rough[:2]), np.zeros(len(readings))
    sensors = _of_recordings(readings, factor)
    plumb_lines, bending = _of_plumb_lines(readings, factor), _of_bending(readings, factor, design)

    def unlikeliness(covariance: np.ndarray) -> float:
        weights = np.linalg.inv(covariance)
        information, _, misses = solved(weights)
        return misses @ weights @ misses + np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]

    # A map that follows the track closely is a good map, and then the track's sharp corners tell more.
    covariance = min((sensors + bending + share**2 * plumb_lines for share in PLUMB_SHARES), key=unlikeliness)
    for _ in range(4):
        weights = np.linalg.inv(covariance + np.diag(excess))
        information, solution, misses = solved(weights)
        # Each reading's miss against what all the others predict for it, and how large that ought to be.
        alone = weights @ misses / np.diag(weights)
        expected = np.sqrt(np.maximum(1 / np.diag(weights) - excess, 1e-6))
        surprise = abs(alone) / expected
        wild = surprise > max(WILD * max(1.5 * np.median(surprise), 1), 0.6 * surprise[excess == 0].max(initial=0))
        if not (wild & (excess == 0)).any():
            break
        excess = np.where(wild, np.maximum(alone**2, excess), excess)
    return Fit(readings, information, solution, float(misses @ weights @ misses))


def _far_out(readings: Readings) -> np.ndarray:
    away = np.zeros(len(readings))
    for axis in np.unique(readings.axis):
        own = readings.axis == axis
        away[own] = abs(readings.metres[own] - np.quantile(readings.metres[own], 0.5, method="lower"))
    return away > 5 * np.quantile(away, 0.85) + WILD_M


def _of_recordings(readings: Readings, factor: complex) -> np.ndarray:
    """Return the covariance, in square metres, that comes of the GPS, its clock and the gimbal's tilt."""
    same_axis, same_clock = (np.equal.outer(each, each) for each in (readings.axis, readings.clock))
    apart_s = abs(np.subtract.outer(readings.time_s, readings.time_s))

    swings = np.sqrt(5) * apart_s / ERRORS.gps_wander_s  # the wander is smooth: a Matérn process of order 5/2
    gps = ERRORS.gps_bias_m**2 + ERRORS.gps_wander_m**2 * (1 + swings + swings**2 / 3) * np.exp(-swings)
    cues = np.outer(readings.error_m, readings.error_m) * np.exp(-apart_s / ERRORS.cue_s)
    tilt, lag = ((factor * each / readings.axis).real for each in (ERRORS.tilt * readings.lean, readings.lag))
    recording = same_axis * (gps + cues) + np.outer(tilt, tilt) + np.outer(lag, lag)
    return same_clock * recording + np.diag(ERRORS.gps_jitter_m**2 + abs(factor * readings.slack) ** 2)


def _of_plumb_lines(readings: Readings, factor: complex) -> np.ndarray:
    """Return the covariance that comes of the map's errors in the points under the cameras."""
    alike = np.equal.outer(readings.axis, readings.axis) & np.equal.outer(readings.clock, readings.clock)
    apart_s, off_m = (
        abs(np.subtract.outer(readings.time_s, readings.time_s)),
        ERRORS.plumb * abs(factor * readings.lean),
    )
    return alike * np.outer(off_m, off_m) * np.exp(-apart_s / ERRORS.plumb_s)


def _of_bending(readings: Readings, factor: complex, design: np.ndarray) -> np.ndarray:
    """Return the covariance that comes of the map's bending, less the part that the fit itself takes up."""
    reach = abs(factor * np.subtract.outer(readings.under, readings.under)) / ERRORS.bending_m
    bending = (ERRORS.bending * ERRORS.bending_m) ** 2 * np.exp(-0.5 * reach**2)
    beyond_fit = np.eye(len(design)) - design @ np.linalg.pinv(design)
    return beyond_fit @ (np.equal.outer(readings.axis, readings.axis) * bending) @ beyond_fit
