"""Keep each look's picture on disk until the gallery is made, so that memory does not grow with the flight."""

import io
import logging
import tempfile
import threading
from functools import lru_cache
from typing import IO, NamedTuple

import cv2
import numpy as np

log = logging.getLogger(__name__)
STRIP_PX = 160  # a close-up decodes only the strips that it crosses
THUMBNAILS_KEPT = 64  # decoded, as several steps of a count's end read them; each is under 1 MB


class _Page(NamedTuple):
    width: int
    store: IO[bytes]
    offsets: list[int]  # where the thumbnail and each strip start, and where the last ends


def jpeg(image: np.ndarray, quality: int = 85) -> bytes:
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1])


def decoded(data: bytes) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


class Album:
    """A full temp folder does not end the count: the pictures that it has no room for stay in memory."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._memory, self._disk_full = io.BytesIO(), False
        self._lock = threading.Lock()
        self._pages: list[_Page] = []
        self.thumbnail = lru_cache(THUMBNAILS_KEPT)(self._thumbnail)

    def add(self, thumbnail: np.ndarray, image: np.ndarray) -> None:
        parts = [jpeg(each) for each in (thumbnail, *np.split(image, range(STRIP_PX, len(image), STRIP_PX)))]
        with self._lock:
            store, start = self._keep(b"".join(parts))
            self._pages.append(_Page(image.shape[1], store, (start + np.cumsum([0, *map(len, parts)])).tolist()))

    def _keep(self, data: bytes) -> tuple[IO[bytes], int]:
        """Return where the data now lies."""
        if not self._disk_full:
            try:
                # Unbuffered, so that a write that failed is not tried again at the next read.
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by `close`)
                return self._file, _append(self._file, data)
            except OSError as error:
                self._disk_full = True
                folder = f" {tempfile.tempdir}" if tempfile.tempdir else ""
                log.warning("The temp folder%s cannot be used (%s), so more memory is.", folder, error.strerror)
        return self._memory, _append(self._memory, data)

    def _thumbnail(self, look: int) -> np.ndarray:
        image = self._part(look, 0)
        image.flags.writeable = False  # as it is shared
        return image

    def open_thumbnails(self) -> None:
        """Decode the first thumbnails before they are asked for, on a core that would be idle."""
        for look in range(min(len(self._pages), THUMBNAILS_KEPT)):
            self.thumbnail(look)

    def picture(self, look: int) -> np.ndarray:
        return np.vstack([self._part(look, strip) for strip in range(1, len(self._pages[look].offsets) - 1)])

    def close_up(self, look: int, centre: np.ndarray, side: float, source_width: int) -> np.ndarray:
        """Return a square of the look, given in the source's pixels."""
        width, _, offsets = self._pages[look]
        (x, y), reach = centre * width / source_width, max(side * width / source_width / 2, 4)
        first, last = (int(np.clip(each // STRIP_PX, 0, len(offsets) - 3)) for each in (y - reach, y + reach))
        strips = np.vstack([self._part(look, 1 + strip) for strip in range(first, last + 1)])
        shift = np.array([[1, 0, reach - x], [0, 1, reach - y + first * STRIP_PX]], float)
        return cv2.warpAffine(strips, shift, (round(2 * reach),) * 2, borderValue=(114,) * 3)

    def _part(self, look: int, index: int) -> np.ndarray:
        _, store, offsets = self._pages[look]
        start, end = offsets[index : index + 2]
        with self._lock:
            store.seek(start)
            data = store.read(end - start)
        return decoded(data)

    def close(self) -> None:
        self.thumbnail.cache_clear()
        self._memory.close()
        if self._file:
            self._file.close()


def _append(store: IO[bytes], data: bytes) -> int:
    """Return where the data starts. A disk that is nearly full takes a part, and refuses only the rest."""
    start = store.seek(0, io.SEEK_END)
    while data:
        data = data[store.write(data) :]
    return start
