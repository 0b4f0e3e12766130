"""A count in its own process, and what it tells the page."""

import logging
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from tobaccostream.dashboard.channel import Channel
from tobaccostream.options import Options, PathLike
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.job import Job
from tobaccostream.pipeline.live import Live
from tobaccostream.records import Update
from tobaccostream.sources import addresses
from tobaccostream.support.threads import background

log = logging.getLogger(__name__)
CURVE_POINTS = 400
SPEED_UPDATES = 30  # about three seconds


class Progress:
    """The newest update of a count, with its speed and its curve."""

    def __init__(self, job: Job) -> None:
        self.job, self.update, self._started = job, Update(0, 0, 0, ""), time.monotonic()
        self.ended = threading.Event()
        self._frames = deque([(0.0, 0)], maxlen=SPEED_UPDATES)
        self._curve = [(0.0, 0)]
        footage = job.counting.footage
        listens = job.counting.options.listen
        self._to_type = addresses.to_type(footage.address) if isinstance(footage, Live) and listens else []

    def take(self, update: Update) -> None:
        self.update, seconds = update, round(time.monotonic() - self._started, 1)
        self._frames.append((seconds, update.frames))
        if update.count != self._curve[-1][1]:
            kept = self._curve[::2] if len(self._curve) > CURVE_POINTS else self._curve
            self._curve = [*kept, (seconds, update.count)]

    def state(self) -> dict[str, Any]:
        """Return plain values, which the server passes on to the page as they are."""
        counting, update = self.job.counting, self.update
        (then, before), (now, frames) = self._frames[0], self._frames[-1]
        state = {
            "name": counting.footage.names[0],
            "folder": str(self.job.folder),
            "count": update.count,
            "frames_per_s": (frames - before) / max(now - then, 0.1),
            "progress": counting.footage.progress,
            "advice": update.advice,
            "device": ". ".join(filter(None, [update.device, counting.device_advice])),
            "curve": [*self._curve, (now, update.count)],
            "live": None,
        }
        if isinstance(feed := counting.footage, Live):
            link, _, remedy = feed.link.partition(": ")
            state["live"] = {
                "link": link,
                "remedy": remedy,
                "to_type": self._to_type,
                "delay_s": max(update.delay_s or 0, feed.behind_s) if update.look else None,
                "behind_s": feed.behind_s,
                "recording": feed.recording if counting.options.record else None,
            }
        return state


def run(channel: Channel, sources: list[PathLike], options: Options) -> Path:
    job = Job(Counting(sources, options), None, Path.cwd(), watched=True)
    channel.on_stop(lambda: _stop(job.counting, channel.server_ended))
    progress = Progress(job)
    channel.report(progress.state())
    painters = [background("preview", paint, progress, channel, on_error=_not_drawn) for paint in (_pictures, _maps)]
    try:
        for update in job.updates():
            progress.take(update)
            channel.report(progress.state())
    finally:
        progress.ended.set()
        for painter in painters:
            painter.join()
    if job.counting.stopped:  # perhaps by the server's end, and then there is no page to say so
        print(f"Stopped at {update.count:,} plants. Results are in {job.folder}", file=sys.stderr)
    return job.folder


def _stop(counting: Counting, server_ended: bool) -> None:
    if server_ended and isinstance(counting.footage, Live):
        counting.footage.cut_short("The dashboard was ended")
    counting.stop()


def _pictures(progress: Progress, channel: Channel) -> None:
    from tobaccostream.dashboard import preview  # here, so that the count does not wait for it

    preview.pictures(progress.job, lambda: progress.update, channel, progress.ended)


def _maps(progress: Progress, channel: Channel) -> None:
    from tobaccostream.dashboard import preview

    preview.maps(progress.job, channel, progress.ended)


def _not_drawn(error: Exception) -> None:
    log.warning("The picture or the map can no longer be drawn. The count goes on.", exc_info=error)
