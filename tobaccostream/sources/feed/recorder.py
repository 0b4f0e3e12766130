"""Keep a link's packets as they came."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from tobaccostream.sources.feed.backlog import Piece

FORMS = {"h264": (".ts", "mpegts"), "hevc": (".ts", "mpegts"), "flv": (".flv", "flv")}  # by codec


class Recorder:
    """Writes a file that needs no closing to be played. A full disk ends it and sets `error`, and the count goes on."""

    def __init__(self, stem: Path, source: Any, start_s: float) -> None:
        suffix, form = FORMS.get(source.codec_context.name, (".mkv", "matroska"))
        self.path, self._start_s = stem.with_suffix(suffix), start_s
        self.error: str | None = None
        self.written = 0  # bytes of pictures
        self._container = av.open(f"file:{self.path}", "w", form, container_options={"flush_packets": "1"})
        with self._noting_errors():
            self._stream = self._container.add_stream_from_template(source, opaque=True)
            self._container.start_encoding()

    def write(self, piece: Piece) -> None:
        if not self.error:
            packet = piece.packet(self._start_s)
            packet.stream = self._stream
            with self._noting_errors():
                self._container.mux(packet)
                self.written += len(piece.data)

    def close(self) -> None:
        with self._noting_errors():
            self._container.close()

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except av.InvalidDataError:
            pass  # one broken packet
        except (OSError, ValueError, av.FFmpegError) as error:
            self.error = (
                self.error or f"The recording {self.path.name} stopped early: {getattr(error, 'strerror', error)}."
            )
