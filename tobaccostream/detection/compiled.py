"""Keep a shipped model's compiled graph in the user's cache folder. Nothing that befalls the cache changes a count.

OpenVINO's own cache would load a file with damaged weights in silence.
"""

import hashlib
from contextlib import suppress

import platformdirs

from tobaccostream.support.storage import replacing

SEAL_BYTES = 32


class Cache:
    """One file for each `name`. It is used only if it is whole, and was compiled from the same `origin`."""

    def __init__(self, name: str, origin: bytes) -> None:
        self._path = platformdirs.user_cache_path("tobaccostream", appauthor=False) / f"{name}.compiled"
        self._origin = origin

    def read(self) -> bytes | None:
        with suppress(OSError):
            stored = self._path.read_bytes()
            if stored[:SEAL_BYTES] == self._seal(compiled := stored[SEAL_BYTES:]):
                return compiled
        return None

    def write(self, compiled: bytes) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as partial:
                partial.write_bytes(self._seal(compiled) + compiled)

    def _seal(self, compiled: bytes) -> bytes:
        return hashlib.sha256(self._origin + compiled).digest()
