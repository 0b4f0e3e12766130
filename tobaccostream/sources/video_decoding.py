"""Decode the runs of a video file: a key frame alone, or a walk through the run."""

import bisect
import heapq
import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import av
from av.codec.hwaccel import HWAccel

from tobaccostream.records import Frame, Size
from tobaccostream.sources.feed.decoding import Decoder
from tobaccostream.sources.pictures import as_frame, orientation
from tobaccostream.sources.telemetry import Telemetry
from tobaccostream.support import limits

FEED_CODECS = ("h264", "hevc")  # others do not flag a half-made picture, so with them only a key frame will do


@dataclass
class Timeline:
    """What reading a file's packets has shown of it so far."""

    name: str
    size: Size  # as stored
    tick: float  # seconds in a unit of its time stamps
    stamps: list[int] = field(default_factory=list)  # of its pictures, in order
    joined_at: int | None = None  # the first packet's stamp, if that is between key frames, as in a feed's recording
    first_whole_s: float = math.inf
    damage: str | None = None

    def seconds(self, stamp: int) -> float:
        return (stamp - self.stamps[0]) * self.tick

    def damaged_near(self, stamp: int) -> None:
        self.damage = self.damage or f"{self.name} is damaged near {self.seconds(stamp):.0f} s."


@dataclass
class Run:
    """The packets from one key frame to the next."""

    packets: list[av.Packet] = field(default_factory=list)
    size: int = 0
    key: Frame | None = None
    key_tried: bool = False
    key_damaged: bool = False  # told only if the run is walked, as what is decoded ahead depends on the cores
    decoder: Any = None  # that has decoded the key frame and can go on from it, which spares decoding it again
    lock: threading.Lock = field(default_factory=threading.Lock)


class _CardFailed(Exception):
    """The GPU's decoder failed, as when its memory runs out. Only the CPU's can tell whether the file is damaged."""


