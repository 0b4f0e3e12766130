"""Group videos and photos into surveys, by time and place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from tobaccostream.geometry.neighbours import Neighbours, components
from tobaccostream.sources import clocks
from tobaccostream.sources.finding import Recording, Unread, find, from_a_feed, track
from tobaccostream.sources.photos import Photo
from tobaccostream.sources.rasters.raster import Raster
from tobaccostream.sources.video import Video

SAME_PLACE_M = 60  # tracks that come this close are over one field
SAME_VISIT_S = 3 * 3600  # the longest pause within a survey, where GPS vouches for the place
SAME_FLIGHT_S = 30 * 60  # and where nothing does
EARTH_M = 6_371_000
# What a drone calls the folders on its card. A mission's folder goes on with the name that the pilot gave its route.
_CARD_FOLDER = re.compile(r"^(DCIM|SURVEY|\d{3}(MEDIA|FPLAN|_\d{4})|DJI_\d{3})$|^DJI_\d{12}_\d{3}_?", re.IGNORECASE)
Starts = dict[Path, datetime | None]  # when each file was begun, by the local clock


@dataclass(frozen=True)
class Found:
    surveys: list[list[Recording]]
    unread: list[Unread]
    starts: Starts

    def flown(self, survey: list[Recording]) -> datetime | None:
        return min(filter(None, (self.starts[each.path] for each in survey)), default=None)

    def describe(self, survey: list[Recording]) -> str:
        """Name a survey in a line: its files, and when and where it was flown."""
        names = survey[0].name if len(survey) == 1 else f"{survey[0].name} to {survey[-1].name} ({len(survey)} files)"
        when, where = self.flown(survey), track(survey[0])
        return (
            names
            + (f", {when:%Y-%m-%d %H:%M}" if when else "")
            + (", at {:.4f}, {:.4f}".format(*where[0]) if len(where) else "")
        )


def gather(paths: list[Path]) -> Found:
    recordings, unread = find(paths)
    files = [*recordings, *unread]
    starts = {each.path: start for each, start in zip(files, clocks.local_starts(files))}
    return Found(surveys(recordings, starts, frozenset(paths)), unread, starts)


def surveys(recordings: list[Recording], starts: Starts, named: frozenset[Path] = frozenset()) -> list[list[Recording]]:
    """An orthomosaic is never part of a flight, even of the one that it was made from."""
    flown = [each for each in recordings if not isinstance(each, Raster)]
    found: list[list[Recording]] = [[flown[number] for number in own] for own in groups(flown, starts, named)]
    if rasters := [each for each in recordings if isinstance(each, Raster)]:
        from tobaccostream.sources.rasters import tiling

        found += [[*tiles] for tiles in tiling.mosaics(rasters)]
    return found


def users_folder(name: str) -> Path:
    """Return the folder that the user put a file in, given its name within the folder that was searched.

    The folders that a drone makes on its card say nothing about whose field it is.
    """
    return Path(*(_CARD_FOLDER.sub("", part) for part in Path(name).parent.parts))


def groups(
    files: Sequence[Recording | Unread], starts: Starts, named: frozenset[Path] = frozenset()
) -> list[np.ndarray]:
    """Return the files' numbers in each survey, in the order recorded.

    They are grouped by GPS and time where both are known. A file with neither joins others that the user named with it.
    """
    if len(files) < 2:
        return [np.zeros(1, int)] * len(files)
    tracks = [track(each) for each in files]
    begun = (starts[each.path] for each in files)
    start = np.array([(when - datetime(2000, 1, 1)).total_seconds() if when else np.nan for when in begun])
    end = start + [each.duration_s if isinstance(each, Video) else 0 for each in files]
    placed, timed = np.array([len(each) > 0 for each in tracks]), np.isfinite(start)
    order = np.argsort(start, kind="stable")

    # Files with GPS: the same place, and no long pause.
    place, pairs = np.full(len(files), -1), [(0, 0)]
    if placed.any():
        place[placed] = _places([each for each in tracks if len(each)])
    for number in np.unique(place[placed]):
        own = order[place[order] == number]
        pairs += [pair for pair in pairwise(own) if not start[pair[1]] - end[pair[0]] > SAME_VISIT_S]

    # Files without: what the user named, else what was recorded just before or after, else a series in one folder.
    rank, joined = np.argsort(order), set()
    for lone in order[~placed[order]]:
        file, beside = files[lone], order[max(rank[lone] - 1, 0) : rank[lone] + 2]
        if file.path in named:
            partners = [next(n for n in np.argsort(~placed, kind="stable") if files[n].path in named)]
        elif timed[lone]:
            partners = [
                n for n in beside if n != lone and max(start[n] - end[lone], start[lone] - end[n]) <= SAME_FLIGHT_S
            ]
        else:
            partners = [n for n in beside if n != lone and _one_series(file, files[n])]
        # It may join one side only once a file with GPS is behind it, or it would bridge two fields.
        for partner in partners:
            if not (placed[partner] and lone in joined):
                pairs.append((lone, partner))
                if placed[partner] or partner in joined:
                    joined.add(lone)
    group = components(len(files), *np.array(pairs).T)
    members = (np.flatnonzero(group == number) for number in dict.fromkeys(group[order].tolist()))
    return [own[np.argsort(rank[own])] if timed[own].all() else own for own in members]


def _one_series(first: Recording | Unread, second: Recording | Unread) -> bool:
    photos = isinstance(first, Photo) and isinstance(second, Photo)
    return first.path.parent == second.path.parent and (photos or all(map(from_a_feed, (first.path, second.path))))


def _places(tracks: list[np.ndarray]) -> np.ndarray:
    """Number the tracks so that those that come near each other share a number."""
    lat, lon = np.radians(np.concatenate(tracks)).T
    owner = np.repeat(np.arange(len(tracks)), [len(each) for each in tracks])
    metres = EARTH_M * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    cell_m = SAME_PLACE_M / 3
    cells, cell = np.unique((metres / cell_m).round(), axis=0, return_inverse=True)
    distance, near = Neighbours(cells).nearest(cells, 48)
    rows, columns = np.nonzero(distance * cell_m <= SAME_PLACE_M)
    first, second = np.r_[owner, rows + len(tracks)], np.r_[cell, near[rows, columns]] + len(tracks)
    return components(len(tracks) + len(cells), first, second)[: len(tracks)]
