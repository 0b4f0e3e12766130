"""Turn FFmpeg's decoded pictures into frames."""

from collections.abc import Callable

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tobaccostream.records import Fix, Frame, Shot, Size


def as_frame(picture: av.VideoFrame, source: str, index: int, time_s: float, turns: int, fix: Fix) -> Frame:
    """`turns` is how many quarter turns anticlockwise set the picture upright: FFmpeg reports and never applies it."""
    size = (picture.height, picture.width) if turns % 2 else (picture.width, picture.height)
    return Frame(Shot(source, index, time_s, size, fix), _renderer(picture, turns))


def _renderer(picture: av.VideoFrame, turns: int) -> Callable[[Size], np.ndarray]:
    def render(size: Size) -> np.ndarray:
        width, height = size[::-1] if turns % 2 else size
        method = "AREA" if width < picture.width else "BICUBIC"
        # A frame's own reformatter is not safe to share between threads.
        scaled = VideoReformatter().reformat(picture, width, height, "bgr24", interpolation=method, threads=1)
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns))

    return render
