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
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1  # that may be used
WORKERS = min(CORES, 4)  # pictures decoded at once; each holds memory
DECODERS = max(WORKERS, min(CORES // 2, 8))  # of a video's frames, which are smaller; the detector has the other cores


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
