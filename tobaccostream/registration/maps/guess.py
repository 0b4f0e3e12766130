"""Ways to start matching two maps, whatever their scale and heading.

Each start says that one later place is one earlier place. Rounds of ever larger patches weed the starts out.
"""

from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Table
from tobaccostream.registration.maps import stand
from tobaccostream.registration.maps.settings import GROW, GUESS
from tobaccostream.registration.maps.stand import Stand

WILDEST = 2.5  # standard deviations, at which a trait is cut off
STIFFNESS = 3  # square steps: holds a patch's scale and shape to its start's, until its plants say otherwise
NEIGHBOUR_QUERIES = 16
FEW = 500  # starts, which can all be held against each other
SAME_TURN = 0.1
SHARED = 0.75  # row spacings from an earlier place, within which ground is in both maps
FIT_SPREAD = 0.3  # the standard deviation of one plant's fit, which runs from 0 to 1


@dataclass(frozen=True)
class Starts(Table):
    """The later map at `centre + offset` is the earlier at `lands + turn * offset + skew * conj(offset)`."""

    centre: np.ndarray  # a later place
    lands: np.ndarray
    turn: np.ndarray
    skew: np.ndarray

    def carried(self, offsets: np.ndarray) -> np.ndarray:
        return self.lands[:, None] + self.turn[:, None] * offsets + self.skew[:, None] * offsets.conj()


