"""Take back the transplants that were taken for weeds, as a grown crop beside them set the width and confidence."""

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.geometry.regularity import is_planted
from tobaccostream.mapping import local_rows
from tobaccostream.mapping.settings import ROWS, TRANSPLANTS
from tobaccostream.tracking.settings import CONFIRM


def overlooked(xy: np.ndarray, diameter: np.ndarray, confidence: np.ndarray, plant: np.ndarray) -> np.ndarray:
    """Return the candidates, not yet taken for a `plant`, that stand in the empty places of a younger plot's rows."""
    small = diameter < TRANSPLANTS.narrower * np.quantile(diameter[plant], TRANSPLANTS.grown_quantile)
    plot = _younger_plot(xy, plant, small)
    unsure = np.flatnonzero(small & ~plant & (confidence >= ROWS.in_row))
    if len(plot) < TRANSPLANTS.least_plants or not len(unsure):
        return np.empty(0, int)
    direction, step, _ = local_rows.at(xy[plot], diameter[plot], confidence[plot], xy[unsure])
    is_by_the_plot = Neighbours(xy[plot]).nearest(xy[unsure])[0][:, 0] < TRANSPLANTS.reach * step

    # Where the others about each unsure one stand, along its row and beside it, in steps.
    others = np.r_[np.flatnonzero(plant), unsure]
    near = others[Neighbours(xy[others]).nearest(xy[unsure], ROWS.witnesses)[1]]
    offset = local_rows.in_steps(xy[near] - xy[unsure, None], direction, step)
    place = offset.real.round()
    in_step = (place != 0) & (abs(place) <= TRANSPLANTS.places) & (abs(offset - place) < TRANSPLANTS.misplaced)
    vouched = (in_step & small[near] & (confidence[near] >= CONFIRM.confidence)).sum(1) >= ROWS.least_in_line
    crowded = ((abs(offset) < ROWS.crowding) & (plant[near] | (confidence[near] > confidence[unsure, None]))).any(1)
    return unsure[is_by_the_plot & (abs(direction) >= ROWS.orderly) & vouched & ~crowded]


def _younger_plot(xy: np.ndarray, plant: np.ndarray, small: np.ndarray) -> np.ndarray:
    """Return the small plants that stand in step with each other, apart from the grown ones."""
    own = np.flatnonzero(plant & small)
    company = Neighbours(xy[plant]).nearest(xy[own], TRANSPLANTS.company)[1]
    own = own[small[plant][company].all(1)]
    return own[is_planted(xy[own])]
