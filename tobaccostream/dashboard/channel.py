"""A task's end of its line to the server. The work never waits for the server, however slow that is."""

import math
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

STOP, WATCHED, GOODBYE = "stop", "watched", "goodbye"  # what the server may say, once it has given the work
STATE, RESULT, ERROR = "state", "result", "error"  # the topics that every task has
PICTURE, MAP = "picture", "map"  # and those that a count adds
WATCHED_FOR_S = 3  # after a page last asked


def send(pipe: IO[bytes], message: object) -> None:
    """Write to the other process, if it is still there."""
    with suppress(OSError, ValueError):
        pipe.write(pickle.dumps(message))
        pipe.flush()


class Channel:
    def __init__(self, pipe: IO[bytes], interrupt: Callable[[], None]) -> None:
        self.server_ended = False  # if that is why the task was stopped
        self._pipe, self._interrupt, self._on_stop = pipe, interrupt, interrupt
        self._stopped = self._interrupted = self._closed = False
        self._watched_at = -math.inf
        self._unsent: dict[str, bytes] = {}
        self._changed = threading.Condition()
        self._sender = threading.Thread(target=self._send, name="tobaccostream-report", daemon=True)
        self._sender.start()

    def report(self, value: Any, topic: str = STATE) -> None:
        """Only the newest value of each topic is sure to arrive."""
        if self._interrupted and topic == STATE:  # work that goes on has lost its interrupt, as a finaliser does
            raise KeyboardInterrupt
        packed = pickle.dumps(value)
        with self._changed:
            self._unsent[topic] = packed
            self._changed.notify()

    def on_stop(self, call: Callable[[], None]) -> None:
        """Have Stop make this call, from another thread, and not raise KeyboardInterrupt in the work."""
        self._on_stop = call

    @property
    def watched(self) -> bool:
        return time.monotonic() - self._watched_at < WATCHED_FOR_S

    def hear(self, word: str) -> None:
        if word == WATCHED:
            self._watched_at = time.monotonic()
        elif not self._stopped:
            self._stopped, self.server_ended = True, word == GOODBYE
            call = self._on_stop
            call()
            self._interrupted = call is self._interrupt

    def close(self) -> None:
        """Return when all that was reported has been sent."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._sender.join()

    def _send(self) -> None:
        closed = False
        while not closed:
            with self._changed:
                self._changed.wait_for(lambda: self._unsent or self._closed)
                unsent, self._unsent, closed = self._unsent, {}, self._closed
            send(self._pipe, unsent)
        with suppress(OSError):
            self._pipe.close()
