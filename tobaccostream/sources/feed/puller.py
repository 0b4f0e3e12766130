"""Call an RTSP or RTMP address, and again whenever its link ends or falls silent."""

import errno
import math
import threading
import time

import av

from tobaccostream.errors import InputError
from tobaccostream.sources.addresses import Address
from tobaccostream.sources.feed.link import QUICK_START, Link, Sink
from tobaccostream.sources.feed.settings import SETTINGS
from tobaccostream.support.threads import POLL_S, background

OPTIONS = QUICK_START | {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "protocol_whitelist": "rtsp,rtsps,rtp,rtmp,rtmps,tcp,tls",
}
DENIED = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError)
SAME_NETWORK = "Check the address, that both devices are on the same Wi-Fi, and the firewall."


def explained(error: av.FFmpegError, address: Address) -> str:
    """Say why an address gave no feed, and what to check. FFmpeg's own message holds the password."""
    if isinstance(error, DENIED):
        return "the user name or password was refused. Check both in the app that serves the feed."
    if isinstance(error, av.error.HTTPNotFoundError):
        return "the server has no stream by that name. Start the stream first, and check the address after the port."
    if isinstance(error, ConnectionRefusedError):
        pushed = " If the drone's app pushes to this computer, as DJI Fly does, add --listen." * (
            address.scheme == "rtmp"
        )
        return f"nothing listens on port {address.port}. Start the stream first, and check the port.{pushed}"
    if error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH):
        return f"{address.host} cannot be reached. {SAME_NETWORK}"
    if isinstance(error, av.error.ExitError | TimeoutError):
        return f"nothing answered within {SETTINGS.open_s:.0f} s. {SAME_NETWORK}"
    return (
        f"no {address.scheme.upper()} server answered with a stream."
        " Check the host's name, the port and the rest of the address, and that the stream has been started."
    )


class Puller:
    """`problem` says why the last call gave no feed."""

    def __init__(self, address: Address) -> None:
        self.address, self._closed = address, threading.Event()
        self.problem: str | None = None

    def serve(self, sink: Sink) -> None:
        """Hand each link to `sink` in a thread of its own, until closed. Raise InputError if none can be had."""
        started, absent_at, ever_opened = time.monotonic(), -math.inf, False
        while not self._closed.is_set():
            if sink.wants_link:
                try:
                    self._hand_over(Link(self._open(), absent_at=absent_at), sink)
                    ever_opened, self.problem = True, None
                except av.FFmpegError as error:
                    self.problem = f"There is no feed at {self.address.shown}: {explained(error, self.address)}"
                    hopeless = isinstance(error, DENIED) or time.monotonic() - started > SETTINGS.first_contact_s
                    if hopeless and not ever_opened:
                        raise InputError(self.problem) from None
                absent_at = time.monotonic()
            self._closed.wait(SETTINGS.retry_s)

    def close(self) -> None:
        self._closed.set()

    def _open(self) -> av.container.InputContainer:
        waits = SETTINGS.open_s, SETTINGS.dead_s
        return av.open(self.address.full, "r", options=OPTIONS, timeout=waits, metadata_errors="replace")

    def _hand_over(self, link: Link, sink: Sink) -> None:
        """Return when the link has given a packet or has ended, so that only one is on trial at a time."""
        reader = background("pull", sink.receive, link, on_error=sink.fail)
        while reader.is_alive() and not link.packets and not self._closed.is_set():
            reader.join(POLL_S)
