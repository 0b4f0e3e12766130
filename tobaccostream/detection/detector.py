"""Detect plants at the scale that suits the network, found from the pictures themselves."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.detection import crop, patches, slant, tiles, younger
from tobaccostream.detection.crop import SURE
from tobaccostream.detection.runtimes import Runtime
from tobaccostream.detection.younger import YOUNGER
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.records import Detections, Frame, Look, Size

VIDEO_PLANT_PX = 20  # smaller is quicker, by the square, and finds fewer of the smallest plants
PHOTO_PLANT_PX = 28  # a photo may be a plant's only look
LEAST_CONFIDENCE = 0.2  # weaker boxes are not even evidence
ENOUGH = 12  # sure plants that settle the scale
SETTLED_PX = 9  # if they are this wide at the last scale tried,
SETTLED_CONFIDENCE = 0.65  # and this sure
REFINEMENTS = 3
PATIENCE = 6  # looks without a plant, after which a crop's scale is given up: more than a turn on a headland
COARSEST_PX = 200
CHEAP_PX = 400  # a picture this small costs next to nothing, so a few large plants get more pixels
LARGEST_SCALE = 2
LARGEST_PIXELS = 60_000_000
# A network notices plants from 8 px to 80 px wide, though it counts them well only near the middle of that.
WATCH_SCALE = 0.5  # so this shows every crop that is large enough to count, which is from 16 px,
WATCH_OCTAVES = 2  # and scales this many octaves apart leave no size out
WATCH_WHOLE_PIXELS = 500_000  # a smaller picture is watched at its full size
LARGE_PLANTS = 0.5  # of that scale: plants that suit less fill the picture, so a crop of them may be only a few
PROBED_SHARE = 1 / 16  # of a picture, searched at its full size for a crop that is smaller still
GLIMPSED_PX = 16  # a plant narrower than this in the scaled picture is noticed, but the model is seldom plainly sure
LEAST_GLIMPSED = 2  # such finds that are worth a patch at full size, and plain ones there that are worth the picture


def _sure(look: Look) -> Detections:
    return crop.sure(look.found)


def _median_px(look: Look) -> float:
    return float(np.median(boxes.diameters(_sure(look).boxes))) if len(_sure(look)) else 0


def _typical_px(look: Look) -> float:
    """Return the width of the smaller plants, or the step between touching ones."""
    sure = _sure(look).boxes
    whole = geometry.margin(sure.reshape(-1, 2, 2), look.shot.size).min(1) > 1
    width = np.quantile(boxes.diameters(sure[whole] if whole.any() else sure), 0.35)
    return float(min(width, max(np.median(neighbours.spacing(boxes.centres(sure))) * 0.8, width / 2)))


def _merit(look: Look) -> float:
    """Weigh sure boxes by size, so that many weeds at a fine scale do not outvote the crop at its own."""
    sure = _sure(look)
    return float(((sure.confidence - SURE + 0.05) ** 2 * boxes.diameters(sure.boxes)).sum())


def _rank(look: Look) -> tuple[bool, float]:
    """Put a whole crop, however small its plants, before a few bushes."""
    return len(_sure(look)) >= ENOUGH and crop.is_crop(look.found), _merit(look)


def _octaves(size: Size) -> np.ndarray:
    """Return the scales of a search, from the coarsest up to 1."""
    return 2.0 ** np.arange(np.ceil(np.log2(min(COARSEST_PX / max(size), 1))), 1)


def _watch_scale(size: Size) -> float:
    return 1 if np.prod(size) < WATCH_WHOLE_PIXELS else WATCH_SCALE


class Detector:
    """Keeps the scale of the last crop that it saw, and watches for one at other scales while it sees none."""

    def __init__(self, runtime: Runtime, least: float = LEAST_CONFIDENCE) -> None:
        self.runtime, self.least = runtime, least
        self._width: float | None = None  # of the scaled picture, which survives a change of resolution
        self._patches = patches.Patches()
        self._empty = 0  # looks since the last plant
        self._begun = self._slanted = False

    def __call__(self, frame: Frame, plant_px: float) -> Look:
        is_first, self._begun = not self._begun, True
        best = self._search(frame) if is_first else self._follow(frame)

        # Search again where the plants are not of the size that suits. Stray finds do not lead to a dear scale.
        if not self._slanted and slant.is_slanted(_sure(best).boxes, frame.shot.size[1]):
            self._slanted = True  # the far plants of this look may be in no other
            best = self._pass(frame, self._suited(best, frame, plant_px))
        leads = False
        for _ in range(REFINEMENTS):
            if not len(_sure(best)):
                break
            wanted, is_many = self._suited(best, frame, plant_px), len(_sure(best)) >= ENOUGH
            are_large = wanted <= LARGE_PLANTS * _watch_scale(frame.shot.size)
            leads = crop.is_crop(best.found) or (are_large and crop.is_notable(best.found))
            if not leads:
                wanted = min(wanted, max(best.scale, _watch_scale(frame.shot.size))) if is_first else best.scale
            slack = 1 if is_many or is_first else 1.25  # a few plants measure it roughly
            if 0.85 / slack < wanted / best.scale < 1.3 * slack or (len(_sure(best)) < 3 and self._width):
                break
            best = self._pass(frame, wanted)

        # Nor do they set the next look's scale, and a field that was left behind does not keep it for ever.
        self._slanted = slant.is_slanted(_sure(best).boxes, frame.shot.size[1])
        self._empty = 0 if leads or crop.has_plain(best.found) else self._empty + 1
        if leads and len(_sure(best)):
            drifted = is_many and not 0.85 < wanted / best.scale < 1.12
            self._width = (wanted if drifted else best.scale) * frame.shot.size[0]
        elif self._empty >= PATIENCE:
            self._width = None
        return best

    def _usual(self, frame: Frame) -> float:
        return self._width / frame.shot.size[0] if self._width else _watch_scale(frame.shot.size)

    def _search(self, frame: Frame) -> Look:
        """Try scales from coarse to fine, until one shows enough plants at a size that the network trusts."""
        tried = []
        for scale in _octaves(frame.shot.size):
            tried.append(self._pass(frame, scale))
            best = max(tried, key=_rank)
            sure = _sure(best)
            is_resolved = len(sure) >= ENOUGH and _median_px(best) * scale >= SETTLED_PX
            if is_resolved and sure.confidence.mean() > SETTLED_CONFIDENCE:
                break
        return best

    def _follow(self, frame: Frame) -> Look:
        """Search at the usual scale. If that shows no crop, another scale takes over only with more to show."""
        usual = self._pass(frame, self._usual(frame))
        if crop.is_crop(usual.found):
            return self._with_younger(frame, usual)
        others = [each for each in self._watch(frame, usual) if crop.is_notable(each.found)]
        return max([usual, *others], key=_rank)

    def _with_younger(self, frame: Frame, seen: Look) -> Look:
        """Search more finely if a patch about some faint, small finds shows them to be another plot."""
        crop_px, scale = _median_px(seen), min(YOUNGER.closer * seen.scale, 1)
        if self._slanted or crop_px < YOUNGER.least_crop_px or seen.scale > WATCH_SCALE:
            return seen
        glimpsed = younger.apart_from_the_crop(seen.found, crop_px)
        if len(glimpsed) < YOUNGER.least_glimpsed:
            return seen
        picture = frame.render(geometry.scaled_size(frame.shot.size, scale))
        found = tiles.detect(self.runtime, patches.about(picture, boxes.centres(glimpsed.boxes) * scale), self.least)
        is_a_plot = younger.is_a_plot(younger.apart_from_the_crop(found, crop_px * scale))
        return self._pass(frame, scale) if is_a_plot else seen

    def _watch(self, frame: Frame, usual: Look) -> list[Look]:
        """Search for a crop of any other size, at about the cost of one ordinary look."""
        size, octaves = frame.shot.size, _octaves(frame.shot.size)
        scales = octaves[octaves <= _watch_scale(size)][::-WATCH_OCTAVES]
        looks = [self._pass(frame, scale) for scale in scales if not scale <= usual.scale < 2 * scale]
        if max(usual.scale, _watch_scale(size)) < 1 and not any(crop.is_crop(each.found) for each in looks):
            finest = max([usual, *looks], key=lambda each: each.scale)
            if self._has_small_plants(frame.render(size), finest):
                looks.append(self._pass(frame, 1))
        return looks

    def _has_small_plants(self, picture: np.ndarray, seen: Look) -> bool:
        """Search at full size where small plants were glimpsed, and in a few patches for those that were not."""
        hints = crop.at_least_faint(seen.found).boxes
        glimpsed = boxes.centres(hints[boxes.diameters(hints) * seen.scale < GLIMPSED_PX])
        if len(glimpsed) >= LEAST_GLIMPSED:
            found = tiles.detect(self.runtime, patches.about(picture, glimpsed), self.least)
            if len(crop.plain(found)) >= LEAST_GLIMPSED:
                return True
        spread = self._patches.of(picture, PROBED_SHARE)
        return any(crop.is_crop(tiles.detect(self.runtime, patch, self.least)) for patch in spread)

    def _suited(self, seen: Look, frame: Frame, plant_px: float) -> float:
        """Return the scale at which the smaller plants are `plant_px` wide."""
        typical, size = _typical_px(seen), frame.shot.size
        if not self._slanted:  # where the small plants are the far ones, which have their own band
            typical = min(typical, max(younger.width_px(seen.found, _median_px(seen)), plant_px))
        scale = max(plant_px / typical, min(CHEAP_PX / max(size), 1.3 * plant_px / typical))
        scale = min(scale, LARGEST_SCALE, np.sqrt(LARGEST_PIXELS / np.prod(size)))
        return float(2 ** (np.round(np.log2(scale) * 6) / 6))  # few distinct sizes: each new one costs a compilation

    def _pass(self, frame: Frame, scale: float) -> Look:
        size = geometry.scaled_size(frame.shot.size, scale)
        image = frame.render(size)
        if self._slanted:
            found = slant.detect(self.runtime, frame, scale, self.least)
        else:
            found = tiles.detect(self.runtime, image, self.least)
            found = Detections(found.boxes * np.tile(np.divide(frame.shot.size, size), 2), found.confidence)
        return Look(frame.shot, found, scale=float(scale), frame=frame, image=image)
