"""The process that does one task. It is started before there is one, and loads what a count needs while it waits.

Its orders come on standard input. When that closes the server has gone, however it ended, so the task is stopped.
"""

import _thread
import gc
import importlib
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import IO

from tobaccostream.dashboard.channel import ERROR, GOODBYE, RESULT, Channel
from tobaccostream.pipeline import failures
from tobaccostream.sources.addresses import without_secrets
from tobaccostream.support.terminal import forgiving_output

LOADED_AHEAD = (
    *("dashboard.count_task", "detection.cpu", "mapping.derive", "agronomy.assessment"),
    *("outputs.greenery", "outputs.folder", "outputs.report", "dashboard.preview"),
)
GRACE_S = 120  # to save its work once the server has gone
UNEXPECTED = "It stopped on an unexpected error. The terminal that runs the dashboard has the details."
STOPPED = "It was stopped before its end."


class _WithoutSecrets(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


def main() -> None:
    orders, reports = _private_pipes()
    channel, work = Channel(reports, _interrupt), queue.SimpleQueue[bytes | None]()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even if the server was started ignoring it
    signal.signal(signal.SIGTERM, lambda *_: channel.hear(GOODBYE))
    logging.basicConfig()
    logging.root.handlers[0].setFormatter(_WithoutSecrets())
    threading.Thread(target=_listen, args=(orders, work, channel), daemon=True).start()
    try:
        for module in LOADED_AHEAD:
            if work.empty():
                importlib.import_module(f"tobaccostream.{module}")
        gc.freeze()  # the collector need not search the libraries again and again
        if order := work.get():
            function, arguments, folder = pickle.loads(order)
            os.chdir(folder)
            channel.report(function(channel, *arguments), RESULT)
    except (Exception, KeyboardInterrupt) as error:
        channel.report(_explained(error), ERROR)
    channel.on_stop(lambda: None)
    channel.close()


def _private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Take standard input and output for the server, so that no library and no further process can use them."""
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return orders, reports


def _listen(orders: IO[bytes], work: queue.SimpleQueue[bytes | None], channel: Channel) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        work.put(pickle.load(orders))
        while True:
            channel.hear(pickle.load(orders))
    work.put(None)
    channel.hear(GOODBYE)
    time.sleep(GRACE_S)
    _give_up()


def _interrupt() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # a real signal also ends a wait
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _give_up() -> None:
    import psutil

    for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
        with suppress(psutil.Error):
            process.kill()


def _explained(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return STOPPED
    if (message := failures.explained(error)) is not None:
        return message
    logging.getLogger(__name__).error("A task failed", exc_info=error)
    return UNEXPECTED


if __name__ == "__main__":
    with forgiving_output(), suppress(KeyboardInterrupt):
        main()
