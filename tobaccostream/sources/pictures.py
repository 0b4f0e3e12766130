"""Turn FFmpeg's decoded pictures into frames, shaped as a player shows them. FFmpeg reports that and never does it."""

import math
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tobaccostream.records import Fix, Frame, Shot, Size
from tobaccostream.support import limits

SQUARE_WITHIN = 0.005  # scaling to even sides leaves a pixel aspect this far from 1, which no figure would show


def orientation(picture: av.VideoFrame) -> tuple[int, bool]:
    """Return the quarter turns anticlockwise that set the picture upright, and whether it is then mirrored."""
    stated = picture.side_data.get("DISPLAYMATRIX")
    if stated is None:
        return 0, False
    (a, b), (c, d) = np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2].tolist()
    mirrored = a * d < b * c
    return round(-math.degrees(math.atan2(b, -a if mirrored else a)) / 90), mirrored


def as_frame(
    picture: av.VideoFrame,
    source: str,
    index: int,
    time_s: float,
    turns: int,
    fix: Fix,
    pixel_aspect: Fraction | None = None,
    mirrored: bool = False,
) -> Frame:
    """`pixel_aspect` is a stored pixel's width over its height. `turns` and `mirrored` are those of `orientation`."""

    def turned(size: Size) -> Size:
        return size[::-1] if turns % 2 else size

    def render(size: Size) -> np.ndarray:
        width, height = turned(size)
        method = "AREA" if width < picture.width or height < picture.height else "BICUBIC"
        # A frame's own reformatter is not safe to share between threads.
        scaled = VideoReformatter().reformat(picture, width, height, "bgr24", interpolation=method, threads=1)
        upright = np.rot90(scaled.to_ndarray(), turns)
        return np.ascontiguousarray(upright[:, ::-1] if mirrored else upright)

    shown = turned(_in_square_pixels(picture.width, picture.height, float(pixel_aspect or 1)))
    limits.require_picture(source, *shown)
    return Frame(Shot(source, index, time_s, shown, fix), render)


def _in_square_pixels(width: int, height: int, aspect: float) -> Size:
    """Stretch the squeezed side, so that no detail is lost."""
    if abs(aspect - 1) < SQUARE_WITHIN:
        return width, height
    return (round(width * aspect), height) if aspect > 1 else (width, round(height / aspect))
