"""Find the plants that may have been counted twice.

Two neighbours are known to be two plants when some look is tied to both. Where none is, either the looks overlap
and no link verified that ground, or they meet along a seam that no link crosses, and may overlap unseen.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.poses import Poses
from tobaccostream.mapping.settings import DOUBT
from tobaccostream.mapping.witnesses import Witnesses
from tobaccostream.records import Places

LONGEST_CHAIN = 40  # links; no longer one is trusted, and the search for one stays quick


def possible(plants: Places, views: Witnesses, clear: np.ndarray, poses: Poses) -> np.ndarray:
    """Return which plants have such a neighbour. `views.plant` are their rows; `clear` is well inside the picture."""
    stretch, looks = poses.stretch[plants.look], len(poses.stretch)
    beside = np.tile(np.arange(len(plants))[:, None], DOUBT.neighbours)
    for number in np.unique(stretch):
        own = np.flatnonzero(stretch == number)
        distance, near = (
            each[:, 1:] for each in Neighbours(plants.xy[own]).nearest(plants.xy[own], DOUBT.neighbours + 1)
        )
        beside[own] = np.where(distance < DOUBT.reach * np.median(plants.diameter[own]), own[near], own[:, None])

    def meet(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """Return, for each plant and neighbour, whether one look is among those views of each."""
        held = views.plant[theirs] * looks + views.look[theirs]
        both = np.isin(beside[views.plant[ours]] * looks + views.look[ours, None], held)
        return np.stack([np.bincount(views.plant[ours], each, len(plants)) > 0 for each in both.T], 1)

    # Each of a double lies in the other's looks, unaccounted for.
    strangers, untied = ~meet(views.tied, views.tied), ~views.tied & clear
    doubtful = (strangers & meet(untied, views.tied) & meet(views.tied, untied)).any(1)

    # Strangers along a seam could be one plant only if the chain of links between their looks can drift that far.
    within, height = _reach(poses), poses.stations.height[:, 0]
    for one, column in zip(*np.nonzero(strangers & ~doubtful[:, None])):
        other = beside[one, column]
        ours, theirs = plants.look[[one, other]].tolist()
        needed = np.linalg.norm(plants.xy[one] - plants.xy[other]) / (DOUBT.drift * height[ours])
        doubtful[one] |= theirs not in within(ours, min(int(needed), LONGEST_CHAIN))
    return doubtful


def _reach(poses: Poses) -> Callable[[int, int], set[int]]:
    """Return a function that gives the looks within some number of links of a look."""
    linked: list[set[int]] = [set() for _ in poses.stretch]
    for link in poses.links:
        linked[link.first].add(link.second)
        linked[link.second].add(link.first)

    @lru_cache(maxsize=64)
    def within(look: int, links: int) -> set[int]:
        reached, frontier = {look}, {look}
        for _ in range(links):
            frontier = {each for near in frontier for each in linked[near]} - reached
            reached |= frontier
        return reached

    return within
