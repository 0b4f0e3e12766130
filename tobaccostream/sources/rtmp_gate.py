"""Accept an RTMP push only with the right stream key.

FFmpeg's listener speaks the protocol but accepts any key. So each caller is relayed to a listener of its own on
loopback, and nothing after the caller's `publish` command is passed on unless the key in it is right.
"""

import hmac
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tobaccostream.errors import InputError
from tobaccostream.sources.addresses import Address

HANDSHAKE_BYTES = (1537, 1536)
GREETING_S, GREETING_BYTES = 8, 65_536  # allowed before the key is shown
CALLERS = 8  # at once, so that an idle stranger cannot keep the drone out
_PUBLISH = b"\x02\x00\x07publish"


def stream_key(read: Callable[[int], bytes]) -> bytes:
    """Read a caller's chunks up to its `publish` command, and return the key. Raise ValueError for anything else."""
    chunk_size = 128
    streams: dict[int, dict[str, Any]] = {}
    while True:
        first = read(1)[0]
        form, number = first >> 6, first & 63
        if number < 2:
            number = 64 + int.from_bytes(read(number + 1), "little")
        header = read((11, 7, 3, 0)[form])
        stream = streams.setdefault(number, {"length": 0, "kind": 0, "body": b"", "extended": False})
        if form < 3:
            stream["extended"] = header[:3] == b"\xff\xff\xff"
        if form < 2:
            stream.update(length=int.from_bytes(header[3:6]), kind=header[6], body=b"")
        if stream["kind"] in (8, 9, 22):
            raise ValueError("pictures came before the key")
        read(4 * stream["extended"])
        stream["body"] += read(min(chunk_size, stream["length"] - len(stream["body"])))
        if len(stream["body"]) == stream["length"]:
            body, stream["body"] = stream["body"], b""
            if stream["kind"] == 1:
                chunk_size = max(int.from_bytes(body[:4]), 1)
            elif stream["kind"] in (17, 20) and (body := body.removeprefix(b"\0")).startswith(_PUBLISH):
                name = body[len(_PUBLISH) + 11 :]  # past a transaction number, a null and the string's marker
                return bytes(name[2 : 2 + int.from_bytes(name[:2])].partition(b"?")[0])


class Gate:
    """Listens on an address. `publishers` yields each accepted push, opened by `open_input`."""

    def __init__(self, address: Address, open_input: Callable[..., Any]) -> None:
        application, _, key = address.path.strip("/").rpartition("/")
        if address.scheme != "rtmp" or not application or not key:
            raise InputError("To listen, give an address such as rtmp://0.0.0.0:1935/live/KEY, with a key of your own.")
        self.application, self.key, self.open_input = application, key.encode(), open_input
        self.refused = 0
        self._accepted: queue.Queue[Any] = queue.Queue()
        self._room = threading.Semaphore(CALLERS)
        self._current: socket.socket | None = None
        try:
            self._server = socket.create_server((address.host, address.port))
        except OSError as error:
            raise InputError(f"Cannot listen on {address.host}:{address.port}: {error.strerror}.") from error
        self._server.settimeout(0.2)
        threading.Thread(target=self._serve, name="tobaccostream-gate", daemon=True).start()

    def publishers(self) -> Iterator[Any | None]:
        """Yield containers as they come, and None while there is none."""
        while True:
            try:
                yield self._accepted.get(timeout=0.1)
            except queue.Empty:
                yield None

    def close(self) -> None:
        self._server.close()
        _hang_up(self._current)

    def _serve(self) -> None:
        while self._server.fileno() >= 0:
            with suppress(OSError):
                caller = self._server.accept()[0]
                if self._room.acquire(blocking=False):
                    threading.Thread(target=self._answer, args=(caller,), daemon=True).start()
                else:
                    caller.close()

    def _answer(self, caller: socket.socket) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        admitted = threading.Event()
        threading.Thread(target=self._listen, args=(port, admitted), daemon=True).start()
        try:
            with suppress(OSError, ValueError), caller, _connect(port) as inner:
                threading.Thread(target=_relay, args=(inner, caller), daemon=True).start()
                try:
                    if self._has_key(caller, inner):
                        _hang_up(self._current)  # the drone's new link replaces its dead one
                        self._current = caller
                        admitted.set()
                        caller.settimeout(None)
                        _relay(caller, inner)
                    else:
                        self.refused += 1
                finally:
                    _hang_up(inner)
        finally:
            self._room.release()

    def _has_key(self, caller: socket.socket, inner: socket.socket) -> bool:
        deadline, taken = time.monotonic() + GREETING_S, 0

        def read(count: int) -> bytes:
            nonlocal taken
            data, taken = b"", taken + count
            while len(data) < count:
                caller.settimeout(max(deadline - time.monotonic(), 0.01))
                if (
                    taken > GREETING_BYTES
                    or time.monotonic() > deadline
                    or not (more := caller.recv(count - len(data)))
                ):
                    raise ValueError("no key was shown")
                data += more
            inner.sendall(data)
            return data

        for count in HANDSHAKE_BYTES:
            read(count)
        return hmac.compare_digest(stream_key(read), self.key)

    def _listen(self, port: int, admitted: threading.Event) -> None:
        container = self.open_input(f"rtmp://127.0.0.1:{port}/{self.application}/key", listen="1")
        if container and admitted.is_set():
            self._accepted.put(container)
        elif container:
            container.close()


def _connect(port: int) -> socket.socket:
    for _ in range(200):
        with suppress(ConnectionRefusedError):
            inner = socket.create_connection(("127.0.0.1", port))
            inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return inner
        time.sleep(0.01)
    raise ConnectionRefusedError


def _relay(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65_536):
            target.sendall(data)
    _hang_up(target)


def _hang_up(link: socket.socket | None) -> None:
    if link:
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
