"""Run a count into its folder, saving as it goes."""

import logging
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from tobaccostream.errors import InputError
from tobaccostream.options import PathLike
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.live import Live
from tobaccostream.records import Survey, Update
from tobaccostream.support.storage import claimed, new_folder, typed_path

log = logging.getLogger(__name__)
SAVE_EVERY_S = 2
SAVING_SHARE = 0.25  # of a core; mapping a long flight again and again would otherwise hold the count back


class Job:
    """A count and its folder. `interim` is the newest result so far, saved on a live feed or when `watched`."""

    def __init__(
        self, counting: Counting, out: PathLike | None, parent: Path | None = None, watched: bool = False
    ) -> None:
        self.counting = counting
        self.interim: Survey | None = None
        self._save_every_s: float = SAVE_EVERY_S
        self._settled_by = 0  # what the rows and the boundary last did to the running count
        self._watched = watched or isinstance(counting.footage, Live)
        self.video_cut_short = self._save_failed = False
        self._claim = ExitStack()
        try:
            self._made = not out or not typed_path(out).exists()
            self.folder = typed_path(out) if out else new_folder((parent or Path()) / f"{counting.footage.label}-count")
            self._claim.enter_context(
                claimed(self.folder, "Earlier results are never overwritten: give another folder.")
            )
            tempfile.TemporaryFile(dir=self.folder).close()
        except BaseException as error:
            counting.footage.close()
            self._claim.close()
            if isinstance(error, OSError):
                raise InputError(f"Results cannot be written in {error.filename}: {error.strerror}.") from error
            raise
        if isinstance(counting.footage, Live) and counting.options.record:
            counting.footage.receiver.record_in = self.folder
        if counting.options.debug:
            counting.debug_folder = self.folder / "debug"

    def updates(self) -> Generator[Update, None, None]:
        """Yield the count's updates. By the last one, the results are written."""
        saving: Future[None] | None = None
        saved_at, saved_looks = time.monotonic(), 0
        try:
            with ThreadPoolExecutor(1, "tobaccostream-save") as saver, closing(self.counting.updates()) as updates:
                for update in updates:
                    due = self.counting.looks > saved_looks and time.monotonic() - saved_at > self._save_every_s
                    if saving and (saving.done() or update.survey):
                        saving = saving.result()
                    if update.survey:
                        yield from self._finish(update, update.survey)
                    elif self._watched and due and not saving:
                        saving = saver.submit(self._save, self.counting.snapshot(), update.count)
                        saved_at, saved_looks = time.monotonic(), self.counting.looks
                    yield update if update.survey else replace(update, count=max(update.count + self._settled_by, 0))
        finally:
            self._claim.close()
            if self._made:
                with suppress(OSError):
                    self.folder.rmdir()  # only if nothing was written

    def _save(self, so_far: Callable[[], Survey], running_count: int) -> None:
        """Nothing that goes wrong here may end the flight. If it lasts, the final save reports it."""
        started_s = time.thread_time()
        try:
            self.interim = so_far()
            self._settled_by = self.interim.count - running_count
            _write(self.interim, self.folder)
        except Exception as error:
            if not self._save_failed:
                log.warning("The result so far could not be saved in %s (%s). The count goes on.", self.folder, error)
            self._save_failed = True
        self._save_every_s = max(SAVE_EVERY_S, (time.thread_time() - started_s) / SAVING_SHARE)

    def _finish(self, update: Update, survey: Survey) -> Iterator[Update]:
        """Write the results, any mosaic, and the annotated footage if it was asked for and nobody says stop."""
        counting = self.counting
        try:
            try:
                _write(survey, self.folder)
            except PermissionError:  # an interim table is open in Excel
                self.folder = new_folder(self.folder)
                _write(survey, self.folder)
            if counting.options.mosaic:
                with closing(counting.draw_mosaic(survey, self.folder)) as shares:
                    yield from (replace(update, survey=None, drawing=True, progress=share) for share in shares)
            if counting.options.video:
                with closing(counting.annotate(survey, self.folder)) as drawn:
                    for number, _ in enumerate(drawn):
                        if counting.stopped:
                            self.video_cut_short = True
                            break
                        yield replace(update, survey=None, drawing=True, progress=min(number / update.frames, 1))
        except OSError as error:
            raise InputError(
                f"{survey.count:,} plants were counted, but not all could be saved in {self.folder}: {error.strerror}."
            ) from error


def _write(survey: Survey, path: Path) -> None:
    from tobaccostream.outputs import folder  # not before the first frame: `surveying.prepare` has loaded it by now

    folder.write(survey, path)
