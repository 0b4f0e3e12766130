"""Join the stages: decoder threads, a detector's and an album's thread, and the mapper in the caller's."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from tobaccostream import geometry
from tobaccostream.detection import catalogue, runtimes
from tobaccostream.detection.detector import PHOTO_PLANT_PX, VIDEO_PLANT_PX, Detector
from tobaccostream.detection.scales import ScaleSearch
from tobaccostream.errors import InputError
from tobaccostream.looks import choosing, edges, quality
from tobaccostream.looks.following import Probe
from tobaccostream.looks.screening import Screen, window
from tobaccostream.mapping.mapper import Mapper
from tobaccostream.mapping.stitcher import Stitcher
from tobaccostream.options import Options
from tobaccostream.outputs.album import Album
from tobaccostream.outputs.link_pictures import LinkPictures
from tobaccostream.pipeline import surveying
from tobaccostream.pipeline.advice import Advisor
from tobaccostream.pipeline.files import Files
from tobaccostream.pipeline.footage import Source, listed, open_footage
from tobaccostream.pipeline.live import Live
from tobaccostream.pipeline.rasters import Rasters
from tobaccostream.records import Evidence, Frame, Look, Run, Stated, Survey, Update
from tobaccostream.sources import photos
from tobaccostream.support.storage import typed_path
from tobaccostream.support.threads import threaded


class Counting:
    """One count. Making it checks the input; `updates` runs it; `stop` ends it early from any thread."""

    def __init__(self, sources: Source, options: Options) -> None:
        self.options, self._started, self._stop = options, time.perf_counter(), threading.Event()
        self.weights = catalogue.locate(options.model)
        self._where = runtimes.check_device(options.device)
        self.device = ""
        self.device_advice: str | None = None
        self._said = surveying.said_of_the_field(options)
        self.footage = open_footage(sources, options, self._stop)
        self._paths = (
            [] if isinstance(self.footage, Live) else [str(typed_path(each).resolve()) for each in listed(sources)]
        )
        if "plots" in self._said and not self.footage.has_position:
            self.footage.close()
            raise InputError(
                "A boundary needs a place on the earth, and this raster has none. Export it with its coordinate system."
                if isinstance(self.footage, Rasters)
                else "A boundary needs GPS, and this footage has none. Put the .SRT beside the video."
            )
        self.mapper = (
            Stitcher(self.footage.windows) if isinstance(self.footage, Rasters) else Mapper(forgetful=not options.video)
        )
        self._flown = datetime.now().astimezone() if isinstance(self.footage, Live) else self.footage.flown
        self.seconds: dict[str, float] = defaultdict(float)
        self.debug_folder: Path | None = None  # where to draw the links
        self._screen, self._album = Screen(), Album()

    @property
    def looks(self) -> int:
        return len(self.mapper.looks)

    def snapshot(self) -> Callable[[], Survey]:
        """Return a call that any thread may make for the result so far. Take it between two updates."""
        return partial(self._survey, self._evidence(), interim=True)

    def annotate(self, survey: Survey, folder: Path) -> Generator[None, None, None]:
        """Write the footage with its boxes, and yield after each picture."""
        from tobaccostream.pipeline import annotating

        assert isinstance(self.footage, Files)
        return annotating.annotate(self.footage, survey, folder)

    def draw_mosaic(self, survey: Survey, folder: Path) -> Generator[float, None, None]:
        """Write `mosaic.tif`, and yield the share that is done. The pictures last until `updates` is closed."""
        from tobaccostream.outputs.mosaic import geotiff

        if self.looks:
            yield from geotiff.write(survey.field_map, self._album, folder)

    def stop(self) -> None:
        self._stop.set()

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def updates(self) -> Generator[Update, None, None]:
        """Yield after each look, and ten times a second between looks. The last update has the survey."""
        with closing(self._album):
            yield from self._updates()

    def _updates(self) -> Iterator[Update]:
        update, advisor = Update(0, 0, 0, ""), Advisor()
        with closing(self.footage) as footage, ThreadPoolExecutor(1, "tobaccostream-prepare") as beside:
            drawn = None
            if self.debug_folder and isinstance(self.mapper, Mapper):
                drawn = self.mapper.witness = LinkPictures(self.debug_folder, self._album, self.mapper.looks)
            with self._stage(self._described(), "album", idle=False, depth=1) as looks:
                for look in looks:
                    if isinstance(look, Look):
                        update = self._map(update, advisor, look)
                        if self.looks == 1:
                            beside.submit(surveying.prepare, footage.has_position)
                    update = replace(update, progress=footage.progress, frames=footage.frames, link=footage.link)
                    yield replace(update, device=self.device)
            beside.submit(self._album.open_thumbnails)
            survey = self._survey(self._evidence(), self._album)
            if drawn and isinstance(self.mapper, Mapper):
                drawn.dropped(self.mapper.atlas.links[number] for number in survey.field_map.dropped_links)
        yield replace(update, count=survey.count, frames=self.footage.frames, device=self.device, survey=survey)

    def _detected(self) -> Iterator[tuple[Probe | Frame, Look]]:
        with self._stage(self._chosen(), "decoder", idle=False) as chosen:
            look_at, waited = None, time.perf_counter()
            for picture in chosen:
                if look_at is None:  # only now, so that the first frames decode while the model loads
                    with self._timed("load_model"):
                        runtime = runtimes.open_runtime(self.weights, self._where, lambda: self.footage.progress)
                    look_at, self.device, waited = self._looker(runtime), runtime.device, time.perf_counter()
                if picture:
                    self.seconds["wait_for_decoder"] += time.perf_counter() - waited
                    with self._timed("detect"):
                        look = look_at(picture)
                    self.device, self.device_advice = runtime.device, runtime.advice  # it may move to the card or back
                    yield picture, look
                    waited = time.perf_counter()

    def _chosen(self) -> Iterator[Probe | Frame]:
        if isinstance(self.footage, Rasters):
            return self.footage.pictures()
        return choosing.choose(map(self._screen, self.footage.probes(self._where != "cpu")))

    def _looker(self, runtime: runtimes.Runtime) -> Callable[[Any], Look]:
        if isinstance(self.footage, Rasters):
            search = ScaleSearch(runtime, self.footage.canvas.pixel_m)
            return lambda frame: edges.without_slivers(search(frame))
        detector, plant_px = Detector(runtime), PHOTO_PLANT_PX if self.footage.few_pictures else VIDEO_PLANT_PX
        return lambda probe: detector(probe.frame, plant_px)

    def _described(self) -> Iterator[Look]:
        """Measure each look's light and keep its pictures, while the detector goes on to the next."""
        with self._stage(self._detected(), "detector", idle=None, depth=1) as detected:
            for picture, look in detected:
                with self._timed("report"):
                    if isinstance(picture, Probe):
                        thumbnail, shot = picture.glance, replace(look.shot, window=window(picture.glance))
                        look = replace(look, shot=shot, texture=picture.texture, step=picture.step, ties=picture.ties)
                    else:
                        thumbnail = photos.still(look.image).render(
                            geometry.scaled_size(look.shot.size, look.scale / 2)
                        )
                    self._album.add(thumbnail, look.image)
                    look = replace(look, quality=quality.measure(look.image))
                yield look

    def _map(self, update: Update, advisor: Advisor, look: Look) -> Update:
        if isinstance(self.mapper, Stitcher):
            labels = self.mapper.add(look)
            return replace(update, count=self.mapper.count, look=replace(look, frame=None), labels=labels)
        with self._timed("track"):
            self.mapper.add(look)
        arrived = look.frame and look.frame.arrived
        return replace(
            update,
            count=self.mapper.count,
            look=replace(look, frame=None),
            labels=self.mapper.tracker.labels(),
            advice=advisor.after(look, self.mapper.landmarks[-1].plant_px, self.mapper.lost),
            delay_s=time.monotonic() - arrived if arrived else None,
        )

    def _evidence(self) -> Evidence:
        return replace(
            self.mapper.evidence(),
            outages=(*self.footage.outages(), *self._screen.outages),
            telemetry=self.footage.telemetry(),
            stated=Stated(self.options.height, self.options.row_spacing),
            orthomosaic=self.footage.orthomosaic(self.looks) if isinstance(self.footage, Rasters) else None,
        )

    def _survey(self, evidence: Evidence, album: Album | None = None, interim: bool = False) -> Survey:
        """Map and assess the evidence. Without the album there are no pictures."""
        from tobaccostream.mapping.derive import derive
        from tobaccostream.pipeline import rechecking

        notes, doubts = self.footage.warnings() + self._screen.warnings(), self.footage.doubts()
        if (interim or self.stopped) and not self.footage.complete:
            notes = [*self._how_far(interim), *notes]
        if not evidence.looks:
            if not self.footage.frames and self.stopped and not isinstance(self.footage, Live):
                raise InputError("The count was stopped before its first picture, so nothing was saved.")
            if not self.footage.frames:
                raise InputError(notes[0] if isinstance(self.footage, Files) and notes else "No picture arrived.")
            evidence, album = replace(evidence, looks=(choosing.nothing(self.footage.names[0]),)), None
            doubts.append("No frame showed ground that could be searched.")
        with self._timed("map"):
            field_map = derive(evidence)
        seconds = {"total": time.perf_counter() - self._started, **self.seconds}
        run = Run(
            sources=self.footage.names,
            paths=self._paths,
            complete=self.footage.complete and not interim,
            warnings=notes,
            doubts=doubts,
            model=catalogue.about(self.weights),
            device=self.device,
            seconds={stage: round(value, 3) for stage, value in seconds.items()},
            flown_at=self._flown.isoformat(timespec="seconds") if self._flown else None,
            **self._said,
        )
        return rechecking.rechecked(surveying.survey(field_map, run, album), self.weights)

    def _how_far(self, interim: bool) -> list[str]:
        """Say how much of its files an unfinished count has done. A feed has no length."""
        if self.footage.progress is None:
            return []
        what = "raster" if isinstance(self.footage, Rasters) else "footage"
        done = f"{int(100 * self.footage.progress)}% of the {what}"
        if interim:
            return [f"This was saved while the count ran, after {done}. If it is no longer running, count it again."]
        return [f"The count was stopped after {done}. Count it again for the whole field."]

    @contextmanager
    def _stage(self, items: Iterator[Any], name: str, idle: object, depth: int = 2) -> Iterator[Iterator[Any]]:
        """Run a stage in its thread. Leaving early stops the source first, as a live one would never end."""
        with closing(threaded(items, depth, name, idle)) as results:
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
