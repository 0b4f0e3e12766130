"""Keep each look's picture on disk until the gallery is made, so that memory does not grow with the flight."""

import tempfile
import threading

import cv2
import numpy as np

STRIP_PX = 160  # a close-up decodes only the strips that it crosses


def jpeg(image: np.ndarray, quality: int = 85) -> bytes:
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1])


def decoded(data: bytes) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


class Album:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._lock = threading.Lock()
        self._pages: list[tuple[int, list[int]]] = []  # a look's width, and where its thumbnail and strips start

    def add(self, thumbnail: np.ndarray, image: np.ndarray) -> None:
        parts = [jpeg(each) for each in (thumbnail, *np.split(image, range(STRIP_PX, len(image), STRIP_PX)))]
        with self._lock:
            offsets = self._file.seek(0, 2) + np.cumsum([0, *map(len, parts)])
            self._file.write(b"".join(parts))
            self._pages.append((image.shape[1], offsets.tolist()))

    def thumbnail(self, look: int) -> np.ndarray:
        return self._part(look, 0)

    def close_up(self, look: int, centre: np.ndarray, side: float, source_width: int) -> np.ndarray:
        """Return a square of the look, given in the source's pixels."""
        width, offsets = self._pages[look]
        (x, y), reach = centre * width / source_width, max(side * width / source_width / 2, 4)
        first, last = (int(np.clip(each // STRIP_PX, 0, len(offsets) - 3)) for each in (y - reach, y + reach))
        strips = np.vstack([self._part(look, 1 + strip) for strip in range(first, last + 1)])
        shift = np.array([[1, 0, reach - x], [0, 1, reach - y + first * STRIP_PX]], float)
        return cv2.warpAffine(strips, shift, (round(2 * reach),) * 2, borderValue=(114,) * 3)

    def _part(self, look: int, index: int) -> np.ndarray:
        start, end = self._pages[look][1][index : index + 2]
        with self._lock:
            self._file.seek(start)
            data = self._file.read(end - start)
        return decoded(data)

    def close(self) -> None:
        self._file.close()
