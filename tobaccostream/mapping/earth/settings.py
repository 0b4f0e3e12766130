"""What is assumed of the sensors, and how much error a figure may have. Errors are standard deviations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Errors:
    gps_bias_m: float = 0.4  # along each axis, shared by a whole recording
    gps_wander_m: float = 0.9  # the part that changes smoothly in flight
    gps_wander_s: float = 13  # how slowly: this makes it 9 cm a second
    gps_jitter_m: float = 0.05
    acceleration: float = 1  # metres a second squared, beyond what the neighbouring cues show
    cue_s: float = 0.7  # looks this close in time are read off the same cues, and share their rounding
    speed: float = 5  # metres a second, at which the drone may have flown on after the last cue
    lag_s: float = 0.1  # between a cue and its frame
    found_lag_s: float = 0.3  # the same, where the video had to be matched to its telemetry
    plumb: float = 0.015  # radians, of the point under a camera: it changes from look to look
    plumb_s: float = 2  # and how quickly
    tilt: float = 0.015  # radians, of the same, shared by a whole recording
    bending: float = 0.01  # of a map, as a share of the distance over which it bends
    bending_m: float = 40  # that distance. The map is bent to the GPS track over no less
    map_scale: float = 0.008  # between the scale of the cameras' track and that of the plants
    compass: float = 0.05  # radians
    lens: float = 0.012  # share of the focal length
    height_m: float = 0.15  # of a height over the crop, when take-off was level with the field
    take_off_away_m: float = 50  # on a slope, how far uphill or downhill take-off is likely to be
    level_slope: float = 0.05  # radians: a slope under this is as likely to be an error of the map
    row_spacing: float = 0.015  # share, of a row spacing that the user gives
    likeness: float = 0.02  # share, between the row spacings of two stretches of one field


@dataclass(frozen=True)
class Trust:
    """The chance that each source of scale is right, within its error, before it is compared with the others."""

    track: float = 0.995
    row_spacing: float = 0.99
    likeness: float = 0.8
    height: float = 0.85  # the rest is a take-off above or below the field, a zoom, or a height in feet
    given_over_recorded: float = 3  # the odds on the user's height, where the drone recorded another
    blunder: float = 0.4  # how far off a source is when it is wrong, in the logarithm of the scale
    odd_rows: float = 0.003  # how likely a row spacing outside `Limits.rows_m` is, beside one inside


@dataclass(frozen=True)
class Limits:
    rows_m: tuple[float, float] = (0.6, 1.6)  # between rows of tobacco
    rows_slack: float = 0.05  # of the measure, at either end
    scale: float = 0.035  # a length this far off puts density 7% off
    scale_risk: float = 0.15  # the chance of that, from which metres are marked
    useless_scale: float = 0.2  # metres as likely as not to be this far off are left out
    confirming: float = 0.06  # a source with more error than this cannot vouch for a height
    useless_track: float = 0.25  # a track with more error gives neither scale nor heading
    position_m: float = 1.45  # along each axis: the chance of being 3 m off is then one in eight
    useless_position_m: float = 6  # positions with more error are left out
    doubtful_share: float = 0.05  # of the plants: stretches that hold fewer do not spoil the survey's figures


@dataclass(frozen=True)
class Search:
    """For a video in its telemetry. Costs are in the units of chi-square: each 2 is a factor of e in the odds."""

    speeds: tuple[float, ...] = (1, 2, 0.5, 1.25, 1.5, 3, 4, 5, 8, 10, 0.25, 0.8)  # those that editors offer
    speed_slack: float = 0.02  # by which the lengths may miss one of them
    plain_speed: float = 1.8  # two flights of one shape seldom differ in length by this factor
    step_s: float = 0.2  # between the starts that are tried. The fit takes up what is left
    most_starts: int = 3000
    looks: int = 30  # to judge a story by
    fewest_readings: int = 18  # a handful fit anything, so their misfit is not scaled up further
    luck: float = 0.2  # the worth of a fit that is better than the sensors: mostly, the GPS had a calm minute
    finalists: int = 8  # stories that get the full fit
    handicap: float = 2  # on the misfit of another speed, in choosing them
    cut: float = 5  # for each end at which the video and the telemetry part, and again for a video that starts first
    other_speed: float = 7
    other_height: float = 3  # for a scale that the recorded height does not bear out
    odd_scale: float = 14  # for one that no tobacco field has
    rival: float = 4  # a story that costs less than this more than the best may be the true one
    rival_m: float = 2  # and matters if it puts the cameras this far from the best one's
    flown_on_m: float = 1.2  # after the last look: any more would have given another look
    overrun_s: float = 0.3  # by which a whole video's ends may differ from its telemetry's
    covered: float = 0.7  # the least share of the looks that a story must find telemetry for
    shape_m: float = 2  # a track that strays less from a straight line at one speed has no turn
    leg: float = 1  # in heights: corners closer than this belong to one turn
    coincidences: float = 2  # that prove an edited video to belong to its telemetry
    moving: float = 0.1  # in heights: cameras that spread less are a hover
    strained: float = 1.5  # misses this many times too large call for a search
    foreign: float = 0.25  # share of the track's spread, by which another flight's misses it
    foreign_if_whole: float = 0.5  # the same, where the two are equally long
    foreign_m: float = 1.5  # and the least that GPS cannot explain


ERRORS, TRUST, LIMITS, SEARCH = Errors(), Trust(), Limits(), Search()
