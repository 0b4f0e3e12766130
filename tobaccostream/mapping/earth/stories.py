"""What may have been done to a video since its telemetry was written: cuts at its ends, and another speed."""

from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.mapping.earth import fitting, scale
from tobaccostream.mapping.earth.fitting import Fit
from tobaccostream.mapping.earth.gps import FRESH_M, STALE_M, Track
from tobaccostream.mapping.earth.settings import ERRORS, LIMITS, SEARCH
from tobaccostream.mapping.earth.stations import Stations
from tobaccostream.sources.telemetry import COLUMNS


@dataclass(frozen=True)
class Timing:
    """The telemetry's time is `start_s + speed * the video's`."""

    start_s: float = 0
    speed: float = 1
    certain: bool = True

    def __str__(self) -> str:
        return f"from {self.start_s:.1f} s at {self.speed:.3g} times the speed" + ", or maybe not" * (not self.certain)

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
    by_height: int  # 1 if the recorded height bears out the track's scale, -1 if it denies it, 0 if it cannot say
    odds: float  # its cost, apart from the misfit


def told(clip: Clip, timing: Timing) -> Story | None:
    """Fit the clip with that timing, and say how unlikely it is apart from the fit."""
    fit = fitting.fit(timing.applied(clip.track).readings(clip.stations, SEARCH.looks))
    if fit is None:
        return None
    cuts = (timing.start_s != 0) + ends_apart(clip, timing)
    metres, error = max(abs(fit.factor), 1e-9), min(fit.errors[0], LIMITS.confirming)
    times = timing.start_s + timing.speed * clip.stations.time_s
    heights_m = np.interp(times, clip.records[:, 0], clip.records[:, COLUMNS.index("height_m")])
    height = scale.by_height(scale.RECORDED, heights_m, clip.stations.height)
    by_height = 0
    if height and height.error < LIMITS.confirming:
        by_height = 1 if height.agrees_with(metres, error) else -1

    odds = SEARCH.cut * (cuts + (timing.start_s < 0)) + SEARCH.other_speed * (timing.speed != 1)
    if by_height < 1:
        odd = clip.rows and not clip.track.coarse and not scale.plausible(clip.rows * metres)
        odds += SEARCH.other_height + SEARCH.odd_scale * bool(odd)
    return Story(timing, fit, cuts, by_height, odds)


def ends_apart(clip: Clip, timing: Timing) -> bool:
    """Whether the video outlasts the telemetry, or the drone flew on after the last look."""
    end_s, track = timing.start_s + timing.speed * clip.end_s, clip.track
    left_s = clip.records[-1, 0] - end_s
    if left_s < 0 or track.coarse:
        cue_s = np.diff(clip.records[-10:, 0]).max(initial=0)
        return bool(abs(left_s) > cue_s + SEARCH.overrun_s * max(timing.speed, 1))
    later = track.xy[track.time_s > end_s]
    return bool(abs(later - track.at(np.array([end_s]))[0]).max(initial=0) > SEARCH.flown_on_m)


def candidates(clip: Clip) -> list[Timing]:
    """Return the stories worth a full fit: those that end with the telemetry, and those whose shapes match best."""
    stations, last_s = clip.stations.thinned(SEARCH.looks), clip.records[-1, 0]
    simple = [Timing(0, speed) for speed in SEARCH.speeds[1:] if not ends_apart(clip, Timing(0, speed))]
    if min(last_s, clip.end_s) > 0:
        simple += [Timing(float(last_s - clip.end_s)), Timing(0, float(last_s / clip.end_s))]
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
    return [
        each for each in dict.fromkeys(snapped) if each.edited and covered_looks(clip, each).mean() >= SEARCH.covered
    ]


def covered_looks(clip: Clip, timing: Timing) -> np.ndarray:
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
