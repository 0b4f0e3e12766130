import signal
import sys
import time
from argparse import Namespace
from dataclasses import fields

from tqdm import tqdm

from tobaccostream.options import Options
from tobaccostream.outputs import wording
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.job import Job
from tobaccostream.pipeline.live import Live
from tobaccostream.records import Survey
from tobaccostream.sources import addresses

BROKE_OFF = 3


def run(arguments: Namespace) -> int:
    options = Options(
        **{each.name: getattr(arguments, each.name) for each in fields(Options) if each.name in arguments}
    )
    counting = Counting(arguments.sources, options)
    job = Job(counting, arguments.out)
    if counting.device_advice:
        print(counting.device_advice, file=sys.stderr)
    if isinstance(counting.footage, Live) and options.listen:
        typed = " or ".join(addresses.to_type(counting.footage.address))
        print(f"In the drone's app, stream to {typed}", file=sys.stderr, flush=True)

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, before[signal.Signals(number)])  # a second Ctrl-C does not wait for the results
        counting.stop()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        survey = _watch(job)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    print(f"{wording.closing(survey.summary)}\nResults are in {job.folder}")
    return 0 if survey.complete else BROKE_OFF


def _watch(job: Job) -> Survey:
    live, started = isinstance(job.counting.footage, Live), time.monotonic()
    layout = "{desc} [{elapsed}]" if live else "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    said: set[str] = set()
    pace = 0.1 if sys.stderr.isatty() else 5
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=pace, miniters=0, delay=0.01) as bar:
        for update in job.updates():
            news = {f"Counting on {update.device}"} if update.device else set()
            if live:
                news |= {f"Pilot: {each}" for each in update.advice} | {f"Feed: {update.link}"}
                if not update.frames and time.monotonic() - started > addresses.PATIENCE_S:
                    news.add(addresses.NOTHING_ARRIVES)
            for line in sorted(news - said):
                bar.write(line, sys.stderr)
            said = news
            bar.set_description_str(f"{update.count:,} plants{', drawing' * update.drawing}", refresh=False)
            bar.update((update.progress or 0) - bar.n)
    assert update.survey is not None
    return update.survey
