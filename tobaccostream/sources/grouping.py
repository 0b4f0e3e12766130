"""Find the videos and photos that the user means, and group them into surveys by time and place."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.geometry.neighbours import Neighbours, components
from tobaccostream.sources import photos, video
from tobaccostream.sources.photos import Photo
from tobaccostream.sources.video import Video

SAME_PLACE_M = 60  # tracks that come this close are over one field
SAME_VISIT_S = 3 * 3600  # the longest pause within a survey, where GPS vouches for the place
SAME_FLIGHT_S = 30 * 60  # and where nothing does
EARTH_M = 6_371_000
Recording = Video | Photo


@dataclass(frozen=True)
class Found:
    surveys: list[list[Recording]]
    unreadable: dict[str, str]  # a file's name, and why


def gather(paths: list[Path]) -> Found:
    """Open every file named, or under a folder named. A bad file in a folder is set aside; a named one raises."""
    recordings: dict[Path, Recording] = {}
    unreadable, names = {}, Counter(path.name for path in set(paths))
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if not path.is_dir():
            recordings[path.resolve()] = _open(path, path.name if names[path.name] == 1 else "/".join(path.parts[-2:]))
            continue
        inside = sorted(_media(path))
        if not inside:
            raise InputError(f"{path} holds no videos or photos.")
        for each in inside:
            name = each.relative_to(path).as_posix()
            try:
                recordings[each.resolve()] = _open(each, name)
            except InputError as error:
                unreadable[name] = str(error)
    return Found(_surveys(list(recordings.values()), set(paths)), unreadable)


def _media(folder: Path) -> Iterator[Path]:
    """Leave out hidden files, a card's thumbnails and proxies, and earlier results."""
    for path in folder.iterdir():
        if path.name.startswith((".", "$")):
            continue
        if path.is_dir():
            if path.name.upper() != "MISC" and not path.is_symlink() and not (path / "summary.json").exists():
                yield from _media(path)
        elif photos.is_photo(path) or path.suffix.lower() in video.SUFFIXES:
            yield path


def _open(path: Path, name: str) -> Recording:
    return photos.describe(path, name) if path.suffix.lower() in photos.SUFFIXES else Video(path, name)


def track(recording: Recording) -> np.ndarray:
    """Return its known latitudes and longitudes."""
    if isinstance(recording, Video):
        degrees = recording.telemetry[0].records[:, 1:3]
    else:
        degrees = np.array([[recording.fix.lat, recording.fix.lon]])
    return degrees[np.isfinite(degrees).all(1)]


def started(recording: Recording) -> datetime | None:
    if isinstance(recording, Photo):
        return recording.taken
    with suppress(ValueError):
        return datetime.fromisoformat(recording.created or "").replace(tzinfo=None)
    return recording.telemetry[0].started


def _surveys(recordings: list[Recording], named: set[Path]) -> list[list[Recording]]:
    """Group by GPS and time where both are known. A file with neither joins others only if the user named them all."""
    if len(recordings) < 2:
        return [recordings] if recordings else []
    tracks = [track(each) for each in recordings]
    start = np.array(
        [(when - datetime(2000, 1, 1)).total_seconds() if when else np.nan for when in map(started, recordings)]
    )
    end = start + [each.duration_s if isinstance(each, Video) else 0 for each in recordings]
    placed, timed = np.array([len(each) > 0 for each in tracks]), np.isfinite(start)
    order = np.argsort(start, kind="stable")

    place, pairs = np.full(len(recordings), -1), [(0, 0)]
    if placed.any():
        place[placed] = _places([each for each in tracks if len(each)])
    for number in np.unique(place[placed]):
        own = order[place[order] == number]
        pairs += [pair for pair in pairwise(own) if not start[pair[1]] - end[pair[0]] > SAME_VISIT_S]
    rank, joined = np.argsort(order), set()
    for lone in order[~placed[order]]:
        recording, beside = recordings[lone], order[max(rank[lone] - 1, 0) : rank[lone] + 2]
        if recording.path in named:
            partners = [next(n for n in np.argsort(~placed, kind="stable") if recordings[n].path in named)]
        elif timed[lone]:
            partners = [
                n for n in beside if n != lone and max(start[n] - end[lone], start[lone] - end[n]) <= SAME_FLIGHT_S
            ]
        else:
            photo = isinstance(recording, Photo)
            partners = [n for n in beside if photo and n != lone and isinstance(recordings[n], Photo)]
            partners = [n for n in partners if recordings[n].path.parent == recording.path.parent]
        # It may join one side only once a file with GPS is behind it, or it would bridge two fields.
        for partner in partners:
            if not (placed[partner] and lone in joined):
                pairs.append((lone, partner))
                if placed[partner] or partner in joined:
                    joined.add(lone)
    group = components(len(recordings), *np.array(pairs).T)
    members = (np.flatnonzero(group == number) for number in dict.fromkeys(group[order].tolist()))
    return [[recordings[n] for n in (own[np.argsort(rank[own])] if timed[own].all() else own)] for own in members]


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


def describe(survey: list[Recording]) -> str:
    """Name a survey in a line: its files, and when and where it was flown."""
    names = survey[0].name if len(survey) == 1 else f"{survey[0].name} to {survey[-1].name} ({len(survey)} files)"
    when, where = started(survey[0]), track(survey[0])
    return (
        names
        + (f", {when:%Y-%m-%d %H:%M}" if when else "")
        + (", at {:.4f}, {:.4f}".format(*where[0]) if len(where) else "")
    )
