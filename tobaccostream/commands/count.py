import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from typing import Any

from tobaccostream.options import Options
from tobaccostream.outputs import wording
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.job import Job
from tobaccostream.pipeline.live import Live
from tobaccostream.records import Survey, Update
from tobaccostream.sources import addresses

BROKE_OFF = 3
STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # Ctrl-C, kill, a closed terminal, and Windows' Ctrl-Break
NOTABLE_DELAY_S = 2
LOG_EVERY_S = 10  # where there is no bar, a long count writes a line this often


def run(arguments: Namespace) -> int:
    options = Options(
        **{each.name: getattr(arguments, each.name) for each in fields(Options) if each.name in arguments}
    )
    counting = Counting(arguments.sources, options)
    job = Job(counting, arguments.out)
    with _stopping_on_signals(counting.stop):
        if isinstance(counting.footage, Live) and options.listen:
            typed = " or ".join(addresses.to_type(counting.footage.address))
            print(f"In the drone's app, stream to {typed}", file=sys.stderr, flush=True)
        survey = _watch(job)
    print(f"{wording.closing(survey.summary)}\nResults are in {job.folder}")
    if job.video_cut_short:
        print("tobaccostream: The annotated footage was not finished, as the run was stopped.", file=sys.stderr)
    return 0 if survey.complete and not job.video_cut_short else BROKE_OFF


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    numbers = [getattr(signal, name) for name in STOPPING if hasattr(signal, name)]
    hang_up = getattr(signal, "SIGHUP", None)
    if hang_up and signal.getsignal(hang_up) == signal.SIG_IGN:  # under nohup
        numbers.remove(hang_up)

    def handle(number: int, _frame: object) -> None:
        if number != hang_up:  # which the terminal and its shell both send
            signal.signal(number, before[number])  # a second Ctrl-C does not wait for the results
        stop()

    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _bar(live: bool) -> Any:
    from tqdm import tqdm  # only for a terminal, as it is slow to import

    layout = "{desc} [{elapsed}]" if live else "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    return tqdm(total=1.0, bar_format=layout, leave=False, miniters=0, delay=0.01)


def _watch(job: Job) -> Survey:
    said: set[str] = set()
    logged_at = time.monotonic()
    with _bar(isinstance(job.counting.footage, Live)) if sys.stderr.isatty() else nullcontext() as bar:
        say = print if bar is None else bar.write
        for update in job.updates():
            news = _news(job.counting, update)
            for line in sorted(news - said):
                say(line, file=sys.stderr)
            said, status = news, _status(job.counting, update)
            if bar is not None:
                bar.set_description_str(status, refresh=False)
                bar.update((update.progress or 0) - bar.n)
            elif not update.survey and time.monotonic() - logged_at > LOG_EVERY_S:
                print(f"So far: {status}", file=sys.stderr)
                logged_at = time.monotonic()
    assert update.survey is not None
    return update.survey


def _news(counting: Counting, update: Update) -> set[str]:
    """Return the lines that hold now. Each is printed when it starts to."""
    news = {counting.device_advice, update.device and f"Counting on {update.device}"}
    if isinstance(counting.footage, Live):
        news |= {f"Pilot: {each}" for each in update.advice} | {f"Feed: {update.link}"}
        if counting.stopped and not update.survey and counting.footage.behind_s > NOTABLE_DELAY_S:
            news.add("Counting what has already arrived. Another Ctrl-C would give that up.")
    return {line for line in news if line}


def _status(counting: Counting, update: Update) -> str:
    behind_s = counting.footage.behind_s if isinstance(counting.footage, Live) else 0
    late = f", {behind_s:.0f} s behind the feed" if behind_s > NOTABLE_DELAY_S else ""
    return f"{update.count:,} plants{late}{', drawing' * update.drawing}"
