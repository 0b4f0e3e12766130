"""The tuning of how the camera is followed, and of which frames are searched. Ground is in shares of a picture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Matching:
    pixels: int = 230_000  # keypoints are found in a picture of this area
    keypoints: int = 900
    fine_pixels: int = 1_000_000  # and for the costly matcher, which takes about 0.15 s a picture at this size
    fine_keypoints: int = 4000
    blank_spread: float = 1.5  # grey levels; a picture with less is blank
    clear_ratio: float = 0.82  # a match must be this much closer than the next best, which rows of look-alikes are not
    furthest_bits: int = 72  # of 256, between two views of one keypoint
    tolerance: float = 3  # keypoints' errors, within which a match agrees with a motion
    least_agreeing: int = 14  # chance alone makes up to about 9 matches agree
    least_spots: int = 9  # and they must lie in this many places
    largest_zoom: float = 3  # between two pictures, or between two directions in one
    still_share: float = 0.15  # of the keypoints must stand still for the camera to be still; lettering is fewer
    still_cover: float = 0.5  # or else they must cover this much of the picture
    still_lead: float = 1  # and cover this many times as much as what moves, which is then only passing over


@dataclass(frozen=True)
class Following:
    longest_jump_s: float = 2.6  # the camera's path between key frames further apart than this cannot be guessed
    least_overlap: float = 0.48  # of two key frames, so that each plant is seen twice
    walked_overlap: float = 0.55  # once a walk has begun: a few frames more spread the looks evenly, and cost little
    worth_decoding: float = 0.007  # ground that no key frame shows, for the frames between to be decoded,
    passing_s: float = 0.35  # if it stays in view this long: a turn sweeps its corners over ground that is not the aim
    longest_pause_s: float = 0.33  # between probes of frames that are being decoded anyway
    lost_pause_s: float = 0.1  # and while the camera's speed is not known
    probe_travel: float = 0.1  # ground that may pass between probes
    stride: float = 0.24  # or, where key frames are rare: a little under a look's, as frames come in steps
    longest_stride_s: float = 0.45  # and the pause there, so that ground in view for half a second is never passed


@dataclass(frozen=True)
class Choosing:
    longest_stride: float = 0.3  # new ground between looks; lower gives each plant more looks and takes longer
    own_ground: float = 0.006  # a probe with this much that its neighbours miss is a look: a corner, a turn, a rim
    glimpse_s: float = 0.8  # unless that ground passes this quickly, as the corners do in a turn,
    glimpsed_ground: float = 0.05  # and is less than this
    lost_pause_s: float = 0.45  # between looks while the camera cannot be followed


MATCH, FOLLOW, CHOOSE = Matching(), Following(), Choosing()
