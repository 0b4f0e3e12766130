"""Draw the plants on frames that were not looks, by carrying a look's boxes through the camera's motion."""

import bisect
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from tobaccostream import geometry
from tobaccostream.looks import features
from tobaccostream.outputs import overlay
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline.files import Files
from tobaccostream.records import Detections, Frame, Labels, Look, Size, Survey, sighted
from tobaccostream.sources.video import Video
from tobaccostream.support import limits
from tobaccostream.support.threads import mapped, threaded

VIDEO_PX, PHOTO_PX = 1920, 4096


def as_look(frame: Frame) -> Look:
    """Return a frame that was not searched, with the texture that ties it to those that were."""
    return Look(frame.shot, Detections(), features.read(features.glance(frame), frame.shot.size))


def motion(look: Look, to: Look) -> np.ndarray | None:
    """Return the transform from one picture's pixels to the other's, if they can be registered."""
    same = (look.shot.source, look.shot.index) == (to.shot.source, to.shot.index)
    return np.eye(3) if same else features.motion_between(look.texture, to.texture, to.shot.size)


def carried(moves: list[tuple[np.ndarray | None, Labels]]) -> Labels:
    """Carry each look's plants by its motion, where that is known. A plant in several comes from the first."""
    shown = Labels(np.empty((0, 4)), np.empty(0, int), np.empty(0, bool))
    for move, labels in moves:
        if move is not None:
            extra = labels[~np.isin(labels.id, shown.id)]
            shown += replace(extra, box=geometry.project_boxes(move, extra.box))
    return shown


def drawn(frame: Frame, looks: list[tuple[Look, Labels]], size: Size, caption: str) -> np.ndarray:
    """Return the frame at `size`, with the plants of those looks that it can be registered to."""
    own = as_look(frame)
    plants = carried([(motion(look, own), labels) for look, labels in looks])
    return overlay.captioned(overlay.draw(frame.render(size), frame.shot.size, plants), caption)


def annotate(footage: Files, survey: Survey, folder: Path) -> Generator[None, None, None]:
    """Write `annotated.mp4` from the videos and an `annotated` folder from the photos, with the final IDs.

    Yield after each picture.
    """
    assert survey.field_map.evidence is not None
    looks, labels = survey.field_map.evidence.looks, list(_final_labels(survey))
    counts = np.cumsum([each.new.sum() for each in labels])
    mark = " (not reliable)" if "count" in survey.summary["unreliable_figures"] else ""
    by_source: dict[str, list[int]] = {}
    for number, look in enumerate(looks):
        by_source.setdefault(look.shot.source, []).append(number)

    def picture(frame: Frame, size: Size) -> np.ndarray:
        own = by_source.get(frame.shot.source, [])
        later = bisect.bisect_left(own, frame.shot.index, key=lambda number: looks[number].shot.index)
        near = sorted(own[max(later - 1, 0) : later + 1], key=lambda n: abs(looks[n].shot.index - frame.shot.index))
        count = counts[max(near)] if near else 0
        return drawn(frame, [(looks[number], labels[number]) for number in near], size, f"{count:,} plants{mark}")

    def frames(videos: list[Video]) -> Iterator[Frame]:
        for video in videos:
            yield from video.frames()

    if footage.videos:
        size = overlay.fitted(looks[0].shot.size, VIDEO_PX)
        with closing(threaded(frames(footage.videos), 4, "decoder")) as decoded:
            images = mapped(lambda frame: picture(frame, size), decoded, limits.WORKERS)
            yield from overlay.write_video(images, folder / "annotated.mp4", footage.videos[0].rate, size)
    for frame in footage.photos.frames() if footage.photos.photos else ():
        path = folder / "annotated" / Path(frame.shot.source).with_suffix(".jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(picture(frame, overlay.fitted(frame.shot.size, PHOTO_PX))))
        yield


def _final_labels(survey: Survey) -> Iterator[Labels]:
    """Yield the survey's plants that each look detected."""
    shown: set[int] = set()
    for seen in sighted.by_look(survey.field_map, survey.plants):
        ids = seen.id.tolist()
        yield Labels(seen.box, seen.id, np.array([each not in shown for each in ids], bool))
        shown.update(ids)
