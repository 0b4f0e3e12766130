"""Listen for RTMP pushes, and admit those with the right stream key."""

import hmac
import re
import socket
import threading
from contextlib import closing, suppress

import av

from tobaccostream.errors import InputError
from tobaccostream.sources.addresses import Address
from tobaccostream.sources.feed.link import QUICK_START, Link, Sink
from tobaccostream.sources.feed.rtmp import Publisher
from tobaccostream.sources.feed.settings import SETTINGS
from tobaccostream.support.threads import POLL_S, background

CALLERS = 8  # greeted at once, so that an idle stranger cannot keep the drone out
UNSENDABLE = re.compile(r"[\s#]|\.(flv|mp4|f4v)$")  # RTMP clients cut a key there, or rewrite it
SHOWN_LETTERS = 64


class Gate:
    """Making it takes the port.

    `admitted` holds the senders that are connected. `refused` is the last wrong key since one was, fit to be shown.
    """

    def __init__(self, address: Address) -> None:
        application, _, key = address.path.strip("/").rpartition("/")
        if address.scheme != "rtmp" or not application or not key:
            raise InputError("To listen, give an address such as rtmp://0.0.0.0:1935/live/KEY, with a key of your own.")
        if UNSENDABLE.search(key):
            raise InputError(
                "The stream key has a space, a # or the ending of a video file, so apps do not send it as typed."
                " Use letters and digits."
            )
        self.refused: str | None = None
        self._key = key.encode()
        self.admitted: set[Publisher] = set()
        self._room = threading.Semaphore(CALLERS)
        try:
            self._server = socket.create_server((address.host, address.port))
        except OSError as error:
            raise InputError(f"Cannot listen on {address.host}:{address.port}: {error.strerror}.") from error
        self._server.settimeout(POLL_S)

    def serve(self, sink: Sink) -> None:
        """Hand each push to `sink` in a thread of its own, until closed."""
        while self._server.fileno() >= 0:
            with suppress(OSError):
                caller = self._server.accept()[0]
                if self._room.acquire(blocking=False):
                    background("push", self._answer, caller, sink, on_error=sink.fail)
                else:
                    caller.close()

    def close(self) -> None:
        self._server.close()
        for publisher in self.admitted.copy():
            publisher.hang_up()

    def _answer(self, caller: socket.socket, sink: Sink) -> None:
        with closing(Publisher(caller)) as publisher, suppress(OSError, av.FFmpegError):
            if not hmac.compare_digest(key := self._key_of(publisher), self._key):
                letters = key.decode(errors="replace")[:SHOWN_LETTERS]
                self.refused = "".join(each if each.isprintable() else "?" for each in letters)
                publisher.refuse()
                return
            self.refused = None
            self.admitted.add(publisher)
            try:
                if self._server.fileno() >= 0:
                    publisher.accept()
                    sink.receive(Link(av.open(publisher, "r", "flv", QUICK_START), publisher))
            finally:
                self.admitted.remove(publisher)

    def _key_of(self, publisher: Publisher) -> bytes:
        deadline = threading.Timer(SETTINGS.open_s, publisher.hang_up)
        deadline.daemon = True
        deadline.start()
        try:
            return publisher.greet()
        finally:
            deadline.cancel()
            self._room.release()
