"""Run a count into its folder, saving as it goes."""

import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from tobaccostream.errors import InputError
from tobaccostream.options import PathLike
from tobaccostream.outputs import folder
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.live import Live
from tobaccostream.records import Survey, Update
from tobaccostream.support.storage import require_empty, typed_path, unused_folder

SAVE_EVERY_S = 2


class Job:
    """A count and its folder. `interim` is the newest result so far, kept on a live feed or when `watched`."""

    def __init__(
        self, counting: Counting, out: PathLike | None, parent: Path | None = None, watched: bool = False
    ) -> None:
        self.counting = counting
        self.interim: Survey | None = None
        self._settled_by = 0  # what the rows and the boundary last did to the running count
        self._live = isinstance(counting.footage, Live)
        self._watched = watched or self._live
        try:
            self.folder = (
                typed_path(out) if out else unused_folder((parent or Path()) / f"{counting.footage.label}-count")
            )
            require_empty(self.folder, "Earlier results are never overwritten: give another folder.")
            self._made = not self.folder.exists()
            self.folder.mkdir(parents=True, exist_ok=bool(out))
            tempfile.TemporaryFile(dir=self.folder).close()
        except BaseException as error:
            counting.footage.close()
            if isinstance(error, OSError):
                raise InputError(f"Results cannot be written in {error.filename}: {error.strerror}.") from error
            raise
        if isinstance(counting.footage, Live) and counting.options.record:
            counting.footage.feed.record_in = self.folder
        if counting.options.debug:
            counting.debug_folder = self.folder / "debug"

    def updates(self) -> Generator[Update, None, None]:
        """Yield the count's updates. By the last one, the results are written."""
        saving: Future[None] | None = None
        saved_at, saved_looks = time.monotonic(), 0
        try:
            with ThreadPoolExecutor(1, "tobaccostream-save") as saver, closing(self.counting.updates()) as updates:
                for update in updates:
                    due = self.counting.looks > saved_looks and time.monotonic() - saved_at > SAVE_EVERY_S
                    if saving and (saving.done() or update.survey):
                        saving = saving.result()
                    if update.survey:
                        yield from self._finish(update, update.survey)
                    elif self._watched and due and not saving:
                        saving = saver.submit(self._save, self.counting.snapshot(), update.count)
                        saved_at, saved_looks = time.monotonic(), self.counting.looks
                    yield update if update.survey else replace(update, count=max(update.count + self._settled_by, 0))
        finally:
            if self._made:
                with suppress(OSError):
                    self.folder.rmdir()  # only if nothing was written

    def _save(self, so_far: Callable[[], Survey], running_count: int) -> None:
        self.interim = so_far()
        self._settled_by = self.interim.count - running_count
        if self._live:
            with suppress(OSError):  # a file open in Excel must not end the flight; the last save reports it
                folder.write(self.interim, self.folder)

    def _finish(self, update: Update, survey: Survey) -> Iterator[Update]:
        """Write the results, and then the annotated footage if it was asked for and nobody says stop."""
        counting = self.counting
        try:
            try:
                folder.write(survey, self.folder)
            except PermissionError:  # an interim table is open in Excel
                self.folder = unused_folder(self.folder)
                self.folder.mkdir()
                folder.write(survey, self.folder)
            if counting.options.video:
                with closing(counting.annotate(survey, self.folder)) as drawn:
                    for number, _ in enumerate(takewhile(lambda _: not counting.stopped, drawn)):
                        yield replace(update, survey=None, drawing=True, progress=min(number / update.frames, 1))
        except OSError as error:
            raise InputError(
                f"{survey.count:,} plants were counted, but not all could be saved in {self.folder}: {error.strerror}."
            ) from error
