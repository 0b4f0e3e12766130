"""The tuning of the map. Lengths are in flying heights unless they say otherwise."""

from dataclasses import dataclass

from numpy import radians


@dataclass(frozen=True)
class Revisiting:
    recent: int = 4  # looks that are simply the way here, not a revisit
    tries: int = 5  # earlier looks tried for each new one; this and the next two keep the cost per look flat
    searches: int = 6  # looks of other stretches tried, while there are any
    candidates: int = 80  # nearby looks considered
    grid: tuple[int, int] = (16, 9)  # spots that stand for a look's ground, beside its new plants
    least_spots: int = 3  # that make a revisit worth trying
    slack: float = 0.02  # of a picture: the rough map may be this wrong about an overlap
    older_worth: float = 0.12  # of a spot that recent looks show too; tying it to an older one mends past failures
    older_depth: float = 0.03  # of a picture: how far inside the older look it must then lie
    well_known: int = 10  # sightings; a look with only such plants adds nothing, and is never tried again
    strain: float = 0.04  # a link that misses by this much has closed a loop, and the rough map is solved again


@dataclass(frozen=True)
class Fitting:
    """Standard errors of what the cameras are fitted to. Each is robust: a gross breach costs little more."""

    tie: float = 0.002  # radians, or about 3 px at 1080p: a box's centre, wind and the rolling shutter
    ray: float = 0.004  # of one sighting's ray, which also bears its camera's errors
    centre: float = 0.055  # or this share of a plant's width, where plants are large in the picture
    relief: float = 0.05  # of the plants' tops about one look's plane
    # The fit takes relief as large as a link's baseline, within these bounds. A firmer wish for flat ground would curl
    # the map to grant it, and a looser one would let a hover's noise pass for relief.
    loose_relief: tuple[float, float] = (0.02, 0.2)
    slope: float = 0.3  # of that plane, as a tangent; it decides only where nothing else does
    roll: float = radians(0.7)  # a gimbal holds the horizon level
    tilt_change: float = radians(0.6)  # and keeps its tilt from one look to the next
    recorded_tilt: float = radians(0.5)
    foreign_tilt: float = radians(50)  # a recorded tilt this far from the ground's is not this picture's
    level: tuple[float, float] = (0.015, 0.03)  # pilots fly level: the climb on the spot, and for each unit flown
    recorded_climb_m: float = 0.4  # unless the recorded height changed by this much
    barrel: tuple[float, float] = (0.02, 0.05)  # the lens's usual distortion, and its spread
    readout_s: tuple[float, float] = (0, 0.02)  # of the shutter; it shows only where ground is flown both ways
    breach: float = 2.5  # errors from which the loss flattens
    settled: float = 0.01  # the fit stops when a round gains less than this share of the loss
    rounds: int = 14


@dataclass(frozen=True)
class Vetting:
    """When a link contradicts the others."""

    refused_share: float = 0.35  # of its pairs would make two plants of one picture the same
    least_refused: int = 6  # touching plants, whose boxes split and join, account for fewer
    rough_miss: float = 0.3  # on the rough map, which a changing tilt alone can bend by half of this
    fine_miss: float = 8  # standard errors, for the median of its ties once the cameras are fitted: half a plant
    stray_gates: float = 1.1  # by which a ray may miss its plant; a wrong pair is two gates off or more
    followed_trust: float = 4  # a link to the look before is wrong far less often than one found by searching


@dataclass(frozen=True)
class Lining:
    """How the rows settle a plant that the detector was unsure of. Lengths are in steps along the row."""

    in_row: float = 0.27  # the mean confidence that is enough in a row's empty place
    stunted_loss: float = 2  # a stunted plant loses more to a slanted view: a sure one's loss again, to this power
    off_row: float = 0.68  # and that is needed away from the rows
    in_scrub: float = 0.72  # or where there is no crop: the best of a wood's many faint finds comes near 0.7
    faint_crop: float = 0.62  # a crop is more confident than this on the whole,
    uneven: float = 0.55  # or else the quartiles of its spacing are closer than this
    least_plants: int = 40  # fewer say too little about rows
    unsure_share: float = 0.25  # of the plants, that have no vote on where the rows run
    voters: int = 20
    single_step: float = 1.3  # a longer way to the nearest plant crosses a gap or leaves the row
    orderly: float = 0.65  # how well the voters must agree for there to be rows
    witnesses: int = 20  # nearest plants looked at
    line: tuple[float, float, float] = (3.4, 0.16, 0.05)  # length, half breadth, and widening: in line with it
    loose_line: tuple[float, float, float] = (4.4, 0.3, 0.07)  # and not clearly out of line
    least_in_line: int = 2
    vouching: float = 0.76  # of the crop's median confidence, that one of them must have
    alike_width: float = 0.8  # of the crop's median,
    alike_confidence: float = 0.8  # with which a neighbour in the next place is enough
    crop_in_rows: float = 0.3  # of the unsure stand among rows; fewer, and the crop may not be planted in any
    crowding: float = 0.65  # a surer plant this near already fills the place
    closed: float = 1.4  # plants this wide meet across an empty place
    runt: float = 0.65  # of the neighbours' width
    sure_runt: float = 0.55  # the confidence with which one that is well in line needs no empty place to vouch for it


@dataclass(frozen=True)
class Transplanting:
    """How a plot of transplants beside a grown crop is told. Lengths are in its own steps along the row."""

    narrower: float = 0.55  # of the grown plants' width: a plot of such plants is of another age
    grown_quantile: float = 0.9  # of all widths, so that the grown plot may be the smaller one
    company: int = 3  # nearest plants, with itself, that are all so narrow, as a runt's are not
    least_plants: int = 10  # such plants in step are a plot
    reach: float = 3  # from one of them: to the next row, so that an edge row which was lost whole is found
    places: int = 2  # on either side, in which others may vouch for one; further off, the steps' errors add up
    misplaced: float = 0.2  # by which one of those may miss its place


@dataclass(frozen=True)
class Doubting:
    neighbours: int = 6  # of each plant, that some look must have seen together with it
    reach: float = 6  # plant widths, within which they are neighbours
    drift: float = 0.01  # the most that the map drifts with each link of a chain; a third of this is usual
    glitch_looks: int = 2  # a stretch this short, inside another, is broken video
    flattest_deg: float = 72  # from the ground's normal; beyond, one plant hides the next
    flat_looks: float = 0.25  # of the looks may have such plants, as when the camera tilts down at the start
    blind_rate: float = 0.35  # a look that finds fewer of the known plants in view does not show its ground
    blind_confidence: float = 0.7  # nor does one this much less sure of them than the better looks, as in a blur
    lost_share: float = 0.01  # of the count, that may stand on ground flown with no picture
    resting_s: float = 1  # with no new look for this long, the camera was not moving onto new ground
    endless_s: float = 3  # what an outage that never ended is taken to have lasted, at least


REVISIT, FIT, VET, ROWS, DOUBT = Revisiting(), Fitting(), Vetting(), Lining(), Doubting()
TRANSPLANTS = Transplanting()
