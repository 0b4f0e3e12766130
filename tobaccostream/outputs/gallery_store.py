"""A gallery as the arrays that `survey.npz` holds."""

from typing import Any

import numpy as np

from tobaccostream.records import Gallery


def packed(gallery: Gallery) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the gallery's arrays, and its part of the archive's JSON."""
    arrays = {
        "to_mosaic": gallery.to_mosaic,
        "crop_xy": gallery.crop_xy,
        "mosaic": np.frombuffer(gallery.mosaic, np.uint8),
        "crops": np.frombuffer(b"".join(gallery.crops), np.uint8),
    }
    return arrays, {"crop_bytes": [len(crop) for crop in gallery.crops]}


def unpacked(arrays: dict[str, np.ndarray], about: dict[str, Any]) -> Gallery:
    crops = tuple(each.tobytes() for each in np.split(arrays["crops"], np.cumsum(about["crop_bytes"], dtype=int))[:-1])
    return Gallery(arrays["mosaic"].tobytes(), arrays["to_mosaic"], arrays["crop_xy"], crops)
