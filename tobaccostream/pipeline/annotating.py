"""Write the footage again with the survey's boxes, IDs and running count."""

import bisect
import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tobaccostream.outputs import overlay
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline import replay
from tobaccostream.pipeline.files import Files
from tobaccostream.records import Frame, Labels, Shot, Size, Survey, sighted
from tobaccostream.support import limits
from tobaccostream.support.threads import mapped, threaded

VIDEO_PX, PHOTO_PX = 1920, 4096
GLIDE_S = 0.17  # between the frames that are registered: a drone's sway is as good as straight for this long


class Annotator:
    """Knows which plants belong on any frame of the footage."""

    def __init__(self, survey: Survey) -> None:
        assert survey.field_map.evidence is not None
        self._looks, self._labels = survey.field_map.evidence.looks, list(_final_labels(survey))
        self._counts = np.cumsum([each.new.sum() for each in self._labels])
        self._mark = " (not reliable)" if "count" in survey.summary["unreliable_figures"] else ""
        self._by_source: dict[str, list[int]] = {}
        for number, look in enumerate(self._looks):
            self._by_source.setdefault(look.shot.source, []).append(number)

    def plants(self, frame: Frame) -> Labels:
        near = self._near(frame.shot)
        if len(near) == 1 and self._looks[near[0]].shot.index == frame.shot.index:  # as every photo is
            return self._labels[near[0]]
        own = replay.as_look(frame)
        return replay.carried([(replay.motion(self._looks[n], own), self._labels[n]) for n in near])

    def along(self, frames: Iterable[Frame], every: int) -> Iterator[tuple[Frame, Labels]]:
        """Yield one video's frames with their plants. Boxes glide between the frames that are registered."""
        rest, before = iter(frames), None
        while run := list(itertools.islice(rest, 1 if before is None else every)):
            after = self.plants(run[-1])
            for number, frame in enumerate(run[:-1], 1):
                glided = None if before is None else _glided(before, after, number / len(run))
                yield frame, self.plants(frame) if glided is None else glided
            yield run[-1], after
            before = after

    def picture(self, frame: Frame, plants: Labels, size: Size) -> np.ndarray:
        count = self._counts[max(near)] if (near := self._near(frame.shot)) else 0
        drawn = overlay.draw(frame.render(size), frame.shot.size, plants)
        return overlay.captioned(drawn, f"{count:,} plants{self._mark}")

    def _near(self, shot: Shot) -> list[int]:
        """Return the looks on either side of a frame, the nearer first."""
        own = self._by_source.get(shot.source, [])
        later = bisect.bisect_left(own, shot.index, key=lambda number: self._looks[number].shot.index)
        return sorted(own[max(later - 1, 0) : later + 1], key=lambda n: abs(self._looks[n].shot.index - shot.index))


def annotate(footage: Files, survey: Survey, folder: Path) -> Generator[None, None, None]:
    """Write `annotated.mp4` from the videos and an `annotated` folder from the photos. Yield after each picture."""
    annotator = Annotator(survey)
    if footage.videos:
        size = overlay.fitted(survey.field_map.shots[0].size, VIDEO_PX)
        labelled = (
            pair for video in footage.videos for pair in annotator.along(video.frames(), int(GLIDE_S * video.rate) or 1)
        )
        with closing(threaded(labelled, 4, "decoder")) as decoded:
            frames = mapped(lambda pair: overlay.as_video(annotator.picture(*pair, size)), decoded, limits.WORKERS)
            yield from overlay.write_video(frames, folder / "annotated.mp4", footage.videos[0].rate, size)
    if footage.photos.photos:
        yield from mapped(partial(_write_photo, annotator, folder), footage.photos.frames(), limits.WORKERS)


def _write_photo(annotator: Annotator, folder: Path, frame: Frame) -> None:
    path = folder / "annotated" / Path(frame.shot.source).with_suffix(".jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    size = overlay.fitted(frame.shot.size, PHOTO_PX)
    path.write_bytes(jpeg(annotator.picture(frame, annotator.plants(frame), size)))


def _glided(before: Labels, after: Labels, share: float) -> Labels | None:
    """Return the plants of both frames, that share of the way from one to the other, if they have any in common."""
    _, ours, theirs = np.intersect1d(before.id, after.id, return_indices=True)
    if not len(ours):
        return None
    return replace(after[theirs], box=before.box[ours] + share * (after.box[theirs] - before.box[ours]))


def _final_labels(survey: Survey) -> Iterator[Labels]:
    """Yield the survey's plants that each look detected."""
    shown: set[int] = set()
    for seen in sighted.by_look(survey.field_map, survey.plants):
        ids = seen.id.tolist()
        yield Labels(seen.box, seen.id, np.array([each not in shown for each in ids], bool))
        shown.update(ids)
