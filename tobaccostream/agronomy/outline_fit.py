"""Find how far a boundary must move to lie round the crop, as GPS puts neither it nor the map in quite the right place.

A plot's sides are taken to run along the crop's edges, with a headland of one width on opposite sides, and most often
on all. A side that has lost its crop, or where a neighbour's goes on, has no say.

A loss along one side looks like a headland on two and an error of GPS, so each outline is read in two ways: loosely,
with those headlands, and tightly, with its narrowest headland all round.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely

HEADLAND_M = 2.0  # the widest that is no loss
HEADLANDS_M = np.arange(-0.6, HEADLAND_M + 0.25, 0.1).round(1)  # below zero, the line cuts the outer plants
SHOWS_A_HEADLAND = 0.08  # the share of an outline that must have one width of it
CROP_IN_HEADLAND = 0.03  # and the share that shows a width to be too great, by having crop there
USUAL_HEADLAND_M = 1.0  # where no edge of the crop is left to show it
USUAL_GPS_ERROR_M = 1.5  # along each axis, where the map does not know its own
DRAWING_ERROR_M = 1.0  # of an outline walked with a phone or traced on a satellite picture
OWN_ERROR_M = 0.6  # by which one plot's error differs from that of the others in the file
FARTHEST_M = 7.0
GRID_M = 0.15
DEPTHS_M = np.arange(-FARTHEST_M, FARTHEST_M + HEADLAND_M, GRID_M / 2)  # inside the outline
EDGE_M = 0.3  # how ragged the crop's edge is
OUTLINE_POINTS = 160
WHOLE_OUTLINE = 16  # the log odds that an outline gives when all of it fits: 4 for a side of a square
ONE_HEADLAND = 0.75  # the worth of the same headland all round, against that of opposite sides agreeing
CUTTING = 0.6  # what a side loses by running through crop, against what it gains by running along its edge
JUST_OUTSIDE_M = 1.0
HUGGING = (0.28, 0.42)  # the shares of an outline that fit, between which the fit goes from no weight to its full one
DRAWS = 40
DECISIVE = 2.5  # the log odds by which GPS and the other plots rule one reading out
ACROSS_ROWS = 0.5  # minus the cosine of twice the angle to the rows: from 60°


@dataclass(frozen=True)
class Reading:
    shift: np.ndarray
    headland_m: float


@dataclass(frozen=True)
class Fit:
    loose: Reading
    tight: Reading
    tight_odds: float  # the log odds of its shift against the loose one's, by GPS and the other plots
    differ_across_rows: bool
    errors: np.ndarray  # of the shift, all as likely as each other
    headland_errors: (
        np.ndarray
    )  # that go with them: where only one of two opposite sides has crop, each hides the other

    @property
    def is_tight(self) -> bool:
        """Headlands are at the rows' ends. Wider ones along both sides are not worth moving an outline further for."""
        return self.tight_odds > (0 if self.differ_across_rows else DECISIVE)

    @property
    def reading(self) -> Reading:
        return self.tight if self.is_tight else self.loose

    @property
    def shift(self) -> np.ndarray:
        return self.reading.shift


@dataclass(frozen=True)
class Side:
    axis: float  # opposite sides share it
    outward: complex
    edge: np.ndarray  # the share of the whole outline that has the crop's edge at each of DEPTHS_M
    crop: np.ndarray  # and that has crop there

    def moved_out(self, shifts: np.ndarray) -> np.ndarray:
        return (shifts * self.outward.conjugate()).real


