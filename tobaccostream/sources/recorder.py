"""Keep a live feed's packets as they came."""

from pathlib import Path
from typing import Any

import av


class Recorder:
    """Writes MPEG-TS, which needs no closing to be played, with timestamps that only go forward."""

    def __init__(self, path: Path, source: Any) -> None:
        self.container: Any = av.open(f"file:{path}", "w", "mpegts", container_options={"flush_packets": "1"})
        self.stream, self.clock = self.container.add_stream_from_template(source), 0
        self.error: str | None = None

    def write(self, packet: Any, lasts_s: float) -> None:
        """Add a packet. A full disk ends the recording and is noted; it must not end the count."""
        if self.error:
            return
        delay = packet.pts - packet.dts if packet.pts is not None and packet.dts is not None else 0
        self.clock += max(round(lasts_s / packet.time_base), 1)
        packet.dts, packet.pts, packet.stream = self.clock, self.clock + max(delay, 0), self.stream
        try:
            self.container.mux(packet)
        except OSError as error:
            self.error = f"The recording stopped early: {error.strerror}."
        except av.FFmpegError:
            pass  # a broken packet

    def close(self) -> None:
        self.container.close()
