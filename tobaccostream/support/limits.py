"""The largest inputs that are accepted. Each is well above real use; docs/limits.md lists them for users."""

import os
from pathlib import Path

from tobaccostream.errors import InputError

PICTURE_PIXELS = 160_000_000
RASTER_PIXELS = 10_000_000_000  # 100 ha at 1 cm
VRT_BYTES = 50_000_000
PLANTS = 2_000_000
TELEMETRY_BYTES = 200_000_000
BOUNDARY_BYTES = 20_000_000
CORES = os.cpu_count() or 1
WORKERS = min(CORES, max(CORES // 2, 4), 8)  # pictures decoded at once; each holds memory, and the detector needs cores
DECODING_THREADS = WORKERS + 1  # of a decoder that walks a long way: one more hides their waiting for each other


def require_picture(name: object, width: int, height: int) -> None:
    if width * height > PICTURE_PIXELS:
        raise InputError(f"{name} is {width}x{height}, over the limit of {PICTURE_PIXELS // 10**6} megapixels.")


def require_raster(name: object, pixels: int) -> None:
    if pixels > RASTER_PIXELS:
        most = RASTER_PIXELS // 10**6
        raise InputError(f"{name} has {pixels // 10**6:,} megapixels, over the limit of {most:,}. Count it in parts.")


def require_size(path: Path, size: int, most: int) -> None:
    if size > most:
        raise InputError(f"{path} is over the limit of {most // 10**6} MB.")
