"""Decide the plants that the detector was unsure of, by where they stand.

Tobacco is set out in rows. A faint sighting in an empty place of a row is most likely a stunted plant, and a fair
one between the rows is most likely a weed.
"""

import numpy as np

from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import local_rows, transplants
from tobaccostream.mapping.settings import ROWS
from tobaccostream.tracking.settings import CONFIRM

FEW = 6  # points, too few to show how evenly they are spaced


def accepted(xy: np.ndarray, diameter: np.ndarray, confidence: np.ndarray, view: np.ndarray | float = 1) -> np.ndarray:
    """Return which of one stretch's candidates are plants.

    `view` is the share of its best confidence that a sure plant gets from views as slanted as each candidate's.
    """
    confidence = confidence / view
    plant = confidence >= CONFIRM.confidence
    if (
        plant.any()
        and np.median(confidence[plant]) < ROWS.faint_crop
        and _scattered(xy[plant], diameter[plant], confidence[plant])
    ):
        return confidence >= ROWS.in_scrub  # trees or weeds, not a crop
    unsure = np.flatnonzero((confidence >= ROWS.in_row * view**ROWS.stunted_loss) & (confidence < ROWS.off_row))
    if plant.sum() < ROWS.least_plants or not len(unsure):
        return plant
    rows = local_rows.at(xy[plant], diameter[plant], confidence[plant], xy[unsure])
    plant = _judged(xy, diameter, confidence, plant, unsure, rows)
    # Again, among those that are left: a weed no longer vouches for the next, and two faint ones cannot share a place.
    if plant.sum() > ROWS.witnesses:
        plant &= _judged(xy, diameter, confidence, plant, unsure, rows)
        plant[transplants.overlooked(xy, diameter, confidence, plant)] = True
    return plant


def _judged(
    xy: np.ndarray,
    diameter: np.ndarray,
    confidence: np.ndarray,
    believed: np.ndarray,
    unsure: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> np.ndarray:
    """Return which are plants, once the `unsure` have been judged by where the `believed` stand."""
    plant, anchors, (direction, step, width) = believed.copy(), np.flatnonzero(believed), rows

    # Where the plants about each unsure one stand, along its row and beside it, in steps.
    near = anchors[Neighbours(xy[anchors]).nearest(xy[unsure], ROWS.witnesses)[1]]
    offset = local_rows.in_steps(xy[near] - xy[unsure, None], direction, step)
    other = near != unsure[:, None]

    def within(corridor: tuple[float, float, float]) -> np.ndarray:
        length, breadth, widening = corridor
        return other & (abs(offset.real) < length) & (abs(offset.imag) < breadth + widening * abs(offset.real))

    lined, loosely = within(ROWS.line), within(ROWS.loose_line)
    grown = loosely & (diameter[near] >= ROWS.runt * width[:, None])  # one weed does not vouch for the next
    between = (grown & (offset.real > 0)).any(1) & (grown & (offset.real < 0)).any(1)
    crowded = (other & (abs(offset) < ROWS.crowding) & (confidence[near] > confidence[unsure, None])).any(1)
    # Past a row's end there is no empty place to vouch for something much smaller than the crop.
    runt = ~between & (diameter[unsure] < ROWS.runt * width)
    runt &= (lined.sum(1) <= ROWS.least_in_line) | (confidence[unsure] < ROWS.sure_runt)
    # Weeds along a bank stand in a line too, but no sure plant stands with them.
    vouching = loosely & (confidence[near] >= ROWS.vouching * np.median(confidence[anchors]))
    astray = (loosely.sum(1) < ROWS.least_in_line) | ~vouching.any(1)
    # Where gaps or the picture's edge leave a row two plants long, one that is like the crop needs only the other.
    is_like_crop = diameter[unsure] >= ROWS.alike_width * width
    is_like_crop &= confidence[unsure] >= ROWS.alike_confidence * np.median(confidence[anchors])
    astray &= ~(is_like_crop & (loosely & (abs(offset) < ROWS.single_step)).any(1))

    orderly = abs(direction) >= ROWS.orderly
    # In a closed row the neighbours' leaves fill an empty place, and look faintly like a plant.
    is_open = width < ROWS.closed * step
    plant[unsure[orderly & is_open & (lined.sum(1) >= ROWS.least_in_line)]] = True
    plant[unsure[orderly & (crowded | runt | astray)]] = False
    if orderly.mean() > ROWS.crop_in_rows:  # then a patch with no order is scrub
        plant[unsure[astray]] = False
    return plant


def _scattered(xy: np.ndarray, diameter: np.ndarray, confidence: np.ndarray) -> bool:
    """Whether the points are too few to have been planted, or are neither evenly spaced nor in rows."""
    # A score of weeds may be evenly spaced by chance, but then none of them is as sure as a crop.
    if len(xy) < FEW or (len(xy) <= ROWS.voters and confidence.max() < ROWS.faint_crop):
        return True
    low, middle, high = np.quantile(neighbours.spacing(xy), [0.25, 0.5, 0.75])
    in_rows = len(xy) > ROWS.voters and np.median(abs(local_rows.at(xy, diameter, confidence, xy)[0])) >= ROWS.orderly
    return bool(high - low > ROWS.uneven * middle and not in_rows)
