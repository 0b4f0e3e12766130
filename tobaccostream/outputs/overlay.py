"""Draw boxes, IDs and the running count on a picture, and write such pictures as a video."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.records import Labels, Size
from tobaccostream.support.storage import replacing

Colour = tuple[int, int, int]  # BGR
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
COLOURS = ((255, 184, 92), (0, 212, 255), WHITE)  # counted before, new, ahead
AHEAD = 2
LABELLED_PX = 17  # boxes smaller than this have no room for an ID
BOLD_PX = 28  # and larger ones get a thicker line
# A constant quantiser spares the encoder a trial of each frame, which takes a third of its time on smooth ground.
ENCODING = {"preset": "ultrafast", "qp": "28"}
TAGS_KEPT = 8192  # more than a picture has room for; each is a few kB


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
    if not inside.any():
        return image
    found, kinds, ids = found[inside].astype(np.int32), kinds[inside], ids[inside]
    typical = float(np.median(boxes.diameters(found)))
    outlines = found[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
    for kind, colour in enumerate(COLOURS):
        cv2.polylines(image, list(outlines[kinds == kind]), True, colour, 1 + (typical > BOLD_PX))
    if typical >= LABELLED_PX:
        text_scale = round(float(np.clip(typical / 110, 0.3, 0.7)), 1)
        for (left, top), kind, number in zip(found[:, :2].tolist(), kinds.tolist(), ids.tolist()):
            if number:
                tag = _tag(str(number), text_scale, BLACK, COLOURS[kind])
                _paste(tag, image, left, top - len(tag))
    return image


def captioned(image: np.ndarray, caption: str) -> np.ndarray:
    _paste(_tag(caption, max(image.shape) / 1100, WHITE, BLACK, thickness=2, padding=10), image, 0, 0)
    return image


@lru_cache(TAGS_KEPT)
def _tag(text: str, scale: float, ink: Colour, paper: Colour, thickness: int = 1, padding: int = 1) -> np.ndarray:
    """Return a picture of the text. A plant is in view for many frames, and pasting is quicker than writing."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, thickness)
    tag = np.full((height + 2 * padding + 1, width + 2 * padding + 1, 3), paper, np.uint8)
    origin = padding, padding + height
    return cv2.putText(tag, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, thickness, cv2.LINE_AA)


def _paste(tag: np.ndarray, image: np.ndarray, left: int, top: int) -> None:
    """Keep the tag inside the picture, so that the ID of a plant at the edge can be read."""
    left, top = max(min(left, image.shape[1] - tag.shape[1]), 0), max(top, 0)
    place = image[top : top + len(tag), left : left + tag.shape[1]]
    place[:] = tag[: len(place), : place.shape[1]]


def as_video(image: np.ndarray) -> av.VideoFrame:
    """Convert a picture with even sides for the encoder, several times as fast as FFmpeg would."""
    return av.VideoFrame.from_ndarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), "yuv420p")


def write_video(frames: Iterable[av.VideoFrame], path: Path, rate: float, size: Size) -> Iterator[None]:
    """Yield after each frame. The file appears only if this is run to its end."""
    with replacing(path) as partial, av.open(f"file:{partial}", "w", "mp4") as container:
        stream: Any = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), ENCODING)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        stream.thread_type = "FRAME"  # slices would leave the cores waiting for each other at every frame
        for frame in frames:
            container.mux(stream.encode(frame))
            yield
        container.mux(stream.encode())
