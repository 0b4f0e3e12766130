"""The tuning of comparing two days. Lengths are in steps of the row unless they say otherwise."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pairing:
    guides: int = 6  # proved pairs whose shift a place shares
    drift: float = 0.025  # how far a map may bend away for each step beyond the nearest proved pair
    same_place: float = 0.5  # between a place's two positions
    displaced: float = 0.8  # two plants this near, with no other partner, are one that leans or was boxed badly
    replacement_width: float = 0.85  # of its neighbours': a displaced plant under this is first taken for a gap's
    covered: float = 0.45  # of a plant's width: a place this near its middle is under it
    most_error: float = 0.25  # of a place's position, for a plant found there to be taken for its own
    beside: float = 0.7  # row spacings between two unpaired plants that may be one, under a match gone astray
    few_unproved: int = 10  # pairs in one patch, which the proved ground about them vouches for


@dataclass(frozen=True)
class Viewing:
    inside: float = 0.6  # plant widths inside a picture: nearer its edge, a plant may be there and not be counted
    least_inside: float = 0.65  # and steps, as on a slope a seedling's width is less than the error of its place
    near_edge: float = 4  # within this of the edge of all the pictures, the neighbours' boxes say where it is
    near_plants: float = 3  # if there are any this near
    usual_looks: int = 3  # of each plant, in a flight whose ground with only one is its fringe
    witnesses: int = 3  # nearest plants, that say whether a place is on that fringe
    parallax: float = 1.3  # by which a plant of that fringe may be misplaced
    smallest: float = 0.75  # a look shows nothing where plants would be this much smaller than nearly all counted
    blurred: float = 0.5  # nor does one with under this share of the sharpness of the flight's better looks
    faded: float = 0.25  # or of its contrast. Bare soil has about half
    sure: float = 0.85  # of the crop's usual confidence: a sighting that casts doubt on a place, though not counted,
    on_the_spot: float = 0.35  # if it is this near
    green: float = 0.7  # of the way from the soil's colour to the plants': one place that may hold a plant
    green_patch: float = 0.45  # and the middle one of several neighbours
    trace: float = 0.2  # and the most for a weed: a plant of half the crop's width gives twice this


@dataclass(frozen=True)
class Weeding:
    confidence: float = 0.8  # of the crop's usual: a find under this may be a weed, if it is also
    width: float = 0.62  # under this share of the crop's width
    odd_growth: float = 0.45  # in the logarithm: three times what plants differ by, with their boxes' errors
    odd_place: float = 0.25  # between one plant's two positions
    in_gaps: float = 0.15  # the share of the earlier gaps that weeds may take


@dataclass(frozen=True)
class Judging:
    stunted_growth: float = 0.75  # of its neighbours' growth, in a plant that is also
    stunted_width: float = 0.8  # under this share of their width
    runt_width: float = 0.6  # or under this share, however it grew
    in_rows: float = 0.8  # of a count's plants must stand in rows, for one between them to be taken for a weed
    unmatched_allowed: float = 0.1  # share of the ground that both days may show
    undecided_allowed: float = 0.04  # share of the earlier plants that may be alive or dead, and
    few_undecided: int = 5  # a number that any field has
    young_width: float = 0.8  # of the survivors' width: most plants of a patch that was set afresh are under this
    deaths_in_doubt: float = 0.1  # of the deaths, that such a patch may hide
    many_stunted: float = 0.04  # of the survivors: far more than a sound field has, so they may be replacements
    plot_compared: float = 0.8  # share of a plot's places that its figures need
    shrunk: float = 0.85  # the usual growth under which the order of the days needs their dates to prove it
    audit_share: float = 0.25  # of the deaths or the new plants, that a count's errors may explain, by its audit
    new_ground: float = 0.25  # of the new plants: with more outside the earlier planting, they may be another field's


PAIR, VIEW, WEED, JUDGE = Pairing(), Viewing(), Weeding(), Judging()
