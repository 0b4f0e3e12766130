"""Decode some of a stored result's looks again, from its footage."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import astuple
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from tobaccostream import geometry
from tobaccostream.errors import InputError
from tobaccostream.looks import quality
from tobaccostream.options import Options, PathLike
from tobaccostream.pipeline.files import Files
from tobaccostream.pipeline.footage import listed, open_footage
from tobaccostream.pipeline.rasters import Rasters
from tobaccostream.records import FieldMap, Frame, Run, Span
from tobaccostream.sources import addresses
from tobaccostream.sources.photos import Photos
from tobaccostream.sources.video import Video
from tobaccostream.support import limits, threads

WHERE = "Say where it is with --footage."
SAME_LEVELS, SAME_SHARPNESS = 4, 0.15  # by which two decoders may differ on one frame
SAME_DEGREES = 1e-4  # 11 m


def locate(run: Run, result: Path, given: PathLike | Sequence[PathLike] | None) -> PathLike | Sequence[PathLike]:
    """Return the footage: as given, or where it was counted, or else moved along with the result."""
    if any(map(addresses.is_address, run.sources)):
        raise InputError(
            "A live feed's pictures are not kept. Use --record, count the recording, and audit that count."
        )
    if given and any(map(addresses.is_address, listed(given))):
        raise InputError("The footage is the files that were counted, not a live address.")
    if given:
        return given
    if not run.paths:
        raise InputError(f"{result} does not say where its footage ({run.sources[0]}) is. {WHERE}")
    for paths in (
        [Path(each) for each in run.paths],
        [result.resolve().parent / Path(each).name for each in run.paths],
    ):
        if all(each.exists() for each in paths):
            return paths
    raise InputError(
        f"The footage is no longer at {next(each for each in run.paths if not Path(each).exists())}. {WHERE}"
    )


def pictures(
    field_map: FieldMap, footage: PathLike | Sequence[PathLike], looks: Collection[int]
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each of those looks with its picture at full size. Raise InputError if this is other footage."""
    missing = set(looks)
    for look, frame in _frames(field_map, footage, looks):
        if look in missing and _is_same(frame, field_map, look):
            missing.remove(look)
            yield look, frame.render(frame.shot.size)
    if missing:
        shot = field_map.shots[min(missing)]
        raise InputError(
            f"This is not the footage that was counted: it lacks frame {shot.index} of {shot.source}. {WHERE}"
        )


def _frames(
    field_map: FieldMap, footage: PathLike | Sequence[PathLike], looks: Collection[int]
) -> Iterator[tuple[int, Frame]]:
    wanted: dict[str, dict[int, list[int]]] = {}  # by file name, as the folders above it may have changed
    for look in looks:
        shot = field_map.shots[look]
        wanted.setdefault(Path(shot.source).name, {}).setdefault(shot.index, []).append(look)
    with closing(open_footage(footage, Options(), threading.Event())) as opened:
        if isinstance(opened, Rasters):
            yield from ((look, frame) for look, frame in enumerate(opened.pictures()) if look in looks)
            return
        assert isinstance(opened, Files)
        videos = (_of_video(video, wanted.get(video.path.name, {})) for video in opened.videos)
        photos = [photo for photo in opened.photos.photos if photo.path.name in wanted]
        for frame in chain(chain.from_iterable(videos), Photos(photos).frames() if photos else ()):
            yield from ((look, frame) for look in wanted[Path(frame.shot.source).name].get(frame.shot.index, ()))


def _of_video(video: Video, indices: Collection[int]) -> Iterator[Frame]:
    """Walk only the spans that may hold one of those frames."""
    if not indices:
        return
    for span, following in pairwise(chain(threads.mapped(_with_key, video.spans(), limits.DECODERS), [None])):
        assert span is not None
        first = span.key.shot.index if span.key else -1
        end = following.key.shot.index if following and following.key else None
        if first > max(indices):
            return
        if span.key:
            yield span.key
        if end is None or any(first < index < end for index in indices):
            yield from span.walk()


def _with_key(span: Span) -> Span:
    span.decode_key()
    return span


def _is_same(frame: Frame, field_map: FieldMap, look: int) -> bool:
    """A drone gives each card the same file names, so a name shows little."""
    now, then = frame.shot, field_map.shots[look]
    if now.size != then.size or abs(now.fix.lat - then.fix.lat) + abs(now.fix.lon - then.fix.lon) > SAME_DEGREES:
        return False
    *levels, _, sharpness = field_map.views.quality[look]
    seen = quality.measure(frame.render(geometry.scaled_size(now.size, field_map.views.scale[look])))
    is_as_bright = np.allclose(astuple(seen)[:3], levels, atol=SAME_LEVELS)
    return bool(is_as_bright and np.isclose(seen.sharpness, sharpness, rtol=SAME_SHARPNESS))
