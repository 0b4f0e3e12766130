"""The tuning of matching two days' maps. Lengths are in steps of the row, and evidence is in log odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guessing:
    reach: int = 10  # places each way in a fingerprint: enough are left of 21 when half have died
    line_reach: int = 3  # places each way that show where a plant would stand if it were set exactly
    least_offset: float = 0.05  # a field whose plants stray less than this says little by how they stray
    least_size_spread: float = 0.12  # and likewise of the logarithm of their widths
    small: float = 2.2  # standard deviations under its neighbours' width: such a plant may have been set in a gap
    small_bounds: tuple[float, float] = (0.1, 0.4)  # of that, in the logarithm of the width
    queries: int = 600  # fingerprints looked up, spread over the later map
    answers: int = 4  # kept for each
    most_comparisons: float = 4e7  # of fingerprints, which take a third of a second
    gps_places: int = 2500  # about the middle of the ground that GPS says is shared, which are searched first
    most_neighbour_pairs: int = 60_000  # starts tried where the later plants are too few to show rows
    # Each round lays so many later places on the earlier map, and keeps so many starts.
    rounds: tuple[tuple[int, int], ...] = ((8, 6000), (16, 2400), (50, 400), (200, 60), (700, 12))
    misfit: float = 0.07  # between one plant's two places, under a start that is true
    flat_places: int = 50  # a patch of so many is small enough for a map's bend not to show in it


@dataclass(frozen=True)
class Growing:
    window: float = 46  # its side: about 1,000 places. A smaller one follows sharper bends, and costs more
    stride: float = 0.7  # of a window, to the next, which starts from the plants that the two share
    step_px: float = 30  # windows are registered as looks with this step
    least_known: int = 6  # pairs that start a window
    visits: int = 2  # to one window: a track may bar it from one side and not from another
    sure: float = 0.22  # the standard error within which a place counts as reached
    gate: float = 0.4  # how far from its predicted place a plant may be found
    failures: int = 5  # starts that come to nothing, before a search is given up
    least_plants: int = 20  # fewer can prove no match


@dataclass(frozen=True)
class Proving:
    neighbours: int = 8  # places whose common shift and rate of loss are taken out of each one's evidence
    near_crop: float = 3  # a place further than this from every later plant says nothing
    along: tuple[int, ...] = (1, -1, 2, -2)  # the slips, in places, that every part is tested against
    across: tuple[int, ...] = (1, -1)  # and in rows
    far_along: tuple[int, ...] = (3, 4, 5, 6, 8)  # and the further ones that the whole is tested against
    far_across: tuple[int, ...] = (2, 3, 4)
    longest_repeat: int = 24  # places in one turn of a planter's wheel
    repeat_share: float = 0.1  # a trait of which this much repeats is the planter's,
    repeat_errors: float = 3.5  # beyond so many standard errors
    discs: tuple[int, ...] = (120, 400, 1200, 4000)  # places about the start, any of which may prove it
    widest_chance: float = 0.18  # the misfit, along each axis, of anything that is found within the gate
    telling_misfit: float = 0.75  # of the misfit of a slip: true pairs that fit no better say nothing by their fit
    correlation: tuple[float, float] = (0.2, 0.85)  # of sizes: less says nothing, and more is not counted on
    left_empty: tuple[float, float] = (0.15, 0.9)  # likewise the share of gaps that are still to be recognised
    odd: float = 0.15  # the share of true pairs that look like any two plants
    beyond_chance: float = 9  # evidence, beyond that which the number of possible alignments takes away
    decisive: float = 7  # for a part of the field, for or against
    cells: tuple[float, ...] = (3, 6, 12, 24, 48)  # parts are three of these across, and the smallest decisive one wins


GUESS, GROW, PROVE = Guessing(), Growing(), Proving()
