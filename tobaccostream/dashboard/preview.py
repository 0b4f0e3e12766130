"""Serve a count's annotated picture as motion JPEG. Streamlit's reruns are far too slow to carry video."""

import functools
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from tobaccostream.dashboard import watch
from tobaccostream.outputs import overlay
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline import replay
from tobaccostream.sources.photos import still

PREVIEW_PX = 960
RATE = 20  # frames a second at most; drawing is done only while someone watches


def pictures(current: watch.Watch) -> Iterator[np.ndarray]:
    """Yield the newest frame of a live feed, or the newest look of a file, whenever there is another."""
    shown, due = None, time.monotonic()
    while job := current.job:
        update, frame = current.update, job.counting.footage.newest
        look = update.look if update else None
        if update is None or (frame or look) is shown:
            time.sleep(0.004)
            continue
        shown, caption = frame or look, f"{update.count:,} plants"
        labelled = [(look, update.labels)] if look and update.labels is not None else []
        picture = frame or (look and look.image is not None and replace(still(look.image), shot=look.shot))
        if picture:
            yield replay.drawn(picture, labelled, overlay.fitted(picture.shot.size, PREVIEW_PX), caption)
        due = max(due + 1 / RATE, time.monotonic() - 1 / RATE)
        time.sleep(max(due - time.monotonic(), 0))


class _Handler(BaseHTTPRequestHandler):
    timeout = 20

    def do_GET(self) -> None:
        current = watch.find(self.path.strip("/"))  # the key cannot be guessed
        if current is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=picture")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        opening = b"--picture\r\nContent-Type: image/jpeg\r\n\r\n"
        with suppress(OSError):
            self.wfile.write(opening)
            for image in pictures(current):
                self.wfile.write(jpeg(image, 80) + b"\r\n" + opening)  # a browser paints when the next part opens

    def log_message(self, *_: object) -> None:
        """Keep keys out of the terminal."""


@functools.cache
def port(host: str) -> int:
    """Start the server, once, on the dashboard's own address."""
    server = ThreadingHTTPServer((host, 0), _Handler, bind_and_activate=False)
    server.socket.bind((host, 0))  # its own binding would look the host's name up
    server.server_activate()
    threading.Thread(target=server.serve_forever, name="tobaccostream-preview", daemon=True).start()
    return int(server.socket.getsockname()[1])
