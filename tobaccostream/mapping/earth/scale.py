"""Weigh all that says how long a map unit is. Each source is probably right within its error, and possibly far off."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import lattice, neighbours
from tobaccostream.mapping.earth.settings import ERRORS, LIMITS, TRUST
from tobaccostream.records import Stated

TRACK, RECORDED, GIVEN = "the GPS track", "the recorded height", "the height given"
ROWS, LIKENESS = "the row spacing given", "the rest of the flight"
HEIGHTS = (GIVEN, RECORDED)
AGREEING = 2.5  # errors
NEGLIGIBLE = 5  # a source with this many times the best one's error has no say, and is not named
LEAST_PLANTS = 12  # to measure rows by
ORDERLY = 0.6  # how well neighbours must agree on a direction for there to be rows
TAILS = 8  # a track's error follows Student's t of this many degrees, as GPS has bad minutes
STEP = 0.002  # between the scales that are tried, in their logarithm


@dataclass(frozen=True)
class Source:
    name: str
    metres: float  # in a map unit
    error: float  # as a share
    trust: float

    def agrees_with(self, metres: float, error: float = 0) -> bool:
        return bool(abs(np.log(self.metres / metres)) < AGREEING * np.hypot(self.error, error))


@dataclass(frozen=True)
class Scale:
    metres: float  # in a map unit
    error: float  # as a share
    worst: float  # the error that is passed one time in twenty
    risk: float  # the chance that it is too far off to pay by
    used: tuple[Source, ...]
    set_aside: tuple[Source, ...]
    usable: bool

    @property
    def height_alone(self) -> bool:
        others = [each for each in self.used if each.name not in HEIGHTS]
        return len(others) < len(self.used) and all(each.error > LIMITS.confirming for each in others)

    def __str__(self) -> str:
        sources = (
            f"{each.name} says {each.metres:.4g} ± {each.error:.1%}" + " (set aside)" * (each in self.set_aside)
            for each in self.used + self.set_aside
        )
        chosen = f"a unit is {self.metres:.4g} m ± {self.error:.1%}, at a risk of {self.risk:.0%}"
        return f"{chosen if self.usable else 'no scale'}: {'; '.join(sources)}"

    @property
    def vouched_for(self) -> bool:
        """Whether the user's word bears it out, whatever the telemetry is worth."""
        return any(each.name in (ROWS, GIVEN) for each in self.used)

    @property
    def sure(self) -> bool:
        return self.usable and self.risk < LIMITS.scale_risk and not self.height_alone


def row_spacing(xy: np.ndarray, most: int, orderly: float = ORDERLY) -> float | None:
    """Return the distance between rows, among the `most` plants around the middle one, if they stand in rows."""
    if len(xy) < LEAST_PLANTS:
        return None
    xy = xy[np.argsort(abs((xy - np.median(xy, axis=0)) @ [1, 1j]))[:most]]
    direction = lattice.row_directions(xy, 30)
    if np.median(abs(direction)) <= orderly:
        return None
    apart = lattice.row_spacing(xy, direction, float(np.median(neighbours.spacing(xy))))
    return None if apart is None else float(apart.mean())


def plausible(rows_m: np.ndarray | float) -> np.ndarray:
    least, most = LIMITS.rows_m
    return np.logical_and(rows_m > least * (1 - LIMITS.rows_slack), rows_m < most * (1 + LIMITS.rows_slack))


def is_tobacco(stated: Stated) -> bool:
    """Whether the rows should be as far apart as tobacco's: the user has not said otherwise."""
    return not stated.row_spacing_m or bool(plausible(stated.row_spacing_m))


def by_height(name: str, heights_m: np.ndarray, heights: np.ndarray, slope: float = 0) -> Source | None:
    """Compare heights in metres with the same in map units. Where the ratio varies, no one level explains them."""
    usable = (heights_m > 0) & (heights > 0)
    if not usable.any():
        return None
    ratios, usual_m = np.log(heights_m[usable] / heights[usable]), np.median(heights_m[usable])
    scatter = np.ptp(np.quantile(ratios, [0.16, 0.84])) / 2
    level_m = np.hypot(ERRORS.height_m, ERRORS.take_off_away_m * max(slope - ERRORS.level_slope, 0))
    error = np.linalg.norm([ERRORS.lens, level_m / usual_m, scatter])
    return Source(name, float(np.exp(np.median(ratios))), float(error), TRUST.height)


def weigh(sources: list[Source], rows: float | None) -> Scale | None:
    """Return the likeliest scale. `rows` is their spacing in map units, if it should be that of tobacco."""
    if not sources:
        return None
    claimed = np.log([each.metres for each in sources])
    tried = np.arange(claimed.min() - 2 * TRUST.blunder, claimed.max() + 2 * TRUST.blunder, STEP)
    belief = _belief(tried, sources, rows)
    best = _peak(tried, belief)
    metres, off = float(np.exp(best)), abs(tried - best)
    error, worst = np.quantile(off, [0.68, 0.95], weights=belief, method="inverted_cdf")

    agreeing = [each for each in sources if each.agrees_with(metres, min(error, LIMITS.scale))]
    used = tuple(each for each in agreeing if each.error < NEGLIGIBLE * min(other.error for other in agreeing))
    set_aside = tuple(each for each in sources if each not in agreeing)
    # Rows that no tobacco has are believed only from a track: any height can be a blunder.
    rows_fit = not rows or plausible(rows * metres) or any(each.name == TRACK for each in used)
    backed = any(each.agrees_with(metres) for each in used)
    usable = bool(rows_fit and backed and belief[off > LIMITS.useless_scale].sum() < 0.5)
    risk = float(belief[off > LIMITS.scale].sum())
    return Scale(metres, float(error), float(worst), risk, used, set_aside, usable)


def _belief(tried: np.ndarray, sources: list[Source], rows: float | None) -> np.ndarray:
    """Return the chance of each logarithm of the scale."""

    def likelihood(source: Source) -> np.ndarray:
        off = tried - np.log(source.metres)
        squared = (off / source.error) ** 2
        shape = (1 + squared / TAILS) ** (-(TAILS + 1) / 2) if source.name == TRACK else np.exp(-squared / 2)
        right = shape / (shape.sum() * STEP)
        wrong = 1 / (np.pi * TRUST.blunder * (1 + (off / TRUST.blunder) ** 2))
        return source.trust * right + (1 - source.trust) * wrong

    belief = np.where(plausible(rows * np.exp(tried)), 1, TRUST.odd_rows) if rows else np.ones(len(tried))
    for source in sources:
        if source.name not in HEIGHTS:
            belief = belief * likelihood(source)
    # Both heights go through the same lens, so one cannot confirm the other.
    if heights := [each for each in sources if each.name in HEIGHTS]:
        weights = [TRUST.given_over_recorded if each.name == GIVEN else 1 for each in heights]
        belief = belief * np.average([likelihood(each) for each in heights], 0, weights)
    return belief / belief.sum()


def _peak(tried: np.ndarray, belief: np.ndarray) -> float:
    """Return the top of the parabola through the three likeliest neighbours."""
    top = int(belief[1:-1].argmax()) + 1
    before, peak, after = np.log(belief[top - 1 : top + 2])
    return float(tried[top] + STEP * np.clip((before - after) / min(2 * (before - 2 * peak + after), -1e-12), -1, 1))
