"""A video file, read as spans between key frames so that most frames need never be decoded."""

import bisect
import itertools
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.records import Frame, Outage, Span
from tobaccostream.sources import telemetry
from tobaccostream.sources.telemetry import Telemetry
from tobaccostream.sources.video_decoding import Reader, Run, Timeline
from tobaccostream.support import limits

SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".avi", ".flv", ".3gp"}
OTHER_SUFFIXES = {".wmv", ".mpg", ".mpeg", ".vob", ".mxf", ".ogv", ".h264", ".h265", ".hevc"}  # named, not skipped
STILL_BRANDS = {"heic", "heix", "mif1", "avif"}  # FFmpeg would open each tile of such a photo as a video
# Playlists and concat scripts are left out: they make FFmpeg open other files and addresses.
FORMATS = {"format_whitelist": "mov,matroska,mpegts,avi,flv", "protocol_whitelist": "file"}
SHORTEST_SPAN_S = 0.6  # key frames closer than this are not each worth a look
LONGEST_SPAN_BYTES = 48_000_000
HOLE_S, HOLE_STEPS = 0.5, 3  # pictures are missing where two lie this long apart, and this many of the usual step


class Video:
    """Opening checks that the file is a video; `spans` reads it. `damage` then says what was wrong with it."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or path.name
        with self._open() as container:
            if container.metadata.get("major_brand") in STILL_BRANDS:
                raise InputError(f"{path} is a photo, not a video. Give it the suffix .heic or .avif.")
            stream = picture_stream(container, path)
            self.size = stream.width, stream.height
            self._timeline = Timeline(self.name, self.size, float(stream.time_base))
            self.rate = float(stream.guessed_rate or 30)
            whole = (container.duration or 0) / av.time_base
            self.duration_s = float(stream.duration * stream.time_base) if stream.duration else whole
            self.created = container.metadata.get("creation_time")
            self._subtitle_tracks = [each.index for each in container.streams.subtitles]
            self._data_tracks = [each.index for each in container.streams.data]
        limits.require_picture(path, *self.size)

    @property
    def damage(self) -> str | None:
        return self._timeline.damage

    def _open(self) -> Any:
        try:
            # An MP4's index says all that is needed, so FFmpeg is spared decoding a frame to find it out.
            quick = {"skip_frame": "all"} if self.path.suffix.lower() in (".mp4", ".mov") else {}
            return av.open(f"file:{self.path}", options=FORMATS | quick, metadata_errors="replace")
        except av.FFmpegError as error:
            raise InputError(_why_unreadable(self.path, error)) from error

    @cached_property
    def telemetry(self) -> tuple[Telemetry, str | None]:
        """The telemetry beside or inside the video, and what is wrong with it if it gives no position."""
        found, sidecar = telemetry.parse([]), telemetry.beside(self.path)
        fault = f"{sidecar.name} holds no GPS position." if sidecar else f"{self.name} has no .SRT beside it."
        try:
            found = telemetry.read(sidecar) if sidecar else found
        except (InputError, OSError) as error:
            fault = str(error)
        for each in itertools.chain([found], self._telemetry_inside()):
            if each.has_position:
                return each, None
            found = found if len(found.records) else each  # its height or angles may still serve
        return found, fault

    def _telemetry_inside(self) -> Iterator[Telemetry]:
        for index in self._subtitle_tracks:
            yield telemetry.parse((time_s, cue.decode(errors="replace")) for time_s, cue in self._track(index))
        for index in self._data_tracks:
            from tobaccostream.sources import djmd

            yield djmd.parse(self._track(index))

    def _track(self, index: int) -> Iterator[tuple[float, bytes]]:
        with self._open() as container:
            wanted = container.streams[index]
            for stream in container.streams:
                stream.discard = av.stream.Discard.default if stream is wanted else av.stream.Discard.all
            for packet in self._packets(container, wanted):
                yield float(packet.pts * packet.time_base), bytes(packet)

    def _packets(self, container: Any, stream: Any) -> Iterator[Any]:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    packet.pts = packet.dts if packet.pts is None else packet.pts
                    if packet.pts is not None:
                        yield packet
        except av.FFmpegError:
            self._timeline.damage = f"{self.name} could not be read to its end."

    def spans(self, cuda: bool = False) -> Iterator[Span]:
        track = self.telemetry[0]
        with self._open() as container:
            stream = picture_stream(container, self.path)
            reader = Reader(self._timeline, stream, track, cuda=cuda)
            runs = map(reader.oriented, self._runs(container, stream))
            for run, following in itertools.pairwise(itertools.chain(runs, [None])):
                assert run is not None
                walk = partial(reader.walk, run, following)
                yield Span(partial(reader.key, run), walk, partial(reader.walk_alone, run))

    def frames(self) -> Iterator[Frame]:
        """Decode every frame."""
        with self._open() as container:
            stream = picture_stream(container, self.path)
            reader = Reader(self._timeline, stream, telemetry.parse([]), every_frame=True)
            runs = map(reader.oriented, self._runs(container, stream))
            for run, following in itertools.pairwise(itertools.chain(runs, [None])):
                assert run is not None
                yield from reader.walk(run, following)

    def outages(self) -> list[Outage]:
        """Return the holes in the time of the pictures read so far, as a recording of a broken feed has."""
        times = np.array(self._timeline.stamps[:]) * self._timeline.tick
        if len(times) < 2:
            return []
        times, steps = times - times[0], np.diff(times)
        holes = np.flatnonzero(steps > max(HOLE_S, HOLE_STEPS * np.median(steps)))
        cause = "Pictures are missing from the file"
        return [Outage(self.name, float(times[before]), float(times[before + 1]), cause) for before in holes]

    def lost_before(self, cause: str, lasted_s: float | None = None) -> list[Outage]:
        """Return an outage, of unknown length by default, up to the first whole picture, if one has been read."""
        first_s = self._timeline.first_whole_s
        return [Outage(self.name, first_s - (lasted_s or np.inf), first_s, cause)] if np.isfinite(first_s) else []

    def lost_after(self, cause: str) -> list[Outage]:
        """Return one from the last picture read."""
        stamps = self._timeline.stamps
        return [Outage(self.name, self._timeline.seconds(stamps[-1]), np.inf, cause)] if stamps else []

    def _runs(self, container: Any, stream: Any) -> Iterator[Run]:
        run, tick = Run(), self._timeline.tick
        stamps = self._timeline.stamps = []
        last, file_size = None, self.path.stat().st_size
        for packet in self._packets(container, stream):
            # A demuxer steps over damage in silence, which leaves a hole both in time and in the file.
            hole_s = (packet.pts - stamps[-1]) * tick if stamps else 0
            skipped = (packet.pos or 0) - (last.pos or 0) - last.size if last else 0
            if hole_s > HOLE_S and skipped / file_size > 0.4 * hole_s / max(self.duration_s, 1):
                self._timeline.damage = f"{self.name} is damaged: {hole_s:.0f} s of it are missing."
            if last is None and not packet.is_keyframe and container.format.name in ("mpegts", "flv"):
                self._timeline.joined_at = packet.pts
            last = packet
            age_s = abs(packet.pts - run.packets[0].pts) * tick if run.packets else 0
            if (packet.is_keyframe and age_s >= SHORTEST_SPAN_S) or run.size > LONGEST_SPAN_BYTES:
                yield run
                run = Run()
            run.packets.append(packet)
            run.size += packet.size
            if not packet.is_discard:  # frames before an edit list's start are decoded and never shown
                bisect.insort(stamps, packet.pts)
        if not stamps:
            raise InputError(f"{self.path} holds no pictures.")
        read_s = (stamps[-1] - stamps[0]) * tick + 1 / self.rate
        torn = container.format.name == "mpegts" and file_size % 188 and file_size % 192  # it states no length
        if read_s < self.duration_s - 0.5 or run.packets[-1].is_corrupt or torn:
            self._timeline.damage = f"{self.name} is cut short: it ends at {read_s:.0f} s."
        yield run


def picture_stream(container: Any, path: Path) -> Any:
    """Return the longest and largest stream: DJI files also hold a thumbnail stream, which may come first."""
    streams = [each for each in container.streams.video if each.codec_context and each.width]
    if not streams:
        raise InputError(f"{path} holds no video that can be decoded.")
    return max(streams, key=lambda each: (each.frames != 1, each.width * each.height))


def _why_unreadable(path: Path, error: av.FFmpegError) -> str:
    if isinstance(error, OSError):
        return f"{path} cannot be opened: {error.strerror}."
    with path.open("rb") as file:
        head = file.read(12)
    if head[4:8] == b"ftyp":
        return f"{path} has no index: the recording or the copy was cut off before its end, as when power is lost."
    if head and path.suffix.lower() in OTHER_SUFFIXES:
        return f"{path} is in a format that is not read. Convert it to MP4."
    return f"{path} is not a video." if head else f"{path} is empty."
