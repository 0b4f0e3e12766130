"""The tuning of registration. Lengths are in plant widths unless they say otherwise."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guessing:
    anchor_confidence: float = 0.4  # weaker boxes come and go, so they are matched but never steer
    crop_confidence: float = 0.8  # of a look's upper quartile: only such plants vouch for a match, or against it
    least_crop_confidence: float = 0.55  # and never fainter ones, which is all that trees and lawn give
    least_known: int = 6  # plants already identified in both looks that make a start; fewer may lie on one line
    known_fit: float = 0.8  # the share of them that one plane must carry to within a width
    ample_ties: int = 100  # of a followed camera; with fewer, matching again within the overlap finds useful others
    overlap_slack: float = 0.08  # of a picture: keypoints this far outside the expected overlap are still tried
    rises: tuple[float, float] = (-0.03, 0.5)  # the tops' height, as a share of the camera's height above them
    rise_witnesses: int = 60  # plants nearest the matched texture; more would reach ground of another height
    rise_fit: float = 0.2  # two sightings agree within this, in place and in the logarithm of their size
    rise_habit: float = 0.3  # a row fits one step along nearly as well, so the last rise found gets this bonus
    least_rise_witnesses: int = 6  # a rise that fewer show is used, but not remembered


@dataclass(frozen=True)
class Refining:
    widest_gate: float = 0.8  # how far from its predicted place a plant may be found
    gate_of_step: float = 0.55  # and no further than this share of the step to the next plant
    anchor_gate: float = 0.7  # of the gate, for matches that steer the warp
    sure: float = 2.5  # the warp grows only where the gate is this many of its standard errors
    centre_noise: float = 0.07  # of a box's centre
    guided_until: int = 40  # matched plants; until then the start's keypoints steer too
    grown: float = 0.85  # the share matched at which growing stops
    rivals: int = 8  # detections weighed as each plant's partner: two steps along its row, and the next rows
    neighbours: int = 6  # plants that vouch for a match by moving with it
    tolerance: float = 2.5  # times the median deviation observed, within these bounds:
    size_noise: tuple[float, float] = (0.06, 0.14)  # of the logarithm of one plant's width in two looks
    shape_noise: tuple[float, float] = (0.09, 0.3)  # of that of its width over its height, which a turn changes
    quorum: float = 0.7  # of the neighbours must have a partner that moves alike
    shift_noise: tuple[float, float] = (0.07, 0.2)  # between the moves of two neighbours
    relief_slope: float = 0.04  # and its growth with their distance, as the ground between them may slope
    inertia: float = 1.3  # a rival must be this much better than the warp's own choice; at 1, regular rows slip
    good_share: float = 0.8  # the quantile of a registration's merits that stands for a good match in it
    fair_merit: float = 0.67  # of that, for the warp's own choice
    rival_merit: float = 0.45  # true matches have about 0.6, and the best of the false ones about 0.35
    rounds: int = 3  # of matching over steps and fitting the warp to what was matched


@dataclass(frozen=True)
class Verifying:
    found_again: float = 0.75  # the share of plants that match when two looks truly agree
    by_chance: float = 0.4  # and when rows merely line up
    keypoint_worth: float = 0.25  # log odds for each agreeing keypoint beyond those that chance gives
    chance_keypoints: int = 10
    most_texture_worth: float = 12  # so that some twenty plants which disagree outweigh any texture
    followed_worth: float = 3  # log odds for a camera followed frame by frame, or for plants already identified
    least_odds: float = 0.9  # log odds for a link to stand: the fewest keypoints, with no plant against them
    least_for_sizes: int = 25  # matched plants, from which their sizes can prove or refute a match
    size_proof: float = 0.45  # the correlation of sizes that proves it
    size_proof_errors: float = 4.5  # and at least this many standard errors
    size_refutation: float = 0.2  # below this, plants that differ in size are on different ground
    telling_sizes: float = 0.1  # the spread of log widths from which plants differ more than their boxes' noise
    least_proved: int = 15  # matches of high merit that make a link, whatever the rest of the picture says
    cells: int = 32  # of the verified region, along the picture's long side
    local_plants: int = 8  # nearest to a cell, of which
    local_agreement: float = 0.45  # this share must have matched
    few_plants: int = 2  # or fewer near a cell leave it to the warp
    match_reach: float = 1.5  # a cell this near a match is verified by it alone
    local_reach: float = 5  # plants further from a cell than this say nothing of it
    ties: int = 24  # matches kept for fitting the cameras


GUESS, REFINE, VERIFY = Guessing(), Refining(), Verifying()
