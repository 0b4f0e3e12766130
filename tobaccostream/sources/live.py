"""A live feed, pulled or pushed. It reconnects by itself, and drops what the machine has no time for."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import av

from tobaccostream.errors import InputError
from tobaccostream.records import Fix, Frame
from tobaccostream.sources.addresses import Address
from tobaccostream.sources.pictures import as_frame
from tobaccostream.sources.recorder import Recorder
from tobaccostream.sources.rtmp_gate import Gate
from tobaccostream.support import limits

OPEN_S, STALL_S = 8.0, 4.0
FIRST_CONTACT_S = 10  # an address that never answers is a mistake; one that answered once is waited for
RETRY_S = 0.3
STALE_S = 0.3  # a frame that has waited this long is passed over for a newer one
BEHIND_S = 1.5  # when decoding itself is this late, packets are dropped until it has caught up
WAITING_FRAMES = 45
OPTIONS = {
    "rtsp_transport": "tcp", "allowed_media_types": "video", "analyzeduration": "200000", "probesize": "65536",
    "fpsprobesize": "0", "protocol_whitelist": "rtsp,rtsps,rtp,rtmp,rtmps,tcp,tls",
}  # fmt: skip
WAITING, CONNECTED, LOST = "waiting for the feed", "connected", "link lost, reconnecting"


class Feed:
    """`frames` runs until `stop` is set. `state`, `newest` and `breaks` may be read from any thread."""

    def __init__(self, address: Address, listen: bool, stop: threading.Event, record_in: Path | None = None) -> None:
        self.address, self.stop, self.record_in = address, stop, record_in
        self.state, self.received, self.breaks = WAITING, 0, 0
        self.newest: Frame | None = None
        self.first_at: float | None = None
        self.problem: str | None = None
        self.gate = Gate(address, self._open) if listen else None
        self._failure: Exception | None = None
        self._waiting: deque[Frame] = deque(maxlen=WAITING_FRAMES)
        self._arrival = threading.Event()
        self._clock_s = 0.0
        self.recorders: list[Recorder] = []

    def frames(self) -> Iterator[Frame]:
        reader = threading.Thread(target=self._read_all, name="tobaccostream-feed", daemon=True)
        reader.start()
        while self._waiting or (reader.is_alive() and not self.stop.is_set()):
            if not self._waiting:
                self._arrival.wait(0.05)
                self._arrival.clear()
                continue
            frame = self._waiting.popleft()
            if not self._waiting or time.monotonic() - (frame.arrived or 0) < STALE_S:
                yield frame
        self.close()
        reader.join(1)  # long enough to finish a recording; a stalled read ends by its own timeout
        if self._failure:
            raise self._failure

    def close(self) -> None:
        if self.gate:
            self.gate.close()

    def _open(self, url: str, **options: str) -> Any | None:
        try:
            return av.open(url, options=OPTIONS | options, timeout=(OPEN_S, STALL_S), metadata_errors="replace")
        except av.FFmpegError as error:
            # FFmpeg's own message holds the address, password and all, so only its reason is kept.
            refused = isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError)
            self.problem = "the user name or password was refused" if refused else str(error.strerror).lower()
            return None

    def _pulled(self) -> Iterator[Any | None]:
        start = time.monotonic()
        while True:
            container = self._open(self.address.full)
            hopeless = time.monotonic() - start > FIRST_CONTACT_S or "password" in (self.problem or "")
            if not container and not self.received and hopeless:
                raise InputError(f"There is no feed at {self.address.shown}: {self.problem}.")
            yield container
            self.stop.wait(RETRY_S)

    def _read_all(self) -> None:
        try:
            for container in self.gate.publishers() if self.gate else self._pulled():
                if container:
                    with container, suppress(av.FFmpegError, OSError):
                        self._read(container)
                    if self.state == CONNECTED and not self.stop.is_set():
                        self.state, self.breaks = LOST, self.breaks + 1
                if self.stop.is_set():
                    return
        except Exception as error:
            self._failure = error

    def _read(self, container: Any) -> None:
        if not container.streams.video:
            return
        stream = container.streams.video[0]
        decoder = stream.codec_context
        decoder.thread_type = "SLICE"  # frame threads would each add a frame of delay
        decoder.flags2 |= av.codec.context.Flags2.show_all  # a feed may never send a key frame
        with ExitStack() as stack:
            record = stack.enter_context(closing(self._recorder(stream))) if self.record_in else None
            last_stamp, behind_s, shedding, asked = None, 0.0, False, time.monotonic()
            came = asked
            for packet in container.demux(stream):
                if self.stop.is_set():
                    return
                if not packet.size:
                    continue
                now, stamp = time.monotonic(), float((packet.dts or packet.pts or 0) * stream.time_base)
                lasts_s = 0.0 if last_stamp is None else stamp - last_stamp
                lasts_s = lasts_s if 0 < lasts_s < 1 else 1 / 30  # timestamps jump, and run backwards
                # Having had to wait for a packet means that none is queued.
                behind_s = 0 if now - asked > 0.005 else max(behind_s + now - came - lasts_s, 0)
                shedding = behind_s > BEHIND_S or (shedding and behind_s > 0 and not packet.is_keyframe)
                last_stamp, came = stamp, now
                self._clock_s += lasts_s
                if shedding:
                    self.received += 1
                else:
                    with suppress(av.FFmpegError):
                        for picture in decoder.decode(packet):
                            self._deliver(picture, now)
                if record:
                    record.write(packet, lasts_s)
                asked = time.monotonic()

    def _deliver(self, picture: av.VideoFrame, now: float) -> None:
        limits.require_picture(self.address.shown, picture.width, picture.height)
        if self.newest is None:
            self.first_at, self._clock_s = now, 0
        elif (silence_s := now - (self.newest.arrived or now)) > 1:
            self._clock_s += silence_s
        frame = as_frame(picture, self.address.shown, self.received, self._clock_s, round(picture.rotation / 90), Fix())
        self.newest = replace(frame, arrived=now)
        self.state, self.received = CONNECTED, self.received + 1
        self._waiting.append(self.newest)
        self._arrival.set()

    def _recorder(self, stream: Any) -> Recorder:
        assert self.record_in is not None
        self.recorders.append(Recorder(self.record_in / f"recording-{len(self.recorders) + 1:03}.ts", stream))
        return self.recorders[-1]
