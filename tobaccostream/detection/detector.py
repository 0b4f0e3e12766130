"""Detect plants at the scale that suits the network, found from the pictures themselves."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.detection import slant, tiles
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.records import Detections, Frame, Look

VIDEO_PLANT_PX = 20  # smaller is quicker, by the square, and finds fewer of the smallest plants
PHOTO_PLANT_PX = 28  # a photo may be a plant's only look
LEAST_CONFIDENCE = 0.2  # weaker boxes are not even evidence
SURE = 0.5
FEW = 4  # sure plants, under which the scale may be wrong
ENOUGH = 12  # sure plants that settle the scale
COARSEST_PX = 200
CHEAP_PX = 400  # a picture this small costs next to nothing, so a few large plants get more pixels
LARGEST_SCALE = 2
LARGEST_PIXELS = 60_000_000
SEARCH_EVERY = 3  # looks, while few plants are in view


def _sure(look: Look) -> Detections:
    return look.found[look.found.confidence >= SURE]


def _merit(look: Look) -> float:
    """Weigh sure boxes by size, so that many weeds at a fine scale do not outvote the crop at its own."""
    sure = _sure(look)
    return float(((sure.confidence - SURE + 0.05) ** 2 * boxes.diameters(sure.boxes)).sum())


class Detector:
    """Keeps the scale from one frame to the next, and searches again when the plants leave it."""

    def __init__(self, runtime: Runtime, least: float = LEAST_CONFIDENCE) -> None:
        self.runtime, self.least = runtime, least
        self._width: float | None = None  # of the scaled picture, which survives a change of resolution
        self._rest = 0
        self._slanted = False

    def __call__(self, frame: Frame, plant_px: float) -> Look:
        width = frame.shot.size[0]
        best = self._pass(frame, self._width / width) if self._width else None
        if best is None or (len(_sure(best)) < FEW and self._rest <= 0):
            best, self._rest = self._search(frame, best), SEARCH_EVERY
        self._rest -= 1
        for _ in range(3):
            if not len(_sure(best)):
                return best
            wanted = self._suited(best, frame, plant_px)
            slack = 1 if len(_sure(best)) >= ENOUGH or not self._width else 1.25  # a few plants measure it roughly
            if 0.85 / slack < wanted / best.scale < 1.3 * slack or (len(_sure(best)) < 3 and self._width):
                break
            best = self._pass(frame, wanted)
        self._slanted = slant.is_slanted(_sure(best).boxes, frame.shot.size[1])
        drifted = len(_sure(best)) >= ENOUGH and not 0.85 < wanted / best.scale < 1.12
        self._width = (wanted if drifted else best.scale) * width
        return best

    def _search(self, frame: Frame, best: Look | None) -> Look:
        """Try scales from coarse to fine, until one shows enough plants at a size that the network trusts."""
        coarsest = COARSEST_PX / max(frame.shot.size)
        for scale in 2.0 ** np.arange(np.ceil(np.log2(min(coarsest, 1))), 1):
            attempt = self._pass(frame, scale)
            if best is None or _merit(attempt) > _merit(best):
                best = attempt
            sizes = boxes.diameters(_sure(best).boxes)
            if len(sizes) >= ENOUGH and np.median(sizes) * scale >= 14 and _sure(best).confidence.mean() > 0.65:
                break
        assert best is not None
        return best

    def _suited(self, seen: Look, frame: Frame, plant_px: float) -> float:
        """Return the scale at which the smaller plants, and the steps between touching ones, are `plant_px` wide."""
        sure, size = _sure(seen).boxes, frame.shot.size
        whole = geometry.margin(sure.reshape(-1, 2, 2), size).min(1) > 1
        typical = np.quantile(boxes.diameters(sure[whole] if whole.any() else sure), 0.35)
        typical = min(typical, max(np.median(neighbours.spacing(boxes.centres(sure))) * 0.8, typical / 2))
        scale = max(plant_px / typical, min(CHEAP_PX / max(size), 1.3 * plant_px / typical))
        scale = min(scale, LARGEST_SCALE, np.sqrt(LARGEST_PIXELS / np.prod(size)))
        return float(2 ** (np.round(np.log2(scale) * 6) / 6))  # few distinct sizes: each new one costs a compilation

    def _pass(self, frame: Frame, scale: float) -> Look:
        size = geometry.scaled_size(frame.shot.size, scale)
        image = frame.render(size)
        found = (slant.detect if self._slanted else tiles.detect)(self.runtime, image, self.least)
        back = np.tile(np.divide(frame.shot.size, size), 2)
        return Look(
            frame.shot, Detections(found.boxes * back, found.confidence), scale=float(scale), frame=frame, image=image
        )
