"""The tuning of what counts as a plant. The running count and the map both go by it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Confirming:
    confidence: float = 0.42  # the mean over the looks that had the plant in view, with a miss as zero
    head_start: float = 0.06  # a miss's worth that every plant starts with, so that one glimpse needs more confidence
    coasting: float = 0.12  # a track with less is dead, and no longer carried from look to look
    cut_weight: float = 0.3  # of a sighting at the picture's edge, beside a whole one
    miss_clearance: float = 0.25  # plant widths inside the edge, for a miss to count: its place is only predicted
    legible_px: tuple[float, ...] = (5, 11, 46, 80)  # the detector is believed in full between the middle two widths
    illegible_weight: float = 0.2  # and this much at the outer two
    least_witnesses: int = 5  # known plants, from which a look's own rate of finding them is measured
    alertness_power: float = 3  # a miss counts as that rate to this power: little in a look that misses many


CONFIRM = Confirming()
