"""Two maps in, the proved parts of their match out."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.registration.maps import guess, proof, repeats, stand
from tobaccostream.registration.maps.growing import NONE, Growth
from tobaccostream.registration.maps.guess import Starts
from tobaccostream.registration.maps.proof import Trial
from tobaccostream.registration.maps.settings import GROW, GUESS, PROVE
from tobaccostream.registration.maps.stand import Stand

log = logging.getLogger(__name__)
SEED_PLACES = 150  # about a start, whose pairs it grows from
AMONG = 1.2  # row spacings from a paired plant, within which ground is no longer left over
PROMISING = 0.4  # of the evidence needed: a first window with less is not worth spreading


@dataclass(frozen=True)
class Piece:
    """Pairs of plants on ground that was matched in one piece, by their numbers in each stand."""

    earlier: np.ndarray
    later: np.ndarray
    evidence: float  # in log odds, over chance and over the best slip


def match(earlier: Stand, later: Stand, by_gps: np.ndarray | None = None) -> list[Piece]:
    """`by_gps` is where GPS puts each later place on the earlier map, or NaN. It only says where to look first."""
    matcher = _Matcher(earlier, later)
    while any(matcher.grew(starts) for starts in matcher.searches(by_gps)):
        pass
    return matcher.pieces()


class _Matcher:
    """Adds pieces until the ground that is left over gives no more."""

    def __init__(self, earlier: Stand, later: Stand) -> None:
        self.earlier, self.later = earlier, later
        self.needed = float(np.log(len(earlier) + len(later))) + PROVE.beyond_chance
        self.ours, self.theirs = np.arange(len(earlier)), np.arange(len(later))  # the places left over
        self.partner, self.piece = np.full((2, len(earlier)), NONE)
        self.evidence: list[float] = []

    def pieces(self) -> list[Piece]:
        members = [np.flatnonzero(self.piece == number) for number in range(len(self.evidence))]
        pieces = map(Piece, members, (self.partner[own] for own in members), self.evidence)
        return [each for each in pieces if len(each.earlier) >= GROW.least_known]

    def searches(self, by_gps: np.ndarray | None) -> Iterator[Starts]:
        """Yield starts on the ground that is left over, the cheapest first."""
        searches = [(guess.from_fingerprints, self.ours, self.theirs)]
        if by_gps is not None and (near := self._shared_by_gps(by_gps)):
            searches.insert(0, (guess.from_fingerprints, *near))
        if not self.evidence or (self.later.slot < 0).all():
            searches.append((guess.from_neighbours, *searches[0][1:]))
        for source, ours, theirs in searches:
            earlier, later = self.earlier[ours], self.later[theirs]
            if min(earlier.is_plant.sum(), later.is_plant.sum()) >= GROW.least_plants:
                starts = guess.weeded(earlier, later, source(earlier, later))
                yield replace(starts, centre=theirs[starts.centre])

    def _shared_by_gps(self, by_gps: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the places of each map about the middle of what they share, if the maps are larger than that."""
        ours, theirs = self.earlier[self.ours], self.theirs[np.isfinite(by_gps[self.theirs])]
        if len(ours) <= GUESS.gps_places or not len(theirs):
            return None
        distance = stand.nearest(Neighbours(ours.xy), by_gps[theirs])[0]
        shared = by_gps[theirs[distance <= distance.min() + np.median(ours.apart)]]
        middle = shared[abs(shared - shared.mean()).argmin()]
        own, other = (np.argsort(abs(each - middle))[: GUESS.gps_places] for each in (ours.where, by_gps[theirs]))
        return np.sort(self.ours[own]), np.sort(theirs[other])

    def grew(self, starts: Starts) -> bool:
        """Grow the starts in turn, each within one stretch of each map. Return whether any came to something."""
        before, failures = len(self.evidence), 0
        for start in (starts[[number]] for number in range(len(starts))):
            if failures < GROW.failures and len(self.ours) and start.centre[0] in self.theirs:
                failures += not self._added(start)
        return len(self.evidence) > before

    def _added(self, start: Starts) -> bool:
        earlier, later = self.earlier, self.later
        landed_on = self.ours[abs(earlier.where[self.ours] - start.lands[0]).argmin()]
        own = np.flatnonzero(earlier.stretch == earlier.stretch[landed_on])
        other = np.flatnonzero(later.is_plant & (later.stretch == later.stretch[start.centre[0]]))
        centre, is_wanted = later.where[start.centre[0]], np.isin(own, self.ours)
        if not (piece := _piece(earlier[own], later[other], centre, start, is_wanted, self.needed)):
            return False

        # Where two pieces meet and each is sure of another partner, neither is believed.
        ours, theirs, known = own[piece.earlier], other[piece.later], self.partner[own[piece.earlier]]
        is_new = (known == NONE) & ~np.isin(theirs, self.partner)
        if (is_new & is_wanted[piece.earlier]).sum() < GROW.least_plants:
            return False
        is_disputed = (known != NONE) & (known != theirs) & (later.stretch[known] == later.stretch[theirs])
        self.piece[ours[is_disputed]] = NONE
        self.partner[ours[is_new]], self.piece[ours[is_new]] = theirs[is_new], len(self.evidence)
        self.evidence.append(piece.evidence)
        self.ours, self.theirs = _clear_of(earlier, self.ours, ours), _clear_of(later, self.theirs, theirs)
        return True


def _clear_of(places: Stand, left: np.ndarray, paired: np.ndarray) -> np.ndarray:
    """Return those of the places `left` that are not among the paired plants."""
    left = np.setdiff1d(left, paired, assume_unique=True)
    distance = stand.nearest(Neighbours(places.xy[paired]), places.where[left])[0]
    return left[distance > AMONG * places.apart[left]]


def _piece(
    earlier: Stand, plants: Stand, centre: complex, start: Starts, is_wanted: np.ndarray, needed: float
) -> Piece | None:
    # The start's own pairs.
    offsets, standing = plants.where - centre, np.flatnonzero(earlier.is_plant)
    near = np.argsort(abs(offsets))[:SEED_PLACES]
    gate = GROW.gate * abs(earlier.step[abs(earlier.where - start.lands[0]).argmin()])
    landed = stand.as_xy(start.carried(offsets[near])[0])
    theirs, ours = neighbours.assign(landed, Neighbours(earlier.xy[standing]), gate)
    if len(ours) < GROW.least_known:
        return None

    # One window, which must promise; then all that it leads to, which must prove it.
    about = np.sort(np.argsort(abs(earlier.where - start.lands[0]))[: max(PROVE.discs)])
    repeating = [share > PROVE.repeat_share for share in repeats.shares(earlier[about])]
    growth, index = Growth(earlier, plants, (standing[ours], near[theirs]), is_wanted), Neighbours(plants.xy)
    evidence, like = proof.about_the_start(Trial.of(growth, plants, index)[0], needed, repeating)
    if evidence >= PROMISING * needed:
        growth.spread()
        trial, own = Trial.of(growth, plants, index)
        evidence, like = proof.about_the_start(trial, needed, repeating)
    log.info("a start has evidence of %.1f, and needs %.1f: %s", evidence, needed, like)
    if evidence < needed or not like:
        return None

    proved = own[proof.region(trial, like)]
    proved = proved[growth.partner[proved] != NONE]
    proved = proved[np.unique(growth.partner[proved], return_index=True)[1]]
    log.info("%d of its %d pairs are proved", len(proved), (growth.partner != NONE).sum())
    return Piece(proved, growth.partner[proved], evidence) if len(proved) >= GROW.least_plants else None
