"""Match plants on ground with steps, where no smooth warp can.

A terrace, or a taller crop, moves against its surroundings by a step of the row or more, so the nearest detection
may be the wrong plant. Each plant therefore weighs several rivals. A rival is as good as the neighbours that would
then also meet plants of their own size, at their own distances. That evidence spreads between neighbours that move
alike, and so stops at a step.
"""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.geometry.warp import Warp
from tobaccostream.records import Table
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.settings import REFINE

SPREADS = 2  # each gathers the evidence of about twice as many plants
ODD_SIZE = 0.15  # what a match is still worth when its sizes differ, as they do when boxes join or split
RIM = 0.15  # plant widths; nearer the edge a true partner may be cut, which would leave the field to false ones
FLOAT = np.float32  # halves the time of the largest arrays in tracking


@dataclass(frozen=True)
class Claims(Table):
    """The first look's anchors that the second should show, and what each was matched to."""

    detection: np.ndarray
    partner: np.ndarray  # a detection of the second look; meaningless unless matched
    matched: np.ndarray
    proved: np.ndarray  # matched so well that the sizes and steps about it leave no doubt
    crop: np.ndarray  # confident enough that failing to match says something
    shift: np.ndarray  # of the partner, from where the warp expected it


def match(first: Landmarks, second: Landmarks, warp: Warp) -> Claims:
    landed, error = warp(first.points)
    widths = first.diameters * geometry.magnification(warp.plane, first.points)
    gate = second.gate(widths)
    own = np.flatnonzero(
        boxes.are_whole(boxes.from_centres(landed, widths[:, None]), second.shot.window_px, RIM) & (error < 2 * gate)
    )
    landed, widths, gate = landed[own], widths[own], REFINE.anchor_gate * gate[own]
    if not len(own) or not len(second.whole):
        none = np.zeros(len(own), bool)
        return Claims(first.anchors[own], own * 0, none, none, first.crop[own], landed * 0)

    # Arrays run [rival, plant], with the small axes first, where NumPy reduces them fastest.
    offered = second.found[second.whole]
    distance, rival = Neighbours(boxes.centres(offered)).nearest(landed, min(REFINE.rivals, len(offered)))
    distance, rival = distance.T, rival.T
    shift = boxes.centres(offered)[rival] - landed
    growth = np.log(
        boxes.sides(offered)[rival] / boxes.sides(geometry.project_boxes(warp.plane, first.found[first.anchors[own]]))
    )
    crop = np.flatnonzero(first.crop[own]) if first.crop[own].any() else np.arange(len(own))
    apart, beside = (
        each.T[1:] for each in Neighbours(landed[crop]).nearest(landed, min(REFINE.neighbours + 1, len(crop)))
    )
    beside, many = crop[beside], len(crop) > REFINE.neighbours

    # Wind and blur loosen both tests, by as much as the nearest rivals show.
    jitter = np.linalg.norm(shift[0][beside[:1]] - shift[0], axis=2) / widths
    shift_noise = np.clip(REFINE.tolerance * np.median(jitter) / 2 if jitter.size else 0, *REFINE.shift_noise)
    alike = _alike(growth)
    merit = _support(alike, shift, beside, np.hypot(shift_noise * widths, REFINE.relief_slope * apart), gate)

    # The warp's own choice stands on fair merit. Any other must be good in itself, and clearly better.
    foreseen = distance < gate
    fair = REFINE.fair_merit * np.quantile(merit.max(0), REFINE.good_share) if many else 0
    good = REFINE.rival_merit if many else np.inf
    proved = merit > good
    merit = np.where(foreseen, merit * REFINE.inertia * (merit > fair), merit * proved)
    chosen = merit.argmax(0), np.arange(len(own))
    shift, partner, merit = shift[chosen], rival[chosen], merit[chosen]
    best_first = np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)]
    matched = np.zeros(len(own), bool)
    matched[best_first[np.unique(partner[best_first], return_index=True)[1]]] = True
    return Claims(first.anchors[own], second.whole[partner], matched, matched & proved[chosen], first.crop[own], shift)


def _alike(growth: np.ndarray) -> np.ndarray:
    """Return how like each rival is to its plant, from 0 to 1, given the logarithms of their sides' ratios."""
    misfit = np.zeros(growth.shape[:2])
    for change, bounds in ((growth.mean(2), REFINE.size_noise), (growth[..., 0] - growth[..., 1], REFINE.shape_noise)):
        change = change - np.median(change[0])  # the detector draws all boxes a little larger in some looks
        misfit += (change / np.clip(REFINE.tolerance * np.median(abs(change[0])), *bounds)) ** 2
    return (ODD_SIZE + (1 - ODD_SIZE) * np.exp(-0.5 * misfit)).astype(FLOAT, order="C")


def _support(
    alike: np.ndarray, shift: np.ndarray, beside: np.ndarray, noise: np.ndarray, gate: np.ndarray
) -> np.ndarray:
    """Return how well each plant's surroundings agree with each of its rivals, from 0 to 1."""

    def of_neighbours(values: np.ndarray) -> np.ndarray:
        return values.take(beside, axis=1)[:, None]  # indexing would lay it out in an order that is slow to reduce

    x, y = (np.ascontiguousarray(shift[..., axis], FLOAT) for axis in (0, 1))
    # [the neighbour's rival, the plant's rival, neighbour, plant]
    differs = (of_neighbours(x) - x[:, None]) ** 2 + (of_neighbours(y) - y[:, None]) ** 2
    closeness = np.exp(np.maximum(differs * np.ascontiguousarray(-0.5 / noise**2, FLOAT), -20))
    moves_alike = differs < (gate**2).astype(FLOAT)
    # A neighbour with no such rival may just have been missed, so a few of those are not held against it.
    voices = np.maximum(1 + moves_alike.any(0).sum(1), REFINE.quorum * (1 + len(beside))).astype(FLOAT)
    support = (alike + (of_neighbours(alike) * closeness).max(0).sum(1)) / voices
    for _ in range(SPREADS):
        support = (support + (of_neighbours(support) * moves_alike).max(0).sum(1)) / voices
    return support
