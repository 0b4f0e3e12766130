"""Find the plants that may have been counted twice.

Two neighbours are known to be two plants when some look is tied to both. Where none is, either the looks overlap
and no link verified that ground, or they meet along a seam that no link crosses, and may overlap unseen.
"""

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.poses import Poses
from tobaccostream.mapping.settings import DOUBT
from tobaccostream.mapping.witnesses import Witnesses
from tobaccostream.records import Places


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

    tied = np.sort(views.plant[views.tied] * looks + views.look[views.tied])

    def meets(rows: np.ndarray) -> np.ndarray:
        """Return, for each plant and neighbour, whether one of these views of the plant is tied to the neighbour."""
        wanted = beside[views.plant[rows]] * looks + views.look[rows, None]
        holds = tied[np.searchsorted(tied, wanted).clip(max=len(tied) - 1)] == wanted
        return np.stack([np.bincount(views.plant[rows], each, len(plants)) > 0 for each in holds.T], 1)

    strangers, overlapped = ~meets(views.tied), meets(~views.tied & clear)
    doubtful = (strangers & overlapped).any(1)

    # At the outline's inner corners, neighbours are often in different looks, but those are linked or nearly so.
    linked: list[set[int]] = [{look} for look in range(looks)]
    for link in poses.links:
        linked[link.first].add(link.second)
        linked[link.second].add(link.first)
    for one, column in zip(*np.nonzero(strangers & ~doubtful[:, None])):
        doubtful[one] |= linked[plants.look[one]].isdisjoint(linked[plants.look[beside[one, column]]])
    return doubtful
