"""A gallery as the arrays that `survey.npz` holds."""

from typing import Any

import numpy as np

from tobaccostream.records import Gallery
from tobaccostream.records.survey import Cover


def packed(gallery: Gallery) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the gallery's arrays, and its part of the archive's JSON."""
    arrays = {
        "to_mosaic": gallery.to_mosaic,
        "crop_xy": gallery.crop_xy,
        "mosaic": np.frombuffer(gallery.mosaic, np.uint8),
        "crops": np.frombuffer(b"".join(gallery.crops), np.uint8),
    }
    arrays |= {f"cover.{name}": np.asarray(value) for name, value in vars(gallery.cover).items()}
    return arrays, {"crop_bytes": [len(crop) for crop in gallery.crops]}


def unpacked(arrays: dict[str, np.ndarray], about: dict[str, Any]) -> Gallery:
    crops = tuple(each.tobytes() for each in np.split(arrays["crops"], np.cumsum(about["crop_bytes"], dtype=int))[:-1])
    cover: dict[str, Any] = {key[6:]: value[()] for key, value in arrays.items() if key.startswith("cover.")}
    return Gallery(arrays["mosaic"].tobytes(), arrays["to_mosaic"], arrays["crop_xy"], crops, Cover(**cover))
