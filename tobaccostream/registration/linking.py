"""Two looks in, a link out."""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.geometry.warp import Warp
from tobaccostream.records import Link
from tobaccostream.registration import guess, refine, verify
from tobaccostream.registration.guess import Hints, Start
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.registration.relief import Claims
from tobaccostream.registration.settings import VERIFY

LEAST_PLANT_TIES = 12  # with fewer matched plants, the start's keypoints tie the cameras
GUIDES = 3  # nearest matches whose median move a plant shares; one of them may be wrong


@dataclass(frozen=True)
class Attempt:
    """The outcome of a registration: a link, or why there is none."""

    first: int
    second: int
    link: Link | None
    objection: str = ""
    start: Start | None = None  # the last that was tried

    def __str__(self) -> str:
        if not self.link:
            return f"looks {self.first} and {self.second} are not linked: {self.objection}"
        return f"link {self.first}-{self.second}: from {self.link.method}, {len(self.link.pairs)} plants matched"


def register(first: Landmarks, second: Landmarks, hints: Hints) -> Attempt:
    attempt = Attempt(first.number, second.number, None, "nothing in them matches")
    for start in guess.starts(first, second, hints):
        warp, claims = refine.refined(first, second, start)
        if objection := verify.objection(first, second, start, warp, claims):
            attempt = Attempt(first.number, second.number, None, f"from {start.method}, {objection}", start)
        else:
            return Attempt(first.number, second.number, _link(first, second, start, warp, claims), start=start)
    return attempt


def _link(first: Landmarks, second: Landmarks, start: Start, warp: Warp, claims: Claims) -> Link:
    ours, theirs = boxes.centres(first.found), boxes.centres(second.found)
    verified = verify.region(first, second, warp, claims)
    firm = claims[claims.matched & verify.covers(verified, ours[claims.detection], first.size)]

    # The faint and the cut move as the firm matches nearest to them did.
    rest, free = np.delete(np.arange(len(ours)), firm.detection), np.delete(np.arange(len(theirs)), firm.partner)
    rest = rest[verify.covers(verified, ours[rest], first.size)]
    landed = warp(ours[rest])[0] + _local_shift(ours[firm.detection], firm.shift, ours[rest])
    gate = second.gate(boxes.diameters(first.found[rest]) * geometry.magnification(warp.plane, ours[rest]))
    rows, partners = neighbours.assign(landed, Neighbours(theirs[free]), gate)
    pairs = np.c_[np.r_[firm.detection, rest[rows]], np.r_[firm.partner, free[partners]]].astype(np.int32)

    ties = np.stack([ours[firm.detection], theirs[firm.partner]], 1)
    if len(ties) < LEAST_PLANT_TIES:
        ties = np.vstack([ties, np.stack([start.source, start.target], 1)])
    ties = ties[neighbours.spread(ties[:, 0], VERIFY.ties)].astype(np.float32)
    residuals = (theirs[pairs[:, 1]] - geometry.project(warp.plane, ours[pairs[:, 0]])).astype(np.float32)
    return Link(first.number, second.number, str(start.method), warp.plane, pairs, residuals, ties, verified)


def carry(link: Link, first_boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return where points of a link's first picture are in its second, given the first look's detections."""
    matched = boxes.centres(first_boxes[link.pairs[:, 0]])
    return geometry.project(link.plane, points) + _local_shift(matched, link.residuals, points)


def _local_shift(places: np.ndarray, shifts: np.ndarray, points: np.ndarray) -> np.ndarray:
    if len(places) < GUIDES:
        return np.zeros_like(points)
    return np.sort(shifts[Neighbours(places).nearest(points, GUIDES)[1]], axis=1)[:, GUIDES // 2]
