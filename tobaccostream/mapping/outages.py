"""When a flight showed no usable picture: as its source reported, or as its looks and links show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from tobaccostream.mapping.settings import DOUBT
from tobaccostream.records import FieldMap, Link, Outage, Shot
from tobaccostream.tracking.settings import CONFIRM

Gap = tuple[Outage, int | None, int | None]  # with the looks before and after it
JUMP = "The picture jumps"
JUMP_SPEED = 5  # times the camera's speed on either side
JUMP_GROUND = 0.15  # of a picture, that is new after the jump; a video that starts again loses nothing


def sound_looks(field_map: FieldMap) -> np.ndarray:
    """Return the looks that show their ground."""
    stretch = field_map.views.stretch
    planted = np.isin(stretch, stretch[field_map.plants.look])
    return np.flatnonzero(planted & ~glitches(field_map.shots, stretch) & ~_blind(field_map))


def glitches(shots: Sequence[Shot], stretch: np.ndarray) -> np.ndarray:
    """Return the looks that are broken video: a very short stretch, with one other stretch before and after it."""
    glitch = np.zeros(len(stretch), bool)
    for before, after in pairwise(np.flatnonzero(np.bincount(stretch)[stretch] > DOUBT.glitch_looks).tolist()):
        if stretch[before] == stretch[after]:
            glitch[before + 1 : after] = [shot.index > 0 for shot in shots[before + 1 : after]]  # not photos
    return glitch


def _blind(field_map: FieldMap) -> np.ndarray:
    """Return the looks that hardly saw the known plants in view, and the runs of empty looks beside them."""
    views = field_map.views
    witnessed = views.expected >= CONFIRM.least_witnesses
    confidence = views.mean_confidence
    is_dull = (confidence > 0) & (confidence < DOUBT.blind_confidence * np.quantile(confidence[confidence > 0], 0.75))
    blind = witnessed & (is_dull | (views.found_again < DOUBT.blind_rate * views.expected))
    in_the_dark = blind | (~witnessed & (np.bincount(field_map.plants.look, minlength=len(views)) == 0))
    run = np.cumsum(np.r_[True, in_the_dark[1:] != in_the_dark[:-1]])
    return np.isin(run, run[blind])


def jumps(field_map: FieldMap, footprints: np.ndarray) -> Iterator[Outage]:
    """Yield the cuts that left no hole in a video's time. `footprints` are the looks' polygons."""
    shots, stretch = field_map.shots, field_map.views.stretch
    moved = np.linalg.norm(np.diff(shapely.get_coordinates(shapely.centroid(footprints)), axis=0), axis=1)
    speed = moved / np.diff([shot.time_s for shot in shots]).clip(1e-3)
    speed *= np.array([one.source == other.source for one, other in pairwise(shots)], bool) & (np.diff(stretch) == 0)
    beside = np.maximum(np.r_[0, speed[:-1]], np.r_[speed[1:], 0])[: len(speed)]
    for before in np.flatnonzero((speed > JUMP_SPEED * beside) & (beside > 0)).tolist():
        after, earlier = footprints[before + 1], footprints[: before + 1]
        new = after.difference(shapely.union_all(earlier[shapely.intersects(earlier, after)]))
        if new.area > JUMP_GROUND * after.area and shots[before + 1].time_s - shots[before].time_s < DOUBT.resting_s:
            yield Outage(shots[before].source, shots[before].time_s, shots[before + 1].time_s, JUMP)


def gaps(shots: Sequence[Shot], sound: np.ndarray, links: Sequence[Link], reported: Sequence[Outage]) -> Iterator[Gap]:
    """Yield each time without looks, with the looks before and after: those reported, and any that no link spans."""
    followed = {(link.first, link.second) for link in links if link.second == link.first + 1}
    by_source: dict[str, list[int]] = {}
    for look in sound.tolist():
        by_source.setdefault(shots[look].source, []).append(look)
    for source, own in by_source.items():
        times = [shot.time_s for shot in shots if shot.source == source] if len(own) > 1 else []
        told = [outage for outage in reported if outage.source == source]
        for before, after in pairwise([None, *own, None]):
            start_s = -np.inf if before is None else shots[before].time_s
            end_s = np.inf if after is None else shots[after].time_s
            within = [outage for outage in told if outage.start_s < end_s and outage.end_s > start_s]
            if within:
                first_s, last_s = min(each.start_s for each in within), max(each.end_s for each in within)
                yield replace(within[0], start_s=max(first_s, start_s), end_s=min(last_s, end_s)), before, after
                continue
            # With no word of an outage, the looks that lie between show that the camera flew on.
            between = [time_s for time_s in times if start_s < time_s < end_s] if None in (before, after) else []
            if between or (None not in (before, after) and (before, after) not in followed):
                span = min(between) if before is None else start_s, max(between) if after is None else end_s
                yield Outage(source, *span, "The picture could not be used"), before, after
