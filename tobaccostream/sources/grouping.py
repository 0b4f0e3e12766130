"""Find the videos and photos that the user means, and group them into surveys by time and place."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.lattice import Neighbours, components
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


def gather(paths: Iterable[Path]) -> Found:
    """Open every file named, or under a folder named. A bad file in a folder is set aside; a named one raises."""
    recordings: dict[Path, Recording] = {}
    unreadable = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if not path.is_dir():
            recordings[path.resolve()] = _open(path, path.name)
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
    return Found(_surveys(list(recordings.values())), unreadable)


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
        return recording.telemetry[0].started or datetime.fromisoformat(recording.created or "").replace(tzinfo=None)
    return None


def _surveys(recordings: list[Recording]) -> list[list[Recording]]:
    if len(recordings) < 2:
        return [recordings] if recordings else []
    tracks = [track(each) for each in recordings]
    start = np.array([(when - datetime(2000, 1, 1)).total_seconds() if when else np.nan for when in map(started, recordings)])
    end = start + [each.duration_s if isinstance(each, Video) else 0 for each in recordings]
    placed = np.array([len(each) > 0 for each in tracks])

    group = np.zeros(len(recordings), int)
    if placed.any():
        group[placed] = _places([each for each in tracks if len(each)])
        # A file without GPS goes with the one recorded nearest in time, or else next to it by name.
        for lone in np.flatnonzero(~placed):
            apart = np.nan_to_num(abs(start[placed] - start[lone]), nan=1e12) + abs(np.flatnonzero(placed) - lone)
            group[lone] = group[placed][apart.argmin()]
    surveys: list[list[Recording]] = []
    for number in dict.fromkeys(group.tolist()):
        own = np.flatnonzero(group == number)
        own = own[np.argsort(start[own], kind="stable")] if np.isfinite(start[own]).all() else own
        pause = start[own[1:]] - np.fmax.accumulate(end[own])[:-1]
        cuts = np.flatnonzero(pause > (SAME_VISIT_S if placed.any() else SAME_FLIGHT_S)) + 1
        surveys += [[recordings[index] for index in part] for part in np.split(own, cuts)]
    return surveys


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
    return names + (f", {when:%Y-%m-%d %H:%M}" if when else "") + (", at {:.4f}, {:.4f}".format(*where[0]) if len(where) else "")
