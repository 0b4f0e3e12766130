"""Join the stages: decoder threads, a detector thread, and the tracker in the caller's."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tobaccostream.detection import catalogue, runtimes
from tobaccostream.detection.detector import PHOTO_PLANT_PX, VIDEO_PLANT_PX, Detector
from tobaccostream.errors import InputError
from tobaccostream.looks import choosing, quality
from tobaccostream.looks.following import Probe
from tobaccostream.looks.screening import Screen, window
from tobaccostream.mapping.settling import settle
from tobaccostream.mapping.tracker import Tracker
from tobaccostream.options import Options, PathLike
from tobaccostream.outputs.album import Album
from tobaccostream.pipeline import surveying
from tobaccostream.pipeline.advice import Advisor
from tobaccostream.pipeline.files import Files
from tobaccostream.pipeline.footage import open_footage
from tobaccostream.records import Look, Run, Sighted, Stated, Survey, Update
from tobaccostream.support.threads import threaded

Seen = tuple[Look, np.ndarray, float | None]  # with the picture that the network saw, and when it arrived


class Counting:
    """One count. Making it checks the input; `updates` runs it; `stop` ends it early from any thread."""

    def __init__(self, sources: PathLike | Sequence[PathLike], options: Options) -> None:
        self.options, self._started, self._stop = options, time.perf_counter(), threading.Event()
        self.weights = catalogue.locate(options.model)
        self._where, self.device_advice = runtimes.choose_device(options.device)
        self._said = surveying.said_of_the_field(options)
        self.footage = open_footage(sources, options, self._stop)
        if "plots" in self._said and not self.footage.has_position:
            self.footage.close()
            raise InputError("A boundary needs GPS, and this footage has none. Put the .SRT beside the video.")
        self.tracker, self.device = Tracker(forgetful=self.footage.link is not None), ""
        self.seconds: dict[str, float] = defaultdict(float)
        self.debug_folder: Path | None = None  # where to draw the links
        self._screen = Screen()
        self._last_ids: deque[int] = deque([0], maxlen=3)

    @property
    def looks(self) -> int:
        return len(self.tracker.scenes)

    def snapshot(self) -> Callable[[], Survey]:
        """Return a call that any thread may make for the result so far. Take it between two updates."""
        return partial(self.survey, self.tracker.frozen(), interim=True)

    def annotate(self, survey: Survey, folder: Path) -> Generator[None, None, None]:
        """Write the footage with its boxes, and yield after each picture."""
        from tobaccostream.pipeline import replay

        assert isinstance(self.footage, Files)
        return replay.annotate(self.footage, self.tracker, survey, folder)

    def stop(self) -> None:
        self._stop.set()

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def updates(self) -> Generator[Update, None, None]:
        """Yield after each look, and ten times a second between looks. The last update has the survey."""
        update, advisor = Update(0, 0, 0, ""), Advisor()
        with closing(Album()) as album, closing(self.footage) as footage:
            with self._stage(self._detected(album), "detector", idle=()) as results:
                for result in results:
                    if result:
                        update = self._track(update, advisor, *result)
                    update = replace(update, progress=footage.progress, frames=footage.frames, link=footage.link)
                    yield replace(update, device=self.device)
            survey = self.survey(self.tracker, album)
        yield replace(update, count=survey.count, frames=self.footage.frames, device=self.device, survey=survey)

    def _detected(self, album: Album) -> Iterator[Seen | tuple[()]]:
        probes = map(self._screen, self.footage.probes(self._where != "cpu"))
        with self._stage(choosing.choose(probes), "decoder", idle=False) as chosen:
            plant_px = PHOTO_PLANT_PX if self.footage.few_pictures else VIDEO_PLANT_PX
            detector, waited = None, time.perf_counter()
            for probe in chosen:
                if detector is None:  # only now, so that the first frames decode while the model loads
                    with self._timed("load_model"):
                        detector = Detector(runtimes.open_runtime(self.weights, self._where))
                    self.device, waited = detector.runtime.device, time.perf_counter()
                if isinstance(probe, Probe):
                    self.seconds["wait_for_decoder"] += time.perf_counter() - waited
                    with self._timed("detect"):
                        seen = detector(probe.frame, plant_px)
                    with self._timed("report"):
                        album.add(probe.glance, seen.image)
                        light = quality.measure(seen.image)
                    look = Look(
                        replace(probe.frame.shot, window=window(probe.glance)),
                        seen.found,
                        probe.texture,
                        seen.scale,
                        probe.step,
                        light,
                    )
                    yield look, seen.image, probe.frame.arrived
                    waited = time.perf_counter()

    def _track(self, update: Update, advisor: Advisor, look: Look, image: np.ndarray, arrived: float | None) -> Update:
        with self._timed("track"):
            self.tracker.add(look)
        scene, identities = self.tracker.scenes[-1], self.tracker.identities
        rows = identities.rows[scene.tracks()]
        self._last_ids.append(identities.last_id)
        ids = rows["id"][rows["counted"]]
        new = (ids == 0) | (ids > self._last_ids[-2])
        return replace(
            update,
            count=self.tracker.count,
            look=Sighted(look.shot, image, look.texture, scene.view.box[rows["counted"]], ids, new),
            advice=advisor.after(look, scene.landmarks.plant_px, self.tracker.lost),
            delay_s=None if arrived is None else time.monotonic() - arrived,
        )

    def survey(self, tracker: Tracker, album: Album | None = None, interim: bool = False) -> Survey:
        """Assess what a tracker holds. Without the album there are no pictures."""
        from tobaccostream.mapping import earth

        options, notes, doubts = self.options, self.footage.warnings() + self._screen.warnings(), self.footage.doubts()
        if not tracker.scenes:
            if not self.footage.frames:
                raise InputError(next(iter(notes)) if self.footage.link is None and notes else "No picture arrived.")
            tracker.add(choosing.nothing(self.footage.names[0]))
            doubts.append("No frame showed ground that could be searched.")
            album = None
        with self._timed("map"):
            field_map = earth.place(
                settle(tracker), self.footage.telemetry(), Stated(options.height, options.row_spacing)
            )
        seconds = {"total": time.perf_counter() - self._started, **self.seconds}
        run = Run(
            sources=self.footage.names,
            complete=self.footage.complete and not interim,
            warnings=notes,
            doubts=doubts,
            model=catalogue.about(self.weights),
            device=self.device,
            seconds={stage: round(value, 3) for stage, value in seconds.items()},
            **self._said,
        )
        return surveying.survey(field_map, run, album)

    @contextmanager
    def _stage(self, items: Iterator[Any], name: str, idle: object) -> Iterator[Iterator[Any]]:
        """Run a stage in its thread. Leaving early stops the source first, as a live one would never end."""
        with closing(threaded(items, 2, name, idle)) as results:
            try:
                yield results
            except BaseException:
                self.stop()
                raise

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start
