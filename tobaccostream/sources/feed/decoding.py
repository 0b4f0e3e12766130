"""Decode a stream from any packet on, and give only the pictures that are whole."""

from contextlib import suppress
from fractions import Fraction
from itertools import dropwhile
from typing import Any

import av
import numpy as np

from tobaccostream.sources.feed.units import SYNTAXES

SPOILT_PICTURES = 4  # as many as a live encoder keeps to predict from
COMPARED_SIZE, SAME_LEVELS, DIFFERING_SHARE = (160, 90), 12, 0.002


class Decoder:
    """Joined between key frames, a decoder paints changes onto grey until the whole picture has been sent again.

    FFmpeg knows that moment by a key frame or a recovery point, but some senders refresh the picture and mark neither.
    So a twin decodes the same packets onto black. Once the two agree, nothing is left of what they made up.
    """

    def __init__(self, codec: str, header: bytes) -> None:
        self._context = _context(codec, header)
        self._twin: Any = _context(codec, header)  # None once the pictures are whole
        self._spoilt, self._agreed = 0, False
        self._needs_key = codec not in SYNTAXES  # other decoders do not flag a picture that is half made

    @property
    def pixel_aspect(self) -> Fraction | None:
        return self._context.sample_aspect_ratio or None

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        """Return the whole pictures that the packet completes. None asks for those still held back."""
        pictures = _decoded(self._context, packet)
        if self._needs_key:
            pictures = list(dropwhile(lambda picture: not picture.key_frame, pictures))
            self._needs_key = not pictures
        if vouched_for := [picture for picture in pictures if not picture.is_corrupt]:
            self._twin, self._agreed = None, False
            return vouched_for
        if pictures and self._twin and self._twin_agrees(packet, pictures[-1]):
            self._twin, self._agreed = None, True
        return pictures if self._agreed else []

    def _twin_agrees(self, packet: av.Packet | None, picture: av.VideoFrame) -> bool:
        if self._context.has_b_frames:  # a picture comes out too late to spoil those that build on it
            return False
        for twin in _decoded(self._twin, packet):
            if self._spoilt >= SPOILT_PICTURES:
                return bool((abs(_small(picture) - _small(twin)) > SAME_LEVELS).mean() < DIFFERING_SHARE)
            brightness = twin.planes[0]  # the memory that the twin predicts its next picture from
            brightness.update(bytes(brightness.buffer_size))
            self._spoilt += 1
        return False


def _context(codec: str, header: bytes) -> Any:
    context: Any = av.CodecContext.create(codec, "r")
    # Frame threads would each add a frame of delay, and slice threads turn the mending of broken packets off.
    context.extradata, context.thread_count = header, 1
    context.flags2 |= av.codec.context.Flags2.show_all
    return context


def _decoded(context: Any, packet: av.Packet | None) -> list[av.VideoFrame]:
    with suppress(av.FFmpegError):
        return list(context.decode(packet))
    return []


def _small(picture: av.VideoFrame) -> np.ndarray:
    return picture.reformat(*COMPARED_SIZE, "gray").to_ndarray().astype(int)
