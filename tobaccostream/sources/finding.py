"""Find and open the videos, photos and rasters that the user means, and say which of them cannot be read."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.sources import photos, telemetry, video
from tobaccostream.sources.photos import Photo
from tobaccostream.sources.rasters.raster import NotInColour, Raster, is_raster
from tobaccostream.sources.video import Video

Recording = Video | Photo | Raster
NAMED_AT_MOST = 10  # files, in one sentence
_FEED_RECORDING = re.compile(r"recording-\d+\.\w+")  # a live count writes one for each connection
_MEDIA = photos.SUFFIXES | photos.OTHER_SUFFIXES | video.SUFFIXES | video.OTHER_SUFFIXES | {".vrt"}


@dataclass(frozen=True, eq=False)
class Unread:
    """A file that cannot be counted, with whatever its header or its .SRT says of when and where it was made."""

    path: Path
    name: str
    why: str
    degrees: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    taken: datetime | None = None

    @property
    def other_format(self) -> bool:
        return self.path.suffix.lower() in photos.OTHER_SUFFIXES


def find(paths: list[Path]) -> tuple[list[Recording], list[Unread]]:
    """Open every file named, or under a folder named. A bad file in a folder is set aside; a named one raises."""
    files = _listed(paths)
    recordings: list[Recording] = []
    unread: list[Unread] = []
    not_in_colour: list[Unread] = []
    for path, name in files.items():
        if photos.COMPANION.fullmatch(path.stem) or _beside_its_colour_picture(path):
            continue
        try:
            recording = open_file(path, name)
            if not (isinstance(recording, Photo) and recording.band):
                recordings.append(recording)
        except InputError as error:
            is_companion = isinstance(error, NotInColour) and path not in paths
            (not_in_colour if is_companion else unread).append(_unread(path, name, str(error)))
    in_a_vrt = {member.resolve() for each in recordings if isinstance(each, Raster) for member in each.members}
    recordings = [each for each in recordings if not in_a_vrt or each.path.resolve() not in in_a_vrt]
    unread = _without_twins(unread, recordings)
    if named := next((each for each in unread if each.path in paths), None):
        raise InputError(named.why)
    if not recordings and not unread:
        if not_in_colour:
            raise InputError(not_in_colour[0].why)
        raise InputError(f"{next(iter(files))} is a band, false-colour or thermal picture. Give the colour ones.")
    return recordings, unread


def open_file(path: Path, name: str | None = None) -> Recording:
    suffix = path.suffix.lower()
    if suffix in photos.OTHER_SUFFIXES:
        raise InputError(f"{path} is in a format that is not read. {photos.CONVERT}")
    if is_raster(path):
        from tobaccostream.sources.rasters import header

        return header.describe(path, name or path.name)
    return photos.describe(path, name) if suffix in photos.SUFFIXES else Video(path, name)


def track(recording: Recording | Unread) -> np.ndarray:
    """Return its known latitudes and longitudes."""
    if isinstance(recording, Video):
        degrees = recording.telemetry[0].records[:, 1:3]
    elif isinstance(recording, Photo):
        degrees = np.array([[recording.fix.lat, recording.fix.lon]])
    else:
        degrees = recording.degrees
    return degrees[np.isfinite(degrees).all(1)]


def from_a_feed(path: Path) -> bool:
    return bool(_FEED_RECORDING.fullmatch(path.name))


def left_out(unread: list[Unread]) -> list[str]:
    """Name the photos in other formats in one sentence, if there are any."""
    names = [each.name for each in unread if each.other_format]
    more = f" and {len(names) - NAMED_AT_MOST} more" if len(names) > NAMED_AT_MOST else ""
    listed = ", ".join(names[:NAMED_AT_MOST]) + more
    return [f"Photos in a format that is not read were left out: {listed}. {photos.CONVERT}"] if names else []


def _listed(paths: list[Path]) -> dict[Path, str]:
    """Return each file once, with a name that no other has."""
    files: dict[Path, tuple[Path, tuple[str, ...]]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        inside = sorted(_media(path)) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no videos or photos.")
        for each in inside:
            files[each.resolve()] = each, each.relative_to(path).parts or (each.name,)
    names = {real: "/".join(parts) for real, (_, parts) in files.items()}
    for depth in range(2, max(len(real.parts) for real in files)):
        uses = Counter(names.values())
        names = {real: "/".join(real.parts[1:][-depth:]) if uses[name] > 1 else name for real, name in names.items()}
    return {path: names[real] for real, (path, _) in files.items()}


def _media(folder: Path) -> Iterator[Path]:
    """Leave out hidden files, a card's thumbnails and proxies, and earlier results but for a feed's recording."""
    a_result = (folder / "summary.json").exists() and any(map(from_a_feed, folder.iterdir()))
    for path in folder.iterdir():
        if path.name.startswith((".", "$")) or (a_result and not from_a_feed(path)):
            continue
        if path.is_dir():
            if path.name.upper() != "MISC" and not path.is_symlink() and not (path / "summary.json").exists():
                yield from _media(path)
        elif path.suffix.lower() in _MEDIA:
            yield path


def _beside_its_colour_picture(path: Path) -> bool:
    """A Mavic 3M's NAME_F goes with NAME_D, under any name that the two were given."""
    return path.stem.endswith("_F") and path.with_stem(f"{path.stem[:-1]}D").exists()


def _unread(path: Path, name: str, why: str) -> Unread:
    with suppress(InputError, OSError):
        if path.suffix.lower() in photos.OTHER_SUFFIXES:
            header = photos.describe(path)  # most raw formats begin as a TIFF does
            return Unread(path, name, why, track(header), header.taken)
        if path.suffix.lower() not in photos.SUFFIXES and (sidecar := telemetry.beside(path)):
            stated = telemetry.read(sidecar)
            return Unread(path, name, why, stated.records[:, 1:3], stated.started)
    return Unread(path, name, why)


def _without_twins(unread: list[Unread], recordings: list[Recording]) -> list[Unread]:
    """Nothing is lost with a raw photo whose JPEG lies beside it, or was sorted into another folder."""
    taken: dict[str, list[Photo]] = {}
    for each in recordings:
        if isinstance(each, Photo):
            taken.setdefault(each.path.stem.casefold(), []).append(each)

    def has_twin(raw: Unread) -> bool:
        alike = taken.get(raw.path.stem.casefold(), [])
        return any(each.path.parent == raw.path.parent or (raw.taken and each.taken == raw.taken) for each in alike)

    return [each for each in unread if not (each.other_format and has_twin(each))]
