"""Search a picture whose pixel size is known at the scales that its plants need, which may differ from plot to plot."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.detection import crop, tiles
from tobaccostream.detection.crop import SURE
from tobaccostream.detection.detector import LARGEST_SCALE, LEAST_CONFIDENCE
from tobaccostream.detection.patches import PATCH_PX
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections, Frame, Look


@dataclass(frozen=True)
class Settings:
    # The ground in one of the network's pixels, at each scale. Together they suit plants from 7 cm to 1.5 m.
    steps_m: tuple[float, ...] = (0.0039, 0.0057, 0.0085, 0.0125, 0.019, 0.033)
    usual: int = 3  # which of them every picture gets,
    scouting: int = 5  # and this cheap one, for grown plants
    covered_m: float = 1.5  # unless there is a plain plant this near to every place
    probing: int = 1  # patches of ground that seems empty get this one, for transplants
    probe_every_m: float = 8
    plant_px: float = 26  # at which the network does best
    suited_px: tuple[float, float] = (16, 40)  # and outside which another scale is worth its time
    legible_px: tuple[float, ...] = (6, 14, 46, 80)  # a box is believed in full between the middle two widths
    guides: int = 7  # the nearest sure plants, whose median size is that of the crop at a place
    least_guides: int = 5  # that must want another scale,
    least_share: float = 0.04  # and their share of a picture's, which a clump of weeds does not reach
    reach: float = 6  # plant widths, within which a crop has its guides: lone finds are weeds


SETTINGS = Settings()


@dataclass(frozen=True)
class _Found(Detections):
    """Detections at all scales."""

    scale: np.ndarray = None  # type: ignore[assignment]


class ScaleSearch:
    def __init__(self, runtime: Runtime, pixel_m: float) -> None:
        self.runtime, self._pixel_m = runtime, pixel_m
        self._scales = np.minimum(pixel_m / np.array(SETTINGS.steps_m), LARGEST_SCALE)

    def __call__(self, frame: Frame) -> Look:
        # Search at the usual scale. Unless that explains it all, search coarsely too, and finely in empty patches.
        usual, scouting = self._scales[[SETTINGS.usual, SETTINGS.scouting]]
        pictures: dict[float, np.ndarray] = {}
        found = self._pass(frame, usual, pictures)
        hints = found[:0]
        if not self._is_all_crop(frame, found):
            if scouting != usual:
                found += self._pass(frame, scouting, pictures)
            hints = self._probes(frame, _guides(found))

        # Search again at each scale that some crop wants. Each search measures the crop better.
        guides, has_plants = _guides(found + hints), _has_plants(found + hints)
        while has_plants and (scale := self._wanted(guides, list(pictures))):
            found += self._pass(frame, scale, pictures)
            guides = _guides(found + hints)

        # At each place, keep what was found at the scale that suits the crop there.
        searched, best = np.array(list(pictures)), np.full(len(found), usual)
        if len(guides):
            width, is_crop = _crop_widths(guides)
            distance, nearest = Neighbours(boxes.centres(guides.boxes)).nearest(boxes.centres(found.boxes))
            is_guided = is_crop[nearest[:, 0]] & (distance[:, 0] < SETTINGS.reach * width[nearest[:, 0]])
            best[is_guided] = _best(searched, width)[nearest[is_guided, 0]]
        kept = _each_once(found[found.scale == best])
        main = float(searched[(kept.scale == searched[:, None]).sum(1).argmax()])
        return Look(frame.shot, Detections(kept.boxes, kept.confidence), scale=main, frame=frame, image=pictures[main])

    def _is_all_crop(self, frame: Frame, found: _Found) -> bool:
        plain, reach = crop.plain(found), SETTINGS.covered_m / self._pixel_m
        spots = geometry.grid(frame.shot.size, *np.ceil(np.divide(frame.shot.size, reach)).astype(int))
        return bool(Neighbours(boxes.centres(plain.boxes)).nearest(spots)[0].max() < reach)

    def _pass(self, frame: Frame, scale: float, pictures: dict[float, np.ndarray]) -> _Found:
        size = geometry.scaled_size(frame.shot.size, scale)
        pictures[scale] = frame.render(size)
        found = tiles.detect(self.runtime, pictures[scale], LEAST_CONFIDENCE)
        back = np.tile(np.divide(frame.shot.size, size), 2)
        return _Found(found.boxes * back, found.confidence, np.full(len(found), scale))

    def _probes(self, frame: Frame, guides: _Found) -> _Found:
        """Return what a fine search finds in a few patches that have no plant near them."""
        scale, size, found = self._scales[SETTINGS.probing], frame.shot.size, guides[:0]
        if scale == self._scales[SETTINGS.usual]:
            return found
        side = round(PATCH_PX / scale)
        middles = geometry.grid(
            size, *np.maximum(np.rint(np.multiply(size, self._pixel_m / SETTINGS.probe_every_m)), 1).astype(int)
        )
        distance = Neighbours(boxes.centres(guides.boxes)).nearest(middles, SETTINGS.least_guides)[0][:, -1]
        picture = frame.render(size)
        for middle in middles[distance > side]:
            left, top = (middle - side / 2).clip(0).astype(int)
            patch = picture[top : top + side, left : left + side]
            patch = cv2.resize(patch, geometry.scaled_size(patch.shape[1::-1], scale))
            own = tiles.detect(self.runtime, patch, SURE)
            found += _Found(own.boxes / scale + (left, top, left, top), own.confidence, np.full(len(own), scale))
        return found

    def _wanted(self, guides: _Found, searched: list[float]) -> float | None:
        """Return the scale that most of the ill-suited plants want, if they are enough to be a crop."""
        if len(guides) < SETTINGS.least_guides:
            return None
        width, is_crop = _crop_widths(guides)
        seen_px, (least, most) = width * _best(np.array(searched), width), SETTINGS.suited_px
        wanted = _best(self._scales, width[is_crop & ((seen_px < least) | (seen_px > most))])
        scales, votes = np.unique(wanted[~np.isin(wanted, searched)], return_counts=True)
        is_enough = votes.sum() >= max(SETTINGS.least_guides, SETTINGS.least_share * len(guides))
        return float(scales[votes.argmax()]) if is_enough else None


def _has_plants(found: _Found) -> bool:
    """Whether there is more than the stray finds of woods, which may ask for the dearest scale."""
    return crop.has_plain(found) or any(crop.is_crop(found[found.scale == each]) for each in np.unique(found.scale))


def _each_once(found: _Found) -> _Found:
    return tiles.one_box_each(found) if len(np.unique(found.scale)) > 1 else found


def _guides(found: _Found) -> _Found:
    """Return the sure plants, each once: a box beats those that it overlaps if it is surer and better resolved."""
    sure = found[found.confidence >= SURE]
    legibility = np.interp(boxes.diameters(sure.boxes) * sure.scale, SETTINGS.legible_px, [0.3, 1, 1, 0.3])
    return _each_once(replace(sure, confidence=sure.confidence * legibility))


def _crop_widths(guides: _Found) -> tuple[np.ndarray, np.ndarray]:
    """Return the crop's width at each guide, and whether there is a crop. Touching plants go by their spacing."""
    centres, own = boxes.centres(guides.boxes), boxes.diameters(guides.boxes)
    distance, near = Neighbours(centres).nearest(centres, min(SETTINGS.guides, len(guides)))
    width = np.median(np.clip(0.8 * neighbours.spacing(centres), own / 2, own)[near], axis=1)
    return width, distance[:, min(2, len(guides) - 1)] < SETTINGS.reach * np.maximum(width, own)


def _best(scales: np.ndarray, width: np.ndarray) -> np.ndarray:
    return scales[abs(np.log(width[:, None] * scales / SETTINGS.plant_px)).argmin(1)]
