"""How confident a flight is of each plant, when every look that is tied to it has a vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tobaccostream.mapping.witnesses import Witnesses
from tobaccostream.records import Look
from tobaccostream.tracking import weights
from tobaccostream.tracking.settings import CONFIRM

SLANTS_DEG = np.arange(25, 75, 5)  # from the ground's normal: the bands in which the detector's confidence is compared
SURE = 0.7  # a plant that any look is this sure of shows what the other views of it are worth
LEAST_COMPARED = 30  # views in a band
LEAST_YIELD = 0.6  # no view is excused for more than this; flatter ones would turn weeds into plants


@dataclass(frozen=True)
class Votes:
    confidence: np.ndarray  # for each plant: the mean over its views, with a miss as zero
    view: np.ndarray  # the share of its best confidence that a sure plant gets from views as slanted as these
    sightings: np.ndarray  # the looks that detected it
    clear: np.ndarray  # for each view: whether the plant was well inside the picture


def tally(looks: Sequence[Look], views: Witnesses, plants: int) -> Votes:
    def per_plant(values: np.ndarray) -> np.ndarray:
        return np.bincount(views.plant, values, plants)

    window, scale = np.array([look.shot.window_px for look in looks]), np.array([look.scale for look in looks])
    of_sighting = weights.of_sightings(views.box, window[views.look], scale[views.look])
    of_miss = weights.of_misses(views.box, window[views.look], scale[views.look])
    hit, clear = views.confidence > 0, of_miss > 0
    support = per_plant(of_sighting * views.confidence)

    # How alert a look was shows in the plants that the other looks are sure of.
    weight = np.where(hit, of_sighting, of_miss * (views.tied | views.outvotes))
    established = weights.mean_confidence(support, per_plant(weight)) >= CONFIRM.confidence
    known = established[views.plant] & (per_plant(hit)[views.plant] - hit > 0) & views.tied & clear
    alertness = weights.alertness(*(np.bincount(views.look, each, len(looks)) for each in (known & hit, known)))
    weight = np.where(hit, weight, weight * alertness[views.look])

    compared = known & (per_plant(views.confidence >= SURE) > 0)[views.plant]
    return Votes(
        weights.mean_confidence(support, per_plant(weight)),
        per_plant(weight * _yield(views, compared)) / per_plant(weight),
        per_plant(hit).astype(int),
        clear,
    )


def _yield(views: Witnesses, compared: np.ndarray) -> np.ndarray:
    """Return the share of their best confidence that sure plants get at each view's slant, in this flight."""
    band = np.searchsorted(SLANTS_DEG, views.slant_deg[compared])
    count = np.bincount(band)
    measured = np.flatnonzero(count >= LEAST_COMPARED)
    if not len(measured):
        return np.ones(len(views))
    slant, mean = (
        np.bincount(band, each[compared])[measured] / count[measured] for each in (views.slant_deg, views.confidence)
    )
    falling = np.maximum.accumulate(mean[::-1])[::-1]  # a steeper view is never excused more than a flatter one
    return np.interp(views.slant_deg, slant, np.maximum(falling / falling[0], LEAST_YIELD))
