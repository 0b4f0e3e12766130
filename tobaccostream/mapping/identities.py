"""Who is who. Detections that links pair are one plant, and two detections of one look never are."""

import logging
from collections.abc import Sequence

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import sightings
from tobaccostream.mapping.settings import VET
from tobaccostream.mapping.sightings import Sightings
from tobaccostream.records import Evidence, Link

log = logging.getLogger(__name__)
MISFIT_WEIGHT = 5  # makes the size misfit of a link that is one plant off, about 0.15, count like its conflicts
TWIN_CANDIDATES, TWIN_ROUNDS = 4, 4  # each round can join as many pieces again
SPLIT_SHARE = 0.34  # of its looks may draw two boxes on one plant


def consistent(evidence: Evidence) -> tuple[list[Link], np.ndarray]:
    """Return the links, without those that would make many pairs of plants into one, and each detection's plant."""
    plant, refused = _paired(evidence, evidence.links)
    kept = []
    for link, count in zip(evidence.links, refused):
        if count >= VET.least_refused and count > VET.refused_share * len(link.pairs):
            log.info("link %d-%d is dropped: other links contradict %d of its pairs", link.first, link.second, count)
        else:
            kept.append(link)
    return kept, plant


def by_links(evidence: Evidence, links: Sequence[Link]) -> np.ndarray:
    """Number the plants again, by fewer links."""
    return _paired(evidence, links)[0]


def _paired(evidence: Evidence, links: Sequence[Link]) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's plant, and how many pairs of each link had to be refused."""
    starts = evidence.starts
    look = evidence.look_of
    pairs = np.vstack([np.empty((0, 2), int), *(link.pairs + starts[[link.first, link.second]] for link in links)])
    owner = np.repeat(np.arange(len(links)), [len(link.pairs) for link in links])
    plant = neighbours.components(len(look), *pairs.T)

    # Where a chain of pairs returns to its look as another plant, join again, the most credible links first.
    keys, times = np.unique(plant * len(starts) + look, return_counts=True)
    tangled = np.flatnonzero(np.isin(plant[pairs[:, 0]], keys[times > 1] // len(starts)))
    suspicion = np.bincount(owner[tangled], minlength=len(links)) / np.maximum(
        np.bincount(owner, minlength=len(links)), 1
    )
    for number in np.unique(owner[tangled]):
        suspicion[number] += MISFIT_WEIGHT * _size_misfit(evidence, links[number])
    tangled = tangled[np.argsort(suspicion[owner[tangled]], kind="stable")]
    refused = tangled[~_joinable(pairs[tangled], np.arange(len(look)), look)]
    plant = neighbours.components(len(look), *np.delete(pairs, refused, 0).T)
    return plant, np.bincount(owner[refused], minlength=len(links))


def _size_misfit(evidence: Evidence, link: Link) -> float:
    ours, theirs = (evidence.looks[look].found.boxes[own] for look, own in zip((link.first, link.second), link.pairs.T))
    growth = np.log(boxes.diameters(theirs) / boxes.diameters(geometry.project_boxes(link.plane, ours)))
    return float(np.median(abs(growth - np.median(growth))))


def _joinable(pairs: np.ndarray, thing: np.ndarray, look: np.ndarray, shared: float = 0) -> np.ndarray:
    """Join pairs of things in order, and return which could be, with no look holding a group twice.

    `thing` and `look` list which is seen where. A `shared` share of the smaller group's looks may hold both.
    """
    looks: dict[int, set[int]] = {each: set() for each in pairs.ravel().tolist()}
    involved = np.isin(thing, pairs)
    for each, where in zip(thing[involved].tolist(), look[involved].tolist()):
        looks[each].add(where)
    parent: dict[int, int] = {}

    def root(each: int) -> int:
        while each in parent:
            each = parent[each]
        return each

    joined = np.ones(len(pairs), bool)
    for number, pair in enumerate(pairs.tolist()):
        small, large = sorted(map(root, pair), key=lambda each: len(looks[each]))
        if small != large and len(looks[small] & looks[large]) <= shared * len(looks[small]):
            parent[small] = large
            looks[large] |= looks.pop(small)
        elif small != large:
            joined[number] = False
    return joined


def settled(seen: Sightings, plant: np.ndarray, look_stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Correct the links' identities by where the rays meet. Return them, and each plant's stretch and x, y, z."""

    def located(plant: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stretch = np.zeros(plant.max(initial=-1) + 1, int)
        stretch[plant] = look_stretch[seen.look]
        return stretch, sightings.triangulated(seen, plant, stretch)

    stretch, points = located(plant)
    for correct in (_with_strays_parted, *[_with_twins_joined] * TWIN_ROUNDS):
        corrected = correct(seen, plant, points, stretch)
        if corrected.max(initial=-1) + 1 != len(points):
            plant, (stretch, points) = corrected, located(corrected)
        elif correct is _with_twins_joined:
            break
    return plant, stretch, points


def _with_strays_parted(seen: Sightings, plant: np.ndarray, points: np.ndarray, _: np.ndarray) -> np.ndarray:
    """Number the plants again, taking apart each whose rays do not meet: one of its pairs is wrong."""
    astray = np.isin(plant, plant[seen.whole & (sightings.stray(seen, points[plant]) > VET.stray_gates)])
    return np.unique(np.where(astray, len(points) + np.arange(len(plant)), plant), return_inverse=True)[1]


def _with_twins_joined(seen: Sightings, plant: np.ndarray, points: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """Number the plants again, giving one number to those on one spot that hardly any look saw as two.

    They arise where a look in between missed the plant, or where two looks share too thin a sliver to be linked.
    """
    xy, gate = points[:, :2], sightings.average(seen, plant, seen.gate)
    pairs, apart = [np.empty((0, 2), int)], [np.empty(0)]
    for number in np.unique(stretch):
        own = np.flatnonzero(stretch == number)
        distance, near = Neighbours(xy[own]).nearest(xy[own], TWIN_CANDIDATES + 1)
        other = own[near]
        rows, columns = np.nonzero((distance < np.maximum(gate[own, None], gate[other])) & (own[:, None] != other))
        pairs.append(np.c_[own[rows], other[rows, columns]])
        apart.append(distance[rows, columns])
    nearest_first = np.vstack(pairs)[np.argsort(np.concatenate(apart), kind="stable")]
    twins = nearest_first[_joinable(nearest_first, plant, seen.look, SPLIT_SHARE)]
    return neighbours.components(len(xy), *twins.T)[plant]


def named(seen: Sightings, plant: np.ndarray, counted: np.ndarray, last_id: int) -> np.ndarray:
    """Return each plant's ID: the earliest that it was shown under and no other plant has a better claim to."""
    claims, times = np.unique(
        np.c_[seen.shown_as, plant][(seen.shown_as > 0) & counted[plant]], axis=0, return_counts=True
    )
    claims = claims[np.lexsort((-times, claims[:, 0]))]
    claims = claims[np.unique(claims[:, 0], return_index=True)[1]]
    ids = np.zeros(len(counted), int)
    owners, earliest = np.unique(claims[:, 1], return_index=True)
    ids[owners] = claims[earliest, 0]
    unnamed = counted & (ids == 0)
    ids[unnamed] = last_id + 1 + np.arange(unnamed.sum())
    return ids
