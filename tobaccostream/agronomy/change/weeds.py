"""Tell which of a count's faint, small finds are weeds.

One day's count keeps such a find if it stands in a row's empty place, as it is most likely a stunted plant. The other
day shows whether it is: a stunted plant is on the very spot, and has grown somewhat as its neighbours have.
"""

import numpy as np

from tobaccostream.agronomy.change.carrying import Carried
from tobaccostream.agronomy.change.day import Day
from tobaccostream.agronomy.change.settings import WEED
from tobaccostream.registration.maps.growing import NONE


def among(earlier: Day, later: Day, partner: np.ndarray, forward: Carried) -> tuple[np.ndarray, np.ndarray]:
    """Return which finds of each day nothing on the other day bears out."""
    was_faint, is_faint = faint(earlier), faint(later)
    ours = np.flatnonzero((partner != NONE) & earlier.stand.is_plant & later.stand.is_plant[partner])
    theirs = partner[ours]
    growth = later.places.diameter[theirs] / (earlier.places.diameter * forward.zoom)[ours]
    misfit = np.linalg.norm(forward.xy[ours] - later.places.xy[theirs], axis=1) / abs(later.stand.step[theirs])
    if len(ours):
        is_same = (abs(np.log(growth / np.median(growth))) < WEED.odd_growth) & (misfit < WEED.odd_place)
        was_faint[ours[is_same]] = is_faint[theirs[is_same]] = False

    # Replacements may be small and faint too. Then they are in too many of the gaps to be weeds.
    in_gaps = partner[(partner != NONE) & ~earlier.stand.is_plant]
    if is_faint[in_gaps].sum() > WEED.in_gaps * len(in_gaps):
        is_faint[np.delete(np.arange(len(is_faint)), theirs)] = False
    return was_faint, is_faint


def faint(day: Day) -> np.ndarray:
    """A plant that a reviewer added has full confidence, so it is never among these."""
    confidence, width = (
        values / np.median(values[day.stand.is_plant]) for values in (day.places.confidence, day.places.diameter)
    )
    is_small = np.minimum(np.exp(day.stand.size), width) < WEED.width
    return day.stand.is_plant & (day.places.sightings > 0) & (confidence < WEED.confidence) & is_small