class Reader:
    """The decoders of one pass: one for each run's key frame, and one that walks from run to run."""

    def __init__(
        self, timeline: Timeline, stream: Any, track: Telemetry, every_frame: bool = False, cuda: bool = False
    ) -> None:
        self.timeline, self.track = timeline, track
        source = stream.codec_context
        self.codec, self.extradata, self.pixel_format = source.name, source.extradata, source.pix_fmt
        self.source, source.thread_count, source.options = source, 1, {}
        self.orientation: tuple[int, bool] | None = None
        self.pixel_aspect = stream.sample_aspect_ratio  # the container's, or else the codec's
        # AVI stamps packets in decoding order, so there pictures are stamped as they come out, and none may be skipped.
        self.restamp = stream.container.format.name == "avi"
        # If it reorders them, only a walk from its start tells which frame a later key frame is.
        self.only_walked = self.restamp and source.has_b_frames
        self.unshown: list[int] = []
        self.every_frame = every_frame
        self.skipped = "DEFAULT" if every_frame or self.restamp else "NONREF"
        self._start_walker(cuda)
        self.joining: Decoder | None = None  # walks a feed's recording, as the feed was walked, until a key frame
        self.joined = False  # it has given a picture

    def _start_walker(self, cuda: bool) -> None:
        self.walker, self.walking = self._decoder(cuda), False
        self.walker.thread_type, self.walker.thread_count = "AUTO", limits.DECODERS + 1
        self.walker.skip_frame = self.skipped

    def _decoder(self, cuda: bool = False) -> Any:
        """Ask for the card's decoder if `cuda`. Lone key frames never do: starting it costs more than they save."""
        try:
            decoder: Any = av.CodecContext.create(self.codec, "r", HWAccel("cuda") if cuda else None)
        except (av.FFmpegError, RuntimeError, ValueError):
            decoder = av.CodecContext.create(self.codec, "r")
        decoder.extradata, (decoder.width, decoder.height), decoder.thread_count = self.extradata, self.timeline.size, 1
        if self.pixel_format:
            decoder.pix_fmt = self.pixel_format
        return decoder

    def oriented(self, run: Run) -> Run:
        """Give the first key frame to the stream's own decoder, the only one that is told the rotation."""
        if self.orientation is None:
            self._decode_key(run, self.source)
        return run

    def key(self, run: Run) -> Frame | None:
        with run.lock:
            if not run.key_tried:
                self._decode_key(run, self._decoder())
        return run.key

    def _decode_key(self, run: Run, decoder: Any) -> None:
        """Decode the run's first packet alone. Intra refresh marks key frames that give no picture this way."""
        run.key_tried = True
        if not run.packets[0].is_keyframe or (self.only_walked and decoder is not self.source):
            return
        sound = self._sound_pictures(decoder, run.packets[0])
        pictures, run.key_damaged = sound or [], sound is None
        can_go_on = bool(pictures) and decoder is not self.source
        if not can_go_on:  # a stream that reorders its frames holds each back until it is told that no more will come
            pictures += self._decode(decoder, None)
            decoder.flush_buffers()
        if pictures and not run.key_damaged and pictures[0].pict_type == av.video.frame.PictureType.I:
            self.orientation = self.orientation or orientation(pictures[0])
            run.key, run.decoder = self._frame(pictures[0], decoder), decoder if can_go_on else None

    def walk_alone(self, run: Run) -> Iterator[Frame]:
        """Decode a run between two key frames. One thread decodes no frame ahead, so it wastes none if left early."""
        key, decoder, run.decoder = self.key(run), run.decoder, None
        packets = run.packets
        self._tell_of_key(run)
        if key and decoder:
            yield key
            packets = packets[1:]
        decoder = decoder or self._decoder()
        decoder.skip_frame = self.skipped
        yield from self._frames(decoder, [*packets, None], [])

    def walk(self, run: Run, following: Run | None) -> Iterator[Frame]:
        """Decode the run. If the following one has no key frame, its walk carries on from this one."""
        shown, drain = -1, following is None or (not self.every_frame and self.key(following) is not None)
        self._tell_of_key(run)
        try:
            for frame in self._walk(run, drain):
                shown = frame.shot.index
                yield frame
        except _CardFailed:
            self._start_walker(cuda=False)
            yield from (frame for frame in self._walk(run, drain) if frame.shot.index > shown)

    def _tell_of_key(self, run: Run) -> None:
        if run.key_damaged:
            self.timeline.damaged_near(run.packets[0].pts or 0)

    def _walk(self, run: Run, drain: bool) -> Iterator[Frame]:
        if not self.walking:
            self.walker.flush_buffers()
            self.unshown.clear()
        self.walking = False
        if run.key:
            self.joining = None
        elif run.packets[0].pts == self.timeline.joined_at and self.codec in FEED_CODECS:
            self.joining, self.joined = Decoder(self.codec, self.extradata or b""), False
        yield from self._frames(self.walker, [*run.packets, *[None] * drain], self.unshown, self.joining)
        self.walking = not drain

    def _frames(
        self, decoder: Any, packets: list[Any], unshown: list[int], joining: Decoder | None = None
    ) -> Iterator[Frame]:
        """`unshown` is a heap of the stamps of the packets that the decoder has taken and given no picture for."""
        for packet in packets:
            if packet is not None and self.restamp:
                heapq.heappush(unshown, packet.pts or 0)
            for picture in self._join(joining, packet) if joining else self._decode(decoder, packet):
                picture.pts = heapq.heappop(unshown) if unshown else picture.pts
                yield self._frame(picture, decoder)

    def _sound_pictures(self, decoder: Any, packet: Any) -> list[av.VideoFrame] | None:
        """Return None if the packet is damaged."""
        try:
            pictures = decoder.decode(packet)
        except av.FFmpegError:
            return None
        return None if any(picture.is_corrupt for picture in pictures) else pictures

    def _decode(self, decoder: Any, packet: Any) -> list[av.VideoFrame]:
        if (pictures := self._sound_pictures(decoder, packet)) is not None:
            return pictures
        if decoder is self.walker and decoder.is_hwaccel:
            raise _CardFailed
        if packet is not None:
            self.timeline.damaged_near(packet.pts)
        return []

    def _join(self, decoder: Decoder, packet: Any) -> list[av.VideoFrame]:
        """Packets give no picture until the whole of one has been sent. Only after that is it damage."""
        pictures = decoder.decode(packet)
        if packet is not None and self.joined and (packet.is_corrupt or not pictures):
            self.timeline.damaged_near(packet.pts)
        self.joined = self.joined or bool(pictures)
        return pictures

    def _frame(self, picture: av.VideoFrame, decoder: Any) -> Frame:
        stamp = picture.pts or 0
        index, time_s = bisect.bisect_left(self.timeline.stamps, stamp), self.timeline.seconds(stamp)
        self.timeline.first_whole_s = min(self.timeline.first_whole_s, time_s)
        turns, mirrored = self.orientation or (0, False)
        # What the file states at its start does not hold for a part of another size that was joined on.
        as_stated = (picture.width, picture.height) == self.timeline.size
        aspect = self.pixel_aspect if as_stated else decoder.sample_aspect_ratio
        return as_frame(picture, self.timeline.name, index, time_s, turns, self.track.at(time_s), aspect, mirrored)
