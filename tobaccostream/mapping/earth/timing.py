"""Find which part of its telemetry a video shows. An edited video keeps the telemetry of the whole recording.

Each story of what was done to the video is fitted, and costs its misfit plus its own unlikeliness. A straight pass
at one speed fits every story. All that speaks then is whether the telemetry ends when the pictures do.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.mapping.earth import fitting, scale
from tobaccostream.mapping.earth.fitting import Fit
from tobaccostream.mapping.earth.gps import FRESH_M, STALE_M, Track
from tobaccostream.mapping.earth.settings import ERRORS, LIMITS
from tobaccostream.mapping.earth.stations import Stations
from tobaccostream.sources.telemetry import COLUMNS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    """Costs are in the units of chi-square: each 2 is a factor of e in the odds."""

    speeds: tuple[float, ...] = (1, 2, 0.5, 1.25, 1.5, 3, 4, 5, 8, 10, 0.25, 0.8)  # those that editors offer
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


SEARCH = Search()


@dataclass(frozen=True)
class Timing:
    """The telemetry's time is `start_s + speed * the video's`."""

    start_s: float = 0
    speed: float = 1
    certain: bool = True

    @property
    def edited(self) -> bool:
        return (self.start_s, self.speed) != (0, 1)

    def applied(self, track: Track) -> Track:
        """Return the track on the video's clock."""
        lag_s = ERRORS.found_lag_s if self.edited else ERRORS.lag_s
        return replace(
            track, time_s=(track.time_s - self.start_s) / self.speed, lag_s=lag_s / self.speed, speed=self.speed
        )


@dataclass(frozen=True)
class Clip:
    """A video's longest stretch, and what else is known of it."""

    name: str
    stations: Stations
    end_s: float  # the video's last look
    records: np.ndarray
    track: Track
    rows: float | None  # their spacing in map units, if it should be that of tobacco


@dataclass(frozen=True)
class Story:
    timing: Timing
    fit: Fit
    cuts: int  # ends at which the video and the telemetry part
    height_agrees: bool
    odds: float  # its cost, apart from the misfit


def find(clip: Clip) -> Timing | None:
    """Return how the video lies in its telemetry, or None if that is another flight's."""
    untouched, whole = _story(clip, Timing()), not _ends_apart(clip, Timing())
    if untouched is None:  # the GPS had no fix during this stretch
        return Timing()
    if whole and untouched.fit.strain < SEARCH.strained and not _foreign(untouched.fit, SEARCH.foreign):
        return Timing()
    if len(clip.stations) < 4 or clip.stations.spread < SEARCH.moving * np.median(clip.stations.height):
        return Timing(certain=whole)

    stories = [untouched, *filter(None, (_story(clip, timing) for timing in _candidates(clip)))]
    strain = min(story.fit.strain for story in stories)  # what the map itself is to blame for
    costs = np.array([_misfit(story.fit, strain) + story.odds for story in stories])
    best = stories[costs.argmin()]
    for story, cost in zip(stories, costs):
        log.info(
            "%s from %.1f s at %.2f times the speed costs %.1f",
            clip.name,
            story.timing.start_s,
            story.timing.speed,
            cost,
        )
    if whole and (best is untouched or best.fit.strain > SEARCH.strained):
        # Equal lengths are no accident, so the map or the GPS is to blame, and the fit's errors will show it.
        return None if _foreign(untouched.fit, SEARCH.foreign_if_whole) else Timing()
    if _foreign(best.fit, SEARCH.foreign) or (best.timing.edited and best.fit.strain > 2 * SEARCH.strained):
        return None
    rivals = [story for story, cost in zip(stories, costs) if cost < costs.min() + SEARCH.rival]
    alone = all(_apart_m(clip, best, rival) < SEARCH.rival_m for rival in rivals)
    proven = best.fit.strain < SEARCH.strained and _coincidences(clip, best) >= SEARCH.coincidences
    return replace(best.timing, certain=alone and proven)


def _story(clip: Clip, timing: Timing) -> Story | None:
    fit = fitting.fit(timing.applied(clip.track).readings(clip.stations, SEARCH.looks))
    if fit is None:
        return None
    cuts = (timing.start_s != 0) + _ends_apart(clip, timing)
    metres, error = max(abs(fit.factor), 1e-9), min(fit.errors[0], LIMITS.confirming)
    times = timing.start_s + timing.speed * clip.stations.time_s
    heights_m = np.interp(times, clip.records[:, 0], clip.records[:, COLUMNS.index("height_m")])
    height = scale.by_height(scale.RECORDED, heights_m, clip.stations.height)
    height_agrees = bool(height and height.error < LIMITS.confirming and height.agrees_with(metres, error))

    odds = SEARCH.cut * (cuts + (timing.start_s < 0)) + SEARCH.other_speed * (timing.speed != 1)
    if not height_agrees:
        odd = clip.rows and not clip.track.coarse and not scale.plausible(clip.rows * metres)
        odds += SEARCH.other_height + SEARCH.odd_scale * bool(odd)
    return Story(timing, fit, cuts, height_agrees, odds)


def _coincidences(clip: Clip, story: Story) -> float:
    """Count what agrees that another flight's telemetry would match only by chance.

    Without a turn nothing is proven. One turn is like any other, so only further ones count. A speed that was
    chosen to make the ends meet uses up one of them, and one from a short list uses up half.
    """
    covered = clip.stations[_covered(clip, story.timing)]
    turns = len(covered) and _turns(covered, SEARCH.shape_m / max(abs(story.fit.factor), 1e-9))
    chosen = 0 if story.timing.speed == 1 else 0.5 if story.timing.speed in SEARCH.speeds else 1
    return (2 - story.cuts) + story.height_agrees + (turns - 1) - chosen if turns else 0


def _misfit(fit: Fit, strain: float) -> float:
    """Return the chi-square, as it would be with a reading along each axis for every look."""
    readings = 2 * SEARCH.looks
    each = fit.chi_square / strain**2 / max(len(fit.readings), SEARCH.fewest_readings)
    return readings * (each if each > 1 else 1 - SEARCH.luck * (1 - each))


def _ends_apart(clip: Clip, timing: Timing) -> bool:
    """Whether the video outlasts the telemetry, or the drone flew on after the last look."""
    end_s, track = timing.start_s + timing.speed * clip.end_s, clip.track
    left_s = clip.records[-1, 0] - end_s
    if left_s < 0 or track.coarse:
        cue_s = np.diff(clip.records[-10:, 0]).max(initial=0)
        return bool(abs(left_s) > cue_s + SEARCH.overrun_s * max(timing.speed, 1))
    later = track.xy[track.time_s > end_s]
    return bool(abs(later - track.at(np.array([end_s]))[0]).max(initial=0) > SEARCH.flown_on_m)


def _candidates(clip: Clip) -> list[Timing]:
    """Return the stories worth a full fit: those that end with the telemetry, and those whose shapes match best."""
    stations, last_s = clip.stations.thinned(SEARCH.looks), clip.records[-1, 0]
    simple = [Timing(0, speed) for speed in SEARCH.speeds[1:] if not _ends_apart(clip, Timing(0, speed))]
    simple += (
        [Timing(float(last_s - clip.end_s)), Timing(0, float(last_s / clip.end_s))]
        if min(last_s, clip.end_s) > 0
        else []
    )
    matched = []
    for speed in SEARCH.speeds:
        slack_s = (1 - SEARCH.covered) * speed * clip.end_s
        first_s, latest_s = -slack_s, last_s - speed * clip.end_s + slack_s
        starts = np.arange(first_s, latest_s, max(SEARCH.step_s, (latest_s - first_s) / SEARCH.most_starts))
        misses = _unlikeness(stations.under, *clip.track.at(starts[:, None] + speed * stations.time_s))
        dips = (misses <= np.r_[np.inf, misses[:-1]]) & (misses < np.r_[misses[1:], np.inf])
        handicap = 1 if speed == 1 else SEARCH.handicap
        matched += [(handicap * miss, start, speed) for miss, start in zip(misses[dips], starts[dips])]
    found = simple + [Timing(float(start), speed) for _, start, speed in sorted(matched)[: SEARCH.finalists]]
    snapped = (each if abs(each.start_s) > SEARCH.overrun_s else Timing(0, each.speed) for each in found)
    return [each for each in dict.fromkeys(snapped) if each.edited and _covered(clip, each).mean() >= SEARCH.covered]


def _covered(clip: Clip, timing: Timing) -> np.ndarray:
    """Return which looks have a position."""
    return timing.applied(clip.track).at(clip.stations.time_s)[1] < STALE_M


def _unlikeness(under: np.ndarray, xy: np.ndarray, error_m: np.ndarray) -> np.ndarray:
    """Return the share of each row of positions' variance that no turn, scale and shift of the cameras explains."""
    known = error_m < FRESH_M
    count = np.maximum(known.sum(1, keepdims=True), 1)
    ours, theirs = (known * (each - (known * each).sum(1, keepdims=True) / count) for each in (under, xy))
    explained = abs((ours.conj() * theirs).sum(1)) ** 2
    total = (abs(ours) ** 2).sum(1) * (abs(theirs) ** 2).sum(1)
    return np.where(known.mean(1) >= SEARCH.covered, 1 - explained / np.maximum(total, 1e-12), np.inf)


def _foreign(fit: Fit, share: float) -> bool:
    """Whether the track has another shape than the cameras'."""
    readings = fit.readings
    beyond_m = np.maximum(abs(fit.misses(fit.factor, fit.shift_for(fit.factor)[0])) - 2 * readings.error_m, 0)
    spread_m = abs(fit.factor) * readings.under.std()
    return bool(np.quantile(beyond_m, 0.75) > max(share * spread_m, SEARCH.foreign_m))


def _turns(stations: Stations, tolerance: float) -> int:
    """Count the changes of course or speed. The two corners at the end of a leg are one turn."""
    corners, pieces = [], [(0, len(stations) - 1)]
    while pieces:
        first, last = pieces.pop()
        steady = np.interp(stations.time_s[first:last], stations.time_s[[first, last]], stations.under[[first, last]])
        strays = abs(stations.under[first:last] - steady)
        if strays.max(initial=0) > tolerance:
            corners.append(corner := first + int(strays.argmax()))
            pieces += [(first, corner), (corner, last)]
    where = stations.under[sorted(corners)]
    return int(bool(corners) + (abs(np.diff(where)) > SEARCH.leg * np.median(stations.height)).sum())


def _apart_m(clip: Clip, first: Story, second: Story) -> float:
    """Return how differently two stories place the cameras."""
    one, other = (
        each.fit.factor * clip.stations.under + each.fit.shift_for(each.fit.factor)[0] for each in (first, second)
    )
    return float(abs(one - other).mean())
