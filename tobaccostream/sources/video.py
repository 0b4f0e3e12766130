"""A video file, read as spans between key frames so that most frames need never be decoded."""

import bisect
import itertools
import math
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.codec.hwaccel import HWAccel

from tobaccostream.errors import InputError
from tobaccostream.records import Frame, Outage, Span
from tobaccostream.sources import telemetry
from tobaccostream.sources.pictures import as_frame, orientation
from tobaccostream.sources.telemetry import Telemetry
from tobaccostream.support import limits
from tobaccostream.support.threads import mapped

SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".avi", ".flv", ".3gp"}
OTHER_SUFFIXES = {".wmv", ".mpg", ".mpeg", ".vob", ".mxf", ".ogv", ".h264", ".h265", ".hevc"}  # named, not skipped
STILL_BRANDS = {"heic", "heix", "mif1", "avif"}  # FFmpeg would open each tile of such a photo as a video
# Playlists and concat scripts are left out: they make FFmpeg open other files and addresses.
FORMATS = {"format_whitelist": "mov,matroska,mpegts,avi,flv", "protocol_whitelist": "file"}
SHORTEST_SPAN_S = 0.6  # key frames closer than this are not each worth a look
LONGEST_SPAN_BYTES = 48_000_000
HOLE_S, HOLE_STEPS = 0.5, 3  # pictures are missing where two lie this long apart, and this many of the usual step


@dataclass
class _Run:
    """The packets from one key frame to the next."""

    packets: list[av.Packet] = field(default_factory=list)
    key: Frame | None = None
    size: int = 0


class _CardFailed(Exception):
    """The GPU's decoder failed, as when its memory runs out. Only the CPU's can tell whether the file is damaged."""


