"""The videos and photos of one survey, as probes."""

import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.looks import walking
from tobaccostream.looks.following import Probe
from tobaccostream.looks.freezes import Freezes
from tobaccostream.looks.keys import keyed
from tobaccostream.options import Options
from tobaccostream.pipeline.rasters import Rasters
from tobaccostream.records import Frame, Outage
from tobaccostream.sources import feed_recordings, finding, grouping, series
from tobaccostream.sources.grouping import Found
from tobaccostream.sources.photos import Photo, Photos
from tobaccostream.sources.rasters.raster import Raster
from tobaccostream.sources.video import Video
from tobaccostream.support.threads import threaded

MISSION_PHOTOS = 20  # this many photos were flown with overlap, and give each plant several looks
CARD_DECODES_S = 60  # a shorter video is decoded before a GPU's decoder has repaid its start
PHOTO_WORTH_S = 2  # of video, for the progress bar


def one_survey(paths: list[Path]) -> Found:
    found = grouping.gather(paths)
    if not found.surveys:
        raise InputError(found.unread[0].why)
    if len(found.surveys) > 1:
        listed = "".join(f"\n  {found.describe(each)}" for each in found.surveys)
        raise InputError(
            f"These are {len(found.surveys)} surveys: nothing shows that they share a time and place, so they are"
            f" not summed. Name the files of one, or count each with `tobaccostream batch FOLDER`.{listed}"
        )
    return found


def open_files(paths: list[Path], options: Options, stop: threading.Event) -> "Files | Rasters":
    found = one_survey(paths)
    rasters = [each for each in found.surveys[0] if isinstance(each, Raster)]
    if rasters and (options.video or options.mosaic):
        raise InputError(
            "An annotated video and a mosaic are made from video or photos. To see an orthomosaic's plants, lay"
            " plants.geojson over it in QGIS."
        )
    return Rasters(rasters, found.unread, paths[0].resolve().stem, stop) if rasters else Files(paths, stop, found)


class Files:
    """The videos and photos of one survey."""

    link: str | None = None
    newest: Frame | None = None

    def __init__(self, paths: list[Path], stop: threading.Event, found: Found | None = None) -> None:
        found = found or one_survey(paths)
        recordings, self._stop = found.surveys[0], stop
        self.unread = found.unread  # files of this survey that cannot be counted
        self.flown = found.flown(recordings)  # by the local clock
        self.videos = [each for each in recordings if isinstance(each, Video)]
        self.photos = Photos([each for each in recordings if isinstance(each, Photo)])
        self.names, self.label = [each.name for each in recordings], paths[0].resolve().stem
        self.few_pictures = not self.videos and len(recordings) < MISSION_PHOTOS
        self.has_position = any(len(finding.track(each)) for each in recordings)
        self._one_folder = len(paths) == 1
        self._freezes = Freezes()
        self.frames, self._done_s, self._finished = 0, 0.0, False
        self._total_s = sum(each.duration_s for each in self.videos) + PHOTO_WORTH_S * len(self.photos.photos)

    @property
    def progress(self) -> float | None:
        return min(self._done_s / max(self._total_s, 1e-3), 1)

    @property
    def complete(self) -> bool:
        return self._finished and not self.unread and not self._damage()

    def _damage(self) -> list[str]:
        broken = [each.why for each in self.unread if not each.other_format]
        return [*broken, *filter(None, [*(each.damage for each in self.videos), self.photos.damage])]

    def warnings(self) -> list[str]:
        unplaced = [note for each in self.videos if (note := each.telemetry[1])]
        if bare := [each.name for each in self.photos.photos if not len(finding.track(each))]:
            unplaced.append(
                f"{bare[0]} has no GPS position." if len(bare) == 1 else f"{len(bare)} photos have no GPS position."
            )
        if not self.has_position:
            unplaced = [f"{unplaced[0]} So the plants have no latitude or longitude."]
        return self._damage() + unplaced + self._summed()

    def _summed(self) -> list[str]:
        folders = sorted({grouping.users_folder(name).as_posix() for name in self.names})
        summed = (
            f"This is the sum over the folders {', '.join(folders)}. "
            "For a count of each, use `tobaccostream batch`, or a boundary."
        )
        return [summed] if self._one_folder and len(folders) > 1 else []

    def doubts(self) -> list[str]:
        """Return what is known, before any picture is searched, to make the count unreliable."""
        return finding.left_out(self.unread)

    def outages(self) -> list[Outage]:
        """Return the holes in and between the videos, and their freezes. Blank pictures are found by screening."""
        holes = [hole for video in self.videos for hole in video.outages()]
        holes += feed_recordings.breaks(self.videos) + series.breaks(self.videos, self.names)
        return [*holes, *self._freezes.found, *self._freezes.unended]

    def telemetry(self) -> dict[str, np.ndarray]:
        return {video.name: video.telemetry[0].records for video in self.videos}

    def probes(self, cuda: bool) -> Iterator[Probe]:
        for video in self.videos:
            spans = threaded(keyed(video.spans(cuda and video.duration_s > CARD_DECODES_S)), 1, "keys")
            with closing(spans), closing(walking.through(spans)) as probes:
                yield from self._freezes.thawed(self._counted_off(probes))
            if self._stop.is_set():
                return
        if self.photos.photos:
            for frame in self.photos.frames():
                self._done_s, self.frames = self._done_s + PHOTO_WORTH_S, self.frames + 1
                yield Probe.of(frame, still=True)
                if self._stop.is_set():
                    return
        self._finished = True

    def _counted_off(self, probes: Iterator[Probe]) -> Iterator[Probe]:
        """Keep the progress through one video, until it ends or someone says stop."""
        start_s, start_frames = self._done_s, self.frames
        for probe in probes:
            self._done_s, self.frames = start_s + probe.time_s, start_frames + probe.frame.shot.index + 1
            yield probe
            if self._stop.is_set():
                return

    def close(self) -> None:
        """Files are opened only while they are read."""
