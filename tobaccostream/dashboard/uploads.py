"""Tell footage from the telemetry and the boundary that were uploaded or named with it.

Uploads stay in the dashboard's folder, as an audit, teaching and a second count all read the footage again.
"""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from tobaccostream.errors import InputError
from tobaccostream.sources import telemetry, video
from tobaccostream.support.storage import replacing

FOLDER = "uploads"
BOUNDARIES = {".kml", ".kmz", ".gpkg", ".geojson", ".json", ".shp", ".zip"}
COMPANIONS = {
    *(
        ".shx",
        ".dbf",
        ".prj",
        ".cpg",
        ".qix",
        ".qmd",
        ".qml",
        ".sbn",
        ".sbx",
        ".gpkg-wal",
        ".gpkg-shm",
    ),  # of a boundary
    *(".tfw", ".tifw", ".tiffw", ".jgw", ".jpgw", ".pgw", ".pngw", ".wld", ".xml", ".ovr"),  # of an orthomosaic
    *(".srt", ".lrf", ".lrv", ".thm", ".scr", ".mrk", ".nav", ".obs", ".bin", ".xmp"),  # on a drone's card
    *(".txt", ".csv", ".pdf", ".db", ".ini"),  # whatever else "select all" takes
}
SAME_LENGTH_S = 1.5  # some drones write a cue a second, so an .SRT may end this much before its video
_writing = threading.Lock()  # a double click runs the page twice at once


@dataclass(frozen=True)
class Sorted:
    footage: list[Path]
    boundary: Path | None


def keep(uploaded: Iterable[tuple[str, bytes]]) -> Sorted:
    """Take names and contents. The same files are kept once, however often they are sent."""
    contents: dict[str, bytes] = {}
    spelt: dict[str, str] = {}  # Windows and macOS take names that differ only in case for one
    for sent, data in uploaded:
        name = PureWindowsPath(sent).name
        if name[:1] not in ("", ".") and contents.setdefault(spelt.setdefault(name.casefold(), name), data) != data:
            raise InputError(f"Two different files are named {name}. Give the path of the folder that holds them.")
    if not contents:
        return Sorted([], None)
    folder = _folder_for(contents)
    for name, data in contents.items():
        _write(folder / name, data)
    paths = [folder / name for name in sorted(contents)]
    files = _sorted(paths)
    _pair_telemetry(files.footage, _sidecars(paths))
    return files


def named(paths: list[Path]) -> Sorted:
    """Sort files that stay where they are, so an .SRT cannot be given another name."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
    files = _sorted(paths)
    found = [telemetry.beside(each) for each in files.footage if each.is_file()]
    for sidecar in _sidecars(paths):
        if files.footage and not any(each and each.samefile(sidecar) for each in found):
            raise InputError(
                f"{sidecar.name} is not beside a video of its name. Put it there and rename it, or upload both."
            )
    return files


def _sorted(paths: list[Path]) -> Sorted:
    footage = [each for each in paths if each.is_dir() or each.suffix.lower() not in BOUNDARIES | COMPANIONS]
    return Sorted(footage, _boundary([each.resolve() for each in paths if each.is_file()]))


def _sidecars(paths: list[Path]) -> list[Path]:
    return [each for each in paths if each.suffix.lower() == ".srt"]


def one_boundary(*given: Path | None) -> Path | None:
    paths = [each for each in dict.fromkeys(given) if each]
    if len(paths) > 1:
        raise InputError(f"{' and '.join(each.name for each in paths)} are each a boundary. Give one of them.")
    return paths[0] if paths else None


def _folder_for(contents: dict[str, bytes]) -> Path:
    digests = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in contents.items())
    largest = max(sorted(contents), key=lambda name: len(contents[name]))
    return Path.cwd() / FOLDER / f"{Path(largest).stem[:40]}-{hashlib.sha256(ascii(digests).encode()).hexdigest()[:8]}"


def _write(path: Path, data: bytes) -> None:
    try:
        with _writing:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                with replacing(path) as partial:
                    partial.write_bytes(data)
    except OSError as error:
        raise InputError(f"The upload cannot be kept in {path.parent}: {error.strerror}. Give its path.") from error


def _boundary(paths: list[Path]) -> Path | None:
    """A Shapefile's lone .dbf is a boundary too, so that the user hears what it lacks."""
    whole = [each for each in paths if each.suffix.lower() in BOUNDARIES and not _is_other_json(each)]
    parts = (each for each in paths if each.suffix.lower() in (".shx", ".dbf"))
    return one_boundary(*whole) or next(parts, None)


def _is_other_json(path: Path) -> bool:
    return path.suffix.lower() == ".json" and b'"coordinates"' not in path.read_bytes().replace(b"\0", b"")


def _pair_telemetry(footage: list[Path], sidecars: list[Path]) -> None:
    """Give each .SRT of another name to its video: the only one that has none, or the only one of its length."""
    videos = [each for each in footage if each.suffix.lower() in video.SUFFIXES]
    video_names, sidecar_names = ({each.stem.casefold() for each in paths} for paths in (videos, sidecars))
    bare = [each for each in videos if each.stem.casefold() not in sidecar_names]
    strays = [each for each in sidecars if each.stem.casefold() not in video_names]
    if len(bare) == len(strays) == 1:
        fitting = {strays[0]: bare}
    else:
        fitting = {stray: [each for each in bare if _same_length(each, stray)] for stray in strays}
    for stray, own in fitting.items():
        if len(own) != 1 or sum(own[0] in others for others in fitting.values()) > 1:
            raise InputError(
                f"Nothing shows which video {stray.name} belongs to. Give it its video's name, and upload both."
            )
    for stray, (film,) in fitting.items():
        _write(film.with_suffix(".SRT"), stray.read_bytes())


def _same_length(film: Path, sidecar: Path) -> bool:
    last_cue_s = telemetry.read(sidecar).records[:, 0].max(initial=0)
    return bool(abs(video.Video(film).duration_s - last_cue_s) <= SAME_LENGTH_S)
