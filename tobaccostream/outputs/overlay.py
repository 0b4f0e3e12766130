"""Draw boxes, IDs and the running count on a picture, and write such pictures as a video."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import supervision

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.records import Labels, Size
from tobaccostream.support.storage import replacing

COLOURS = supervision.ColorPalette.from_hex(["#5cb8ff", "#ffd400", "#ffffff"])  # counted before, new, ahead
AHEAD = 2
LABELLED_PX = 17  # boxes smaller than this have no room for an ID


def fitted(size: Size, longest: int) -> Size:
    return geometry.scaled_size(size, min(longest / max(size), 1))


def draw(image: np.ndarray, source: Size, plants: Labels, ahead: np.ndarray | None = None) -> np.ndarray:
    """Annotate `image` in place, with boxes in the pixels of its `source`.

    An ID of 0 is a plant that is not yet confirmed, and the boxes `ahead` are not yet counted.
    """
    size, ahead = (image.shape[1], len(image)), np.empty((0, 4)) if ahead is None else ahead
    found = np.vstack([ahead, plants.box]) * np.tile(np.divide(size, source), 2)
    kinds, ids = np.r_[np.full(len(ahead), AHEAD), plants.new], np.r_[np.zeros(len(ahead), int), plants.id]
    inside = geometry.margin(boxes.centres(found), size) > 0
    shown = supervision.Detections(found[inside], class_id=kinds[inside], tracker_id=ids[inside])
    typical = float(np.median(boxes.diameters(found[inside]))) if inside.any() else 0
    supervision.BoxAnnotator(COLOURS, thickness=1 + (typical > 28)).annotate(image, shown)
    if typical >= LABELLED_PX:
        named: Any = shown[ids[inside] > 0]
        text_scale = float(np.clip(typical / 110, 0.3, 0.7))
        labels = supervision.LabelAnnotator(
            COLOURS, text_color=supervision.Color.BLACK, text_scale=text_scale, text_padding=1
        )
        labels.annotate(image, named, list(map(str, named.tracker_id)))
    return image


def captioned(image: np.ndarray, caption: str) -> np.ndarray:
    scale = max(image.shape) / 1100
    (width, height), _ = cv2.getTextSize(caption, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)
    middle = supervision.Point(width // 2 + 10, height // 2 + 10)
    supervision.draw_text(
        image, caption, middle, supervision.Color.WHITE, scale, 2, background_color=supervision.Color.BLACK
    )
    return image


def as_video(image: np.ndarray) -> av.VideoFrame:
    """Convert a picture with even sides for the encoder, several times as fast as FFmpeg would."""
    return av.VideoFrame.from_ndarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), "yuv420p")


def write_video(frames: Iterable[av.VideoFrame], path: Path, rate: float, size: Size) -> Iterator[None]:
    """Yield after each frame. The file appears only if this is run to its end."""
    with replacing(path) as partial, av.open(f"file:{partial}", "w", "mp4") as container:
        options = {"preset": "ultrafast", "crf": "24"}
        stream: Any = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        for frame in frames:
            container.mux(stream.encode(frame))
            yield
        container.mux(stream.encode())
