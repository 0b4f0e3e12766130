"""Decide the plants that the detector was unsure of, by where they stand.

Tobacco is set out in rows. A faint sighting in an empty place of a row is most likely a stunted plant, and a fair
one between the rows is most likely a weed.
"""

import numpy as np

from tobaccostream.geometry import lattice, neighbours
from tobaccostream.tracking.identities import CONFIRMING

IN_ROW = 0.27  # the mean confidence that is enough in a row's empty place
OFF_ROW = 0.68  # and that is needed away from the rows
LEAST_PLANTS = 40  # fewer say too little about rows
RUNT = 0.65  # of the neighbours' width
FAINT = 0.62  # a crop is more confident than this on the whole
ORDERLY = 0.65  # how well the neighbours must agree on a direction for there to be rows


def accepted(xy: np.ndarray, diameter: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Return which of one stretch's tracks are plants."""
    plant = confidence >= CONFIRMING
    unsure = np.flatnonzero((confidence >= IN_ROW) & (confidence < OFF_ROW))
    if plant.any() and np.median(confidence[plant]) < FAINT and _scattered(xy[plant]):
        return confidence >= OFF_ROW  # trees or weeds, not a crop
    if plant.sum() < LEAST_PLANTS or not len(unsure):
        return plant
    anchors = np.flatnonzero(plant)
    sure = anchors[confidence[anchors] >= np.quantile(confidence[anchors], 0.25)]
    voter = neighbours.Neighbours(xy[sure]).nearest(xy[unsure], 12)[1]
    direction = lattice.row_directions(xy[sure], 16)[voter[:, 0]]
    step = np.median(neighbours.spacing(xy[anchors])[np.searchsorted(anchors, sure)][voter], axis=1)

    near = anchors[neighbours.Neighbours(xy[anchors]).nearest(xy[unsure], 20)[1]]
    offset = ((xy[near] - xy[unsure, None]) @ [1, 1j]) * np.exp(-1j * np.angle(direction[:, None])) / step[:, None]
    other = near != unsure[:, None]
    along, aside = abs(offset.real), abs(offset.imag)
    crowded = (other & (abs(offset) < 0.6) & (confidence[near] > confidence[unsure, None])).any(1)
    lined = other & (along < 3.4) & (aside < 0.16 + 0.05 * along)
    in_line, between = lined.sum(1), (lined & (offset.real > 0)).any(1) & (lined & (offset.real < 0)).any(1)
    # Past a row's end there is no empty place to vouch for something much smaller than the crop.
    runt = ~between & (diameter[unsure] < RUNT * np.median(diameter[sure][voter], axis=1))
    near_line = (other & (along < 4.4) & (aside < 0.3 + 0.07 * along)).sum(1)

    orderly = abs(direction) >= ORDERLY
    plant[unsure[orderly & (in_line >= 2)]] = True
    plant[unsure[orderly & (crowded | runt | (near_line < 2))]] = False
    return plant


def _scattered(xy: np.ndarray) -> bool:
    """Whether the points are too few, or too unevenly spaced, to have been planted."""
    if len(xy) < 6:
        return True
    low, middle, high = np.quantile(neighbours.spacing(xy), [0.25, 0.5, 0.75])
    return bool(high - low > 0.55 * middle)