class Margins:
    """How far inside an outline the crop begins, at points all round it."""

    def __init__(self, shape: shapely.Geometry, crop: shapely.Geometry, seen: shapely.Geometry, rows: complex) -> None:
        """`rows` is the mean square of the rows' directions, so that opposite ones agree."""
        self.rows = rows
        points, outward, lengths = _round(shape)
        rays = points[:, None] - outward[:, None] * DEPTHS_M
        in_crop = shapely.contains_xy(crop, rays.real, rays.imag)
        point, step = np.nonzero(in_crop[:, 1:] & ~in_crop[:, :-1])
        before = rays[point, step] + outward[point]  # a crop that runs out of the picture has no edge there
        is_edge = shapely.contains_xy(seen, before.real, before.imag)
        point, margins = point[is_edge], DEPTHS_M[step[is_edge]] + GRID_M / 4

        # Points that face one way move together, so each such side is one curve against depth.
        turn, share = np.angle(outward / outward[lengths.argmax()]), lengths / lengths.sum()
        side, axis = np.round(turn / np.pi * 18) % 36, np.round(turn / np.pi * 4) % 4
        self._sides = []
        for number in np.unique(side):
            own, met = side == number, side[point] == number
            edge = np.exp(-0.5 * ((DEPTHS_M[:, None] - margins[met]) / EDGE_M) ** 2) @ share[point[met]]
            self._sides.append(Side(axis[own][0], outward[own].mean(), edge, share[own] @ in_crop[own]))

    def _fits(self, shifts: np.ndarray) -> list[np.ndarray]:
        """Return, for each pair of opposite ways, the share of the outline that fits each shift and headland."""
        fits: dict[float, np.ndarray] = {}
        for side in self._sides:
            depth = HEADLANDS_M - side.moved_out(shifts)[..., None]
            fits[side.axis] = fits.get(side.axis, 0) + np.interp(depth, DEPTHS_M, side.edge, 0, 0)
        return list(fits.values())

    def log_odds(self, shifts: np.ndarray, prior: np.ndarray) -> np.ndarray:
        fits = self._fits(shifts)
        by_pairs, all_round = np.sum([each.max(-1) for each in fits], axis=0), np.sum(fits, axis=0).max(-1)
        odds = WHOLE_OUTLINE * (by_pairs + ONE_HEADLAND * all_round - CUTTING * self._cut(shifts))
        # An outline that nowhere hugs the crop was not drawn along its edges, so they say nothing of its error.
        return odds * np.interp(by_pairs.ravel()[(odds + prior).argmax()], HUGGING, (0, 1))

    def tight_odds(self, shifts: np.ndarray, headland_m: float) -> np.ndarray:
        edges = [np.interp(headland_m - side.moved_out(shifts), DEPTHS_M, side.edge, 0, 0) for side in self._sides]
        return WHOLE_OUTLINE * ((1 + ONE_HEADLAND) * np.sum(edges, axis=0) - CUTTING * self._cut(shifts))

    def _crop_at(self, depth: np.ndarray | float, shifts: np.ndarray) -> np.ndarray:
        """Return the share of the outline that has crop so far inside it."""
        return np.sum([np.interp(depth - side.moved_out(shifts), DEPTHS_M, side.crop) for side in self._sides], axis=0)

    def _cut(self, shifts: np.ndarray) -> np.ndarray:
        return self._crop_at(-JUST_OUTSIDE_M, shifts)

    def usual_headlands(self, shifts: np.ndarray) -> np.ndarray:
        """Return the headland that most of the outline has at each shift."""
        whole = np.sum(self._fits(shifts), axis=0)
        return np.where(whole.max(-1) > SHOWS_A_HEADLAND, HEADLANDS_M[whole.argmax(-1)], USUAL_HEADLAND_M)

    def pins(self, reading: Reading) -> bool:
        """Whether opposite sides both show that headland, so that no shift could stand in for it."""
        move = reading.shift @ [1, 1j]
        paired = 0.0
        for axis in {side.axis for side in self._sides}:
            sides = [side for side in self._sides if side.axis == axis]
            fits = [np.interp(reading.headland_m - side.moved_out(move), DEPTHS_M, side.edge, 0, 0) for side in sides]
            paired += sum(fits) - abs(np.dot(fits, [side.outward for side in sides]))
        return paired > SHOWS_A_HEADLAND

    def headlands(self, shift: np.ndarray) -> tuple[float, float]:
        """Return the headland that most of the outline has, and the narrowest that two opposite sides have."""
        move = np.array(shift @ [1, 1j])
        fits, usual = self._fits(move), float(self.usual_headlands(move))
        shown = [float(HEADLANDS_M[each.argmax()]) for each in fits if each.max() > SHOWS_A_HEADLAND]
        if min(shown, default=usual) <= usual - 2 * EDGE_M:
            return usual, min(shown)

        # The ends of a strip are too short to be found as sides, but where crop stands is no headland.
        cropped = self._crop_at(HEADLANDS_M, move) - self._crop_at(-JUST_OUTSIDE_M, move)
        is_ruled_out = (cropped > CROP_IN_HEADLAND) & (usual - 2 * EDGE_M >= HEADLANDS_M)
        return usual, min([usual, *shown, *HEADLANDS_M[is_ruled_out].clip(0).tolist()])