class Video:
    """Opening checks that the file is a video; `spans` reads it. `damage` then says what was wrong with it."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or path.name
        self.damage: str | None = None
        self._stamps: list[int] = []
        self._joined_late = False  # it begins between key frames, as a feed's recording may, with no picture at first
        with self._open() as container:
            if container.metadata.get("major_brand") in STILL_BRANDS:
                raise InputError(f"{path} is a photo, not a video. Give it the suffix .heic or .avif.")
            stream = _picture_stream(container, path)
            self._tick = float(stream.time_base)
            self.size = stream.width, stream.height
            self.rate = float(stream.guessed_rate or 30)
            whole = (container.duration or 0) / av.time_base
            self.duration_s = float(stream.duration * stream.time_base) if stream.duration else whole
            self.created = container.metadata.get("creation_time")
            self._subtitle_tracks = [each.index for each in container.streams.subtitles]
            self._data_tracks = [each.index for each in container.streams.data]
        limits.require_picture(path, *self.size)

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
            self.damage = f"{self.name} could not be read to its end."

    def spans(self, cuda: bool = False) -> Iterator[Span]:
        track = self.telemetry[0]
        with self._open() as container:
            stream = _picture_stream(container, self.path)
            reader = _Reader(self, stream, track, cuda=cuda)
            runs = mapped(reader.with_key, map(reader.oriented, self._runs(container, stream)), limits.WORKERS)
            for run, following in itertools.pairwise(itertools.chain(runs, [None])):
                assert run is not None
                yield Span(run.key, partial(reader.walk, run, following is None or following.key is not None))

    def frames(self) -> Iterator[Frame]:
        """Decode every frame."""
        with self._open() as container:
            stream = _picture_stream(container, self.path)
            reader = _Reader(self, stream, telemetry.parse([]), every_frame=True)
            runs = map(reader.oriented, self._runs(container, stream))
            for run, following in itertools.pairwise(itertools.chain(runs, [None])):
                assert run is not None
                yield from reader.walk(run, following is None)

    def outages(self) -> list[Outage]:
        """Return the holes in the time of the pictures read so far, as a recording of a broken feed has."""
        times = np.array(self._stamps[:]) * self._tick
        if len(times) < 2:
            return []
        times, steps = times - times[0], np.diff(times)
        holes = np.flatnonzero(steps > max(HOLE_S, HOLE_STEPS * np.median(steps)))
        cause = "Pictures are missing from the file"
        return [Outage(self.name, float(times[before]), float(times[before + 1]), cause) for before in holes]

    def _runs(self, container: Any, stream: Any) -> Iterator[_Run]:
        run, tick = _Run(), self._tick
        self._stamps = []
        last, file_size = None, self.path.stat().st_size
        for packet in self._packets(container, stream):
            # A demuxer steps over damage in silence, which leaves a hole both in time and in the file.
            hole_s = (packet.pts - self._stamps[-1]) * tick if self._stamps else 0
            skipped = (packet.pos or 0) - (last.pos or 0) - last.size if last else 0
            if hole_s > HOLE_S and skipped / file_size > 0.4 * hole_s / max(self.duration_s, 1):
                self.damage = f"{self.name} is damaged: {hole_s:.0f} s of it are missing."
            if last is None:
                self._joined_late = not packet.is_keyframe and container.format.name in ("mpegts", "flv")
            last = packet
            age_s = abs(packet.pts - run.packets[0].pts) * tick if run.packets else 0
            if (packet.is_keyframe and age_s >= SHORTEST_SPAN_S) or run.size > LONGEST_SPAN_BYTES:
                yield run
                run = _Run()
            run.packets.append(packet)
            run.size += packet.size
            if not packet.is_discard:  # frames before an edit list's start are decoded and never shown
                bisect.insort(self._stamps, packet.pts)
        if not self._stamps:
            raise InputError(f"{self.path} holds no pictures.")
        read_s = (self._stamps[-1] - self._stamps[0]) * tick + 1 / self.rate
        torn = container.format.name == "mpegts" and file_size % 188 and file_size % 192  # it states no length
        if read_s < self.duration_s - 0.5 or run.packets[-1].is_corrupt or torn:
            self.damage = f"{self.name} is cut short: it ends at {read_s:.0f} s."
        yield run


class _Reader:
    """The decoders of one pass: one a worker for lone key frames, and one that walks."""

    def __init__(
        self, video: Video, stream: Any, track: Telemetry, every_frame: bool = False, cuda: bool = False
    ) -> None:
        self.video, self.track = video, track
        source = stream.codec_context
        self.codec, self.extradata, self.pixel_format = source.name, source.extradata, source.pix_fmt
        self.source, source.thread_count, source.options = source, 1, {}
        self.orientation: tuple[int, bool] | None = None
        self.pixel_aspect = stream.sample_aspect_ratio  # the container's, or else the codec's
        self.lone = threading.local()
        self.first_picture = math.inf  # its time stamp
        # AVI stamps packets in decoding order, so there pictures are stamped as they come out, and none may be skipped.
        self.restamp = stream.container.format.name == "avi"
        self.unshown: deque[int] = deque()
        self.skipped = "DEFAULT" if every_frame or self.restamp else "NONREF"
        self._start_walker(cuda)

    def _start_walker(self, cuda: bool) -> None:
        self.walker, self.walking = self._decoder(cuda), False
        self.walker.thread_type, self.walker.thread_count = "AUTO", limits.WORKERS + 1
        self.walker.skip_frame = self.skipped

    def _decoder(self, cuda: bool = False) -> Any:
        """Ask for the card's decoder if `cuda`. Lone key frames never do: starting it costs more than they save."""
        try:
            decoder: Any = av.CodecContext.create(self.codec, "r", HWAccel("cuda") if cuda else None)
        except (av.FFmpegError, RuntimeError, ValueError):
            decoder = av.CodecContext.create(self.codec, "r")
        decoder.extradata, (decoder.width, decoder.height), decoder.thread_count = self.extradata, self.video.size, 1
        if self.pixel_format:
            decoder.pix_fmt = self.pixel_format
        return decoder

    def oriented(self, run: _Run) -> _Run:
        """Give the first key frame to the stream's own decoder, the only one that is told the rotation."""
        return self._decode_key(run, self.source) if self.orientation is None else run

    def with_key(self, run: _Run) -> _Run:
        if not hasattr(self.lone, "decoder"):
            self.lone.decoder = self._decoder()
        return run if run.key else self._decode_key(run, self.lone.decoder)

    def _decode_key(self, run: _Run, decoder: Any) -> _Run:
        """Decode the run's first packet alone. Intra refresh marks key frames that give no picture this way."""
        if run.packets[0].is_keyframe:
            pictures = self._decode(decoder, run.packets[0]) + self._decode(decoder, None)
            decoder.flush_buffers()
            if pictures and pictures[0].pict_type == av.video.frame.PictureType.I:
                self.orientation = self.orientation or orientation(pictures[0])
                run.key = self._frame(pictures[0], decoder)
        return run

    def walk(self, run: _Run, drain: bool) -> Iterator[Frame]:
        """Decode the run. Unless it is drained, the next run's walk carries on from this one."""
        shown = -1
        try:
            for frame in self._walk(run, drain):
                shown = frame.shot.index
                yield frame
        except _CardFailed:
            self._start_walker(cuda=False)
            yield from (frame for frame in self._walk(run, drain) if frame.shot.index > shown)

    def _walk(self, run: _Run, drain: bool) -> Iterator[Frame]:
        if not self.walking:
            self.walker.flush_buffers()
            self.unshown.clear()
        self.walking = False
        for packet in [*run.packets, *[None] * drain]:
            if packet is not None and self.restamp:
                self.unshown.append(packet.pts or 0)
            for picture in self._decode(self.walker, packet):
                picture.pts = self.unshown.popleft() if self.unshown else picture.pts
                yield self._frame(picture, self.walker)
        self.walking = not drain

    def _decode(self, decoder: Any, packet: Any) -> list[av.VideoFrame]:
        try:
            pictures = decoder.decode(packet)
            if not any(picture.is_corrupt for picture in pictures):
                self.first_picture = min([self.first_picture, *(picture.pts or 0 for picture in pictures)])
                return pictures
        except av.FFmpegError:
            pass
        if decoder is self.walker and decoder.is_hwaccel:
            raise _CardFailed
        if packet is None or (self.video._joined_late and packet.pts < self.first_picture):
            return []
        if not self.video.damage:
            self.video.damage = f"{self.video.name} is damaged near {self._time(packet.pts):.0f} s."
        return []

    def _time(self, stamp: int) -> float:
        return (stamp - self.video._stamps[0]) * self.video._tick

    def _frame(self, picture: av.VideoFrame, decoder: Any) -> Frame:
        stamp = picture.pts or 0
        index, time_s = bisect.bisect_left(self.video._stamps, stamp), self._time(stamp)
        turns, mirrored = self.orientation or (0, False)
        # What the file states at its start does not hold for a part of another size that was joined on.
        as_stated = (picture.width, picture.height) == self.video.size
        aspect = self.pixel_aspect if as_stated else decoder.sample_aspect_ratio
        return as_frame(picture, self.video.name, index, time_s, turns, self.track.at(time_s), aspect, mirrored)


def _picture_stream(container: Any, path: Path) -> Any:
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
