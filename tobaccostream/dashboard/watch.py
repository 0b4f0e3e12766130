"""Counts under way. They belong to the server, so a reload or a closed tab does not end them."""

from __future__ import annotations

import logging
import secrets
import threading
import time
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike
from tobaccostream.support import memory

if TYPE_CHECKING:
    from tobaccostream.pipeline.job import Job
    from tobaccostream.records import Update

CURVE_POINTS = 400
UNEXPECTED = "The count stopped on an unexpected error. The terminal that runs the dashboard has the details."
_watches: dict[str, Watch] = {}


class Watch:
    """Runs one job in a thread and keeps only its newest state, so a slow browser never holds the count back."""

    def __init__(self, job: Job, uploads: TemporaryDirectory[str] | None) -> None:
        self.key, self.started = secrets.token_urlsafe(16), time.monotonic()
        self.name = job.counting.footage.names[0]
        self.job: Job | None = job
        self.folder = job.folder
        self.update: Update | None = None
        self.error: str | None = None
        self._frames: deque[tuple[float, int]] = deque([(self.started, 0)], maxlen=30)
        self.curve: list[tuple[float, int]] = [(0, 0)]
        threading.Thread(target=self._run, args=(job, uploads), name="tobaccostream-count", daemon=True).start()

    @property
    def running(self) -> bool:
        return self.job is not None

    @property
    def frames_per_s(self) -> float:
        """The speed over the last few seconds."""
        (then, before), (now, frames) = self._frames[0], self._frames[-1]
        return (frames - before) / max(now - then, 0.1)

    def stop(self) -> None:
        if job := self.job:
            job.counting.stop()

    def _run(self, job: Job, uploads: TemporaryDirectory[str] | None) -> None:
        try:
            for self.update in job.updates():
                self._frames.append((time.monotonic(), self.update.frames))
                if self.update.count != self.curve[-1][1]:
                    kept = self.curve[::2] if len(self.curve) > CURVE_POINTS else self.curve
                    self.curve = [*kept, (round(time.monotonic() - self.started, 1), self.update.count)]
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("The count failed")
            self.error = memory.ADVICE if memory.ran_out(error) else UNEXPECTED
        finally:
            if uploads:
                uploads.cleanup()
            self.folder, self.job, self.update = job.folder, None, None  # the results are on disk; free the rest


def start(sources: list[PathLike], options: Options, uploads: TemporaryDirectory[str] | None = None) -> Watch:
    from tobaccostream.pipeline.count import Counting
    from tobaccostream.pipeline.job import Job

    watch = Watch(Job(Counting(sources, options), None, Path.cwd(), watched=True), uploads)
    _watches[watch.key] = watch
    return watch


def find(key: str | None) -> Watch | None:
    return _watches.get(key or "")


def under_way() -> list[Watch]:
    return [watch for watch in list(_watches.values()) if watch.running]