def _round(shape: shapely.Geometry) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return points along an outline, the way out at each, and the length that each stands for."""
    smooth = shapely.orient_polygons(shape.simplify(EDGE_M))
    rings = shapely.get_rings(shapely.get_parts(smooth.segmentize(smooth.length / OUTLINE_POINTS)))
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    corners = xy @ [1, 1j]
    along = np.diff(corners)
    kept = (np.diff(ring) == 0) & (along != 0)
    return (corners[:-1] + along / 2)[kept], -1j * along[kept] / abs(along[kept]), abs(along[kept])


def fit(outlines: list[Margins], gps_error_m: float | None) -> list[Fit]:
    """Return a shift for each outline. The flight's error is common to all, so each learns from the others."""
    error = np.hypot(gps_error_m or USUAL_GPS_ERROR_M, DRAWING_ERROR_M)
    cells = int(min(3 * error, FARTHEST_M) / GRID_M)
    reach = np.arange(-cells, cells + 1) * GRID_M
    shifts = reach + 1j * reach[:, None]
    prior = -0.5 * (abs(shifts) / error) ** 2
    own = [each.log_odds(shifts, prior) for each in outlines]
    blurred = [cv2.GaussianBlur(np.exp(each - each.max()), (0, 0), OWN_ERROR_M / GRID_M) for each in own]
    told = [np.log(each / each.max() + 0.02) for each in blurred]  # any one plot may be drawn badly
    common = np.sum(told, axis=0) + prior
    xy, fits = np.c_[shifts.real.ravel(), shifts.imag.ravel()], []
    for margins, own_odds, own_word in zip(outlines, own, told):
        expected = common - own_word
        odds = (own_odds + expected).ravel()
        chance = np.cumsum(np.exp(odds - odds.max()))
        drawn = np.searchsorted(chance, (np.arange(DRAWS) + 0.5) / DRAWS * chance[-1])
        loose = odds.argmax()
        usual, narrowest = margins.headlands(xy[loose])
        tight = (margins.tight_odds(shifts, narrowest) + expected).argmax() if own_odds.any() else loose
        is_across = (np.exp(-2j * np.angle(shifts.flat[tight] - shifts.flat[loose])) * margins.rows).real < -ACROSS_ROWS
        readings = Reading(xy[loose], usual), Reading(xy[tight], narrowest)
        widths = np.full(DRAWS, usual) if margins.pins(readings[0]) else margins.usual_headlands(shifts.flat[drawn])
        errors = xy[drawn] - xy[loose], widths - usual
        fits.append(Fit(*readings, expected.flat[tight] - expected.flat[loose], is_across, *errors))
    return fits


def as_drawn(margins: Margins) -> Fit:
    """An outline that was drawn on the map itself shares the map's error, and so is not moved."""
    still = np.zeros(2)
    loose, tight = (Reading(still, headland_m) for headland_m in margins.headlands(still))
    return Fit(loose, tight, 0, False, np.zeros((1, 2)), np.zeros(1))


def area_error(outline: shapely.Geometry, bare: shapely.Geometry, fitted: Fit) -> float:
    """Return the standard error of an area that ends at the outline, and so grows and shrinks as that is moved."""
    points, outward, lengths = _round(outline)
    inside = points - outward * 2 * EDGE_M
    is_bare = shapely.contains_xy(bare, inside.real, inside.imag)
    growth = (outward * lengths)[is_bare].sum()
    changes = abs(fitted.errors @ [growth.real, growth.imag] - fitted.headland_errors * lengths[is_bare].sum())
    return float(np.quantile(changes, 0.68))  # not their mean: the farthest only put the same loss at the other side
