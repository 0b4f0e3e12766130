"""Give each earlier place its later one, and say where that cannot be done."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.agronomy.change import weeds
from tobaccostream.agronomy.change.carrying import Carried
from tobaccostream.agronomy.change.day import Day
from tobaccostream.agronomy.change.settings import PAIR
from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Table
from tobaccostream.registration.maps import stand
from tobaccostream.registration.maps.growing import NONE
from tobaccostream.registration.maps.matching import Piece

PATCH_REACH = 1.5  # row spacings between the unproved pairs of one patch


@dataclass(frozen=True)
class Paired(Table):
    """Of one day's places."""

    partner: np.ndarray  # among the other day's, or NONE
    is_unmatched: np.ndarray  # the match could be a plant or a row off there
    is_weed: np.ndarray  # a faint find that the other day does not bear out


def pair(earlier: Day, later: Day, pieces: list[Piece], forward: Carried, backward: Carried) -> tuple[Paired, Paired]:
    partner, is_free = np.full(len(earlier.places), NONE), np.ones(len(later.places), bool)
    was_plant, is_plant = earlier.stand.is_plant, later.stand.is_plant
    step = abs(earlier.stand.step) * forward.zoom

    def assign(ours: np.ndarray, theirs: np.ndarray, gate: np.ndarray) -> np.ndarray:
        """Pair those that are still free, and return which earlier places got a partner."""
        was_free = partner == NONE
        for stretch in np.unique(forward.stretch[forward.is_known]):
            own = np.flatnonzero(ours & was_free & (forward.stretch == stretch))
            other = np.flatnonzero(theirs & is_free & (later.stand.stretch == stretch))
            found, met = neighbours.assign(forward.xy[own], Neighbours(later.places.xy[other]), gate[own])
            partner[own[found]], is_free[other[met]] = other[met], False
        return was_free & (partner != NONE)

    # Plants with plants, then with gaps, then gaps with gaps.
    for piece in pieces:
        partner[piece.earlier], is_free[piece.later] = piece.later, False
    is_proved, close, loose = partner != NONE, PAIR.same_place * step, PAIR.displaced * step
    is_unproved = assign(was_plant, is_plant, close)
    assign(~was_plant, is_plant, close)
    may_be_new = is_plant & ~(later.is_stray & weeds.faint(later))  # a crew may set it beside the row
    is_smaller = later.stand.size < np.log(PAIR.replacement_width)
    assign(~was_plant, may_be_new & is_smaller, loose)
    is_unproved |= assign(was_plant, is_plant & ~later.is_stray, loose + 2 * forward.error)
    assign(~was_plant, may_be_new, loose)
    for gate in (close, loose):
        assign(was_plant, ~is_plant, gate)
        assign(~was_plant, ~is_plant, gate)

    # Plants that lie side by side and unpaired show a match that has gone astray, as do many pairs with no proof.
    is_left = was_plant & forward.is_known & ~np.append(is_plant, False)[partner]
    to_spare = Neighbours(later.places.xy[is_free & is_plant]).nearest(forward.xy[is_left])[0][:, 0]
    is_suspect = is_unproved.copy()
    is_suspect[is_left] = to_spare < PAIR.beside * (earlier.stand.apart * forward.zoom)[is_left]
    is_astray = _in_large_patches(earlier, is_suspect)
    witnesses = np.flatnonzero(is_proved | is_astray)
    index = Neighbours(earlier.places.xy[witnesses])

    def unmatched(xy: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        is_unmatched = ~is_known
        is_unmatched[is_known] = is_astray[witnesses[index.nearest(xy[is_known])[1][:, 0]]]
        return is_unmatched

    ours, theirs = unmatched(earlier.places.xy, forward.is_known), unmatched(backward.xy, backward.is_known)
    ours |= is_unproved & (forward.error > PAIR.most_error * step)
    theirs[partner[partner != NONE]] = ours[partner != NONE]

    # A weed is nobody's partner.
    was_weed, is_weed = weeds.among(earlier, later, partner, forward)
    partner[ours | was_weed | is_weed[partner]] = NONE
    reverse = np.full(len(later.places), NONE)
    reverse[partner[partner != NONE]] = np.flatnonzero(partner != NONE)
    return Paired(partner, ours, was_weed), Paired(reverse, theirs, is_weed)


def _in_large_patches(day: Day, chosen: np.ndarray) -> np.ndarray:
    own, is_in_one = day.stand[chosen], np.zeros(len(chosen), bool)
    if len(own) > PAIR.few_unproved:
        near = stand.around(own.where)
        first, column = np.nonzero(abs(own.where[near] - own.where[:, None]) < PATCH_REACH * own.apart[:, None])
        patch = neighbours.components(len(own), first, near[first, column])
        is_in_one[chosen] = np.bincount(patch)[patch] > PAIR.few_unproved
    return is_in_one