def from_fingerprints(earlier: Stand, later: Stand) -> Starts:
    """Look up stretches of the later rows in the earlier ones, read either way. An empty place spoils no stretch."""
    ours, theirs = np.flatnonzero(earlier.slot >= 0), np.flatnonzero(later.slot >= 0)
    if min(len(ours), len(theirs)) < GROW.least_plants:
        return _starts(earlier, ours[:0], theirs[:0], np.empty(0, complex))
    most = int(np.clip(GUESS.most_comparisons / (2 * len(ours)), 1, min(GUESS.queries, len(theirs))))
    asked = np.linspace(0, len(theirs) - 1, most).astype(int)
    known, forward = _fingerprints(earlier[ours], np.arange(len(ours))), _fingerprints(later[theirs], asked)
    backward = forward[:, ::-1] * np.array([-1, -1, 1, 1], np.float32)  # offsets turn round with the row
    queries = np.vstack([forward, backward]).reshape(2 * most, -1)

    # The best of each part is nearly the best few of all, and far quicker to find.
    parts = np.array_split(np.arange(len(ours)), GUESS.answers // 2)
    found = np.concatenate([part[(queries @ known[part].reshape(len(part), -1).T).argmax(1)] for part in parts])
    centre, way = np.resize(theirs[asked], len(found)), np.resize(np.repeat([1, -1], most), len(found))
    return _starts(earlier, ours[found], centre, way * earlier.step[ours[found]] / later.step[centre])


def from_neighbours(earlier: Stand, later: Stand) -> Starts:
    """Try two later plants that stand side by side on every two earlier ones. This needs no rows."""
    ours, theirs = np.flatnonzero(earlier.is_plant), np.flatnonzero(later.is_plant)
    own_links, other_links = _links(earlier.where[ours], 2), _links(later.where[theirs], 1)[:, 0]
    close = np.flatnonzero(abs(other_links) <= np.quantile(abs(other_links), 0.25))
    most = int(np.clip(GUESS.most_neighbour_pairs / own_links.size, 0, NEIGHBOUR_QUERIES))
    asked = close[neighbours.spread(later.xy[theirs[close]], most)]
    query, plant, link = np.indices((len(asked), *own_links.shape)).reshape(3, -1)
    return _starts(earlier, ours[plant], theirs[asked[query]], own_links[plant, link] / other_links[asked[query]])


def _links(where: np.ndarray, count: int) -> np.ndarray:
    links = where[stand.around(where, count)] - where[:, None]
    return np.where(links == 0, 1e-9, links)


def _starts(earlier: Stand, ours: np.ndarray, centre: np.ndarray, turn: np.ndarray) -> Starts:
    return Starts(centre, earlier.where[ours], turn, turn * 0)


def _fingerprints(rows: Stand, wanted: np.ndarray) -> np.ndarray:
    """Return, as [place, neighbour along its row, trait]: offsets along and across the row, size and vacancy."""
    slot, plants = rows.slot - rows.slot.min() + GUESS.reach, rows.is_plant
    offsets = _offsets(rows[plants], slot[plants])
    traits = np.zeros((slot.max() + GUESS.reach + 1, 4), np.float32)
    for column, values in enumerate((offsets.real, offsets.imag)):
        traits[slot[plants], column] = _standardised(values, GUESS.least_offset)
    traits[slot, 2], traits[slot, 3] = _sizes(rows), _vacancies(rows)
    prints = traits[slot[wanted, None] + np.arange(-GUESS.reach, GUESS.reach + 1)]
    return prints / np.sqrt((prints**2).sum((1, 2), keepdims=True) + 1)


def _offsets(plants: Stand, slot: np.ndarray) -> np.ndarray:
    """Return how far each plant is from the line through those beside it in its row, in steps along and across."""
    reach = np.r_[-GUESS.line_reach : 0, 1 : GUESS.line_reach + 1]
    standing = np.full(slot.max(initial=0) + GUESS.line_reach + 1, np.nan, complex)
    standing[slot] = plants.where
    by_each = (plants.where[:, None] - standing[slot[:, None] + reach]) / plants.step[:, None] + reach
    return np.nansum(by_each, axis=1) / np.isfinite(by_each).sum(1).clip(1)


def _standardised(values: np.ndarray, least_spread: float) -> np.ndarray:
    return (values / max(stand.spread(values[values != 0]), least_spread)).clip(-WILDEST, WILDEST)


def _sizes(places: Stand) -> np.ndarray:
    return _standardised(np.where(places.is_vacant, 0, places.size), GUESS.least_size_spread)


def _vacancies(places: Stand) -> np.ndarray:
    share = np.clip(places.is_vacant.mean(), 0.03, 0.97)
    return (places.is_vacant - places.is_vacant.mean()) / np.sqrt(share * (1 - share))


def weeded(earlier: Stand, later: Stand, starts: Starts) -> Starts:
    """Return the few starts under which the most ground agrees, the best first."""
    ours, theirs = Neighbours(earlier.xy), Neighbours(later.xy)
    sizes, vacancies = (_sizes(earlier), _sizes(later)), (_vacancies(earlier), _vacancies(later))
    for places, kept in GUESS.rounds:
        if not len(starts) or (len(starts) <= kept and places < GUESS.flat_places):
            continue
        # Lay each start's patch on the earlier map, and fit it to the plants that it meets.
        centres, own = np.unique(starts.centre, return_inverse=True)
        patch = theirs.nearest(later.xy[centres], min(places, len(later)))[1][own]
        offsets = later.where[patch] - later.where[starts.centre, None]
        distance, met = stand.nearest(ours, starts.carried(offsets))
        step = abs(earlier.step[met])
        both_stand = later.is_plant[patch] & earlier.is_plant[met]
        is_pair = both_stand & (distance < GROW.gate * step)
        starts = _refitted(starts, offsets, earlier.where[met], is_pair, step[:, 0])

        # Score it in standard errors, over the ground that both maps have: by how sizes and gaps agree, and by how
        # plants fit. The fit of a large patch would only tell how the maps bend, so the last small one's is kept.
        misfit = abs(starts.carried(offsets) - earlier.where[met]) / step
        is_shared, is_met = distance < SHARED * earlier.apart[met], misfit < GROW.gate
        if places <= GUESS.flat_places:
            is_judged = is_shared & later.is_plant[patch] & (earlier.is_plant[met] | ~is_met)
            fits = np.exp(-0.5 * (misfit / GUESS.misfit) ** 2) * is_judged
            by_chance = fits.sum() / max(is_judged.sum(), 1)
            by_fit = (fits - by_chance * is_judged).sum(1) / np.sqrt(is_judged.sum(1) + 1) / FIT_SPREAD
        alike = sum(each[0][met] * each[1][patch] for each in (sizes, vacancies))
        score = by_fit + (alike * is_met).sum(1) / np.sqrt(is_shared.sum(1) + 1)

        best = np.argsort(-score, kind="stable")
        best = best[_are_distinct(starts[best], later, np.median(step))] if len(best) <= FEW else best
        starts, by_fit = starts[best[:kept]], by_fit[best[:kept]]
    return starts


def _are_distinct(starts: Starts, later: Stand, step: float) -> np.ndarray:
    """Return which starts say something that none before them does."""
    centres = later.where[starts.centre]
    lands_alike = abs(starts.carried(centres - centres[:, None]) - starts.lands) < GROW.gate * step
    turns_alike = abs(starts.turn / starts.turn[:, None] - 1) < SAME_TURN
    return ~np.triu(lands_alike & turns_alike, 1).any(0)


def _refitted(starts: Starts, offsets: np.ndarray, met: np.ndarray, is_pair: np.ndarray, step: np.ndarray) -> Starts:
    in_steps = abs(starts.turn) / step
    scaled = offsets * in_steps[:, None]
    basis = np.stack([np.ones_like(scaled), scaled, scaled.conj()], 1)
    weighed = basis.conj() * is_pair[:, None]
    normal = weighed @ basis.transpose(0, 2, 1) + np.diag([1e-3, STIFFNESS, 10 * STIFFNESS])
    shift, turn, skew = np.linalg.solve(normal, weighed @ (met - starts.carried(offsets))[..., None])[..., 0].T
    return replace(
        starts, lands=starts.lands + shift, turn=starts.turn + turn * in_steps, skew=starts.skew + skew * in_steps
    )
