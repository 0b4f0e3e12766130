"""Find which part of its telemetry a video shows. An edited video keeps the telemetry of the whole recording.

Each story of what was done to the video is fitted, and costs its misfit plus its own unlikeliness. A straight pass
at one speed fits every story. All that speaks then is whether the telemetry ends when the pictures do.
"""

import logging
from dataclasses import replace

import numpy as np

from tobaccostream.mapping.earth.fitting import Fit
from tobaccostream.mapping.earth.settings import SEARCH
from tobaccostream.mapping.earth.stations import Stations
from tobaccostream.mapping.earth.stories import Clip, Story, Timing, candidates, covered_looks, ends_apart, told

log = logging.getLogger(__name__)


def find(clip: Clip) -> Timing | None:
    """Return how the video lies in its telemetry, or None if that is another flight's."""
    untouched, whole = told(clip, Timing()), not ends_apart(clip, Timing())
    if untouched is None:  # the GPS had no fix during this stretch
        return Timing()
    if whole and untouched.fit.strain < SEARCH.strained and not _foreign(untouched.fit, SEARCH.foreign):
        return Timing()
    if len(clip.stations) < 4 or clip.stations.spread < SEARCH.moving * np.median(clip.stations.height):
        return Timing(certain=whole)

    stories = [untouched, *filter(None, (told(clip, timing) for timing in candidates(clip)))]
    strain = min(story.fit.strain for story in stories)  # what the map itself is to blame for
    costs = np.array([_misfit(story.fit, strain) + story.odds for story in stories])
    best = stories[costs.argmin()]
    for story, cost in zip(stories, costs):
        log.info("%s %s costs %.1f", clip.name, story.timing, cost)
    if whole and (best is untouched or best.fit.strain > SEARCH.strained):
        # Equal lengths are no accident, so the map or the GPS is to blame, and the fit's errors will show it.
        return None if _foreign(untouched.fit, SEARCH.foreign_if_whole) else Timing()
    if _foreign(best.fit, SEARCH.foreign) or (best.timing.edited and best.fit.strain > 2 * SEARCH.strained):
        return None
    rivals = [story for story, cost in zip(stories, costs) if cost < costs.min() + SEARCH.rival]
    alone = all(_apart_m(clip, best, rival) < SEARCH.rival_m for rival in rivals)
    proven = best.fit.strain < SEARCH.strained and _coincidences(clip, best) >= SEARCH.coincidences
    return replace(best.timing, certain=alone and proven)


def _misfit(fit: Fit, strain: float) -> float:
    """Return the chi-square, as it would be with a reading along each axis for every look."""
    readings = 2 * SEARCH.looks
    each = fit.chi_square / strain**2 / max(len(fit.readings), SEARCH.fewest_readings)
    return readings * (each if each > 1 else 1 - SEARCH.luck * (1 - each))


def _foreign(fit: Fit, share: float) -> bool:
    """Whether the track has another shape than the cameras'."""
    readings = fit.readings
    beyond_m = np.maximum(abs(fit.misses(fit.factor, fit.shift_for(fit.factor)[0])) - 2 * readings.error_m, 0)
    spread_m = abs(fit.factor) * readings.under.std()
    return bool(np.quantile(beyond_m, 0.75) > max(share * spread_m, SEARCH.foreign_m))


def _apart_m(clip: Clip, first: Story, second: Story) -> float:
    """Return how differently two stories place the cameras."""
    one, other = (
        each.fit.factor * clip.stations.under + each.fit.shift_for(each.fit.factor)[0] for each in (first, second)
    )
    return float(abs(one - other).mean())


def _coincidences(clip: Clip, story: Story) -> float:
    """Count what agrees that another flight's telemetry would match only by chance.

    Without a turn nothing is proven. One turn is like any other, and so are the legs of most surveys, so all further
    turns count as one. A height that plainly disagrees counts against.
    """
    covered = clip.stations[covered_looks(clip, story.timing)]
    turns = len(covered) and _turns(covered, SEARCH.shape_m / max(abs(story.fit.factor), 1e-9))
    return (2 - story.cuts) + story.by_height + (turns > 1) - _chosen(story.timing.speed) if turns else 0


def _chosen(speed: float) -> float:
    """Return how many coincidences a speed uses up. Some speed makes any two like surveys meet."""
    if speed == 1:
        return 0
    if abs(np.divide(SEARCH.speeds[1:], speed) - 1).min() > SEARCH.speed_slack:
        return np.inf
    return 0.5 if abs(np.log(speed)) > np.log(SEARCH.plain_speed) else 1.5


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
