"""The map of the changes, and close-ups of one place on both days. They are cut from each result's mosaic."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.agronomy import sightings
from tobaccostream.agronomy.change.day import Greenness
from tobaccostream.geometry import affine
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs import gallery, greenness, maps
from tobaccostream.outputs.album import decoded, jpeg
from tobaccostream.records import Gallery
from tobaccostream.records.comparison import DIED, NEW, NOT_SEEN, STILL_EMPTY, SURVIVED, Changes, Comparison

STUNTED = "stunted"
# Each also has its own size or shape, for those who cannot tell the colours apart and for printing in grey.
SIGNS = {
    NOT_SEEN: (maps.OUTSIDE, "dot"),
    SURVIVED: (maps.PLANT, "dot"),
    STUNTED: (maps.DOUBT, "dot"),
    STILL_EMPTY: (maps.GAP, "ring"),
    NEW: ((70, 150, 0), "area"),
    DIED: (maps.BARE["loss"], "dot"),
}
CLOSE_UP_PLACES = 2.6  # a close-up's side, in the sides of one place's ground
LEAST_CLOSE_UP_PX = 40  # of the mosaic; a coarser one shows more ground instead
GUIDES = 24  # places that give the turn between the two days about a close-up


def greenness_on(pictures: Gallery) -> Greenness | None:
    if not pictures.mosaic:
        return None

    def of_places(xy: np.ndarray, width: float) -> np.ndarray:
        """NaN beyond the mosaic."""
        image, disc = decoded(pictures.mosaic), np.c_[greenness.DISC.real, greenness.DISC.imag]
        pixels = geometry.project(pictures.to_mosaic, xy[:, None] + disc * width)
        columns, rows = np.moveaxis(pixels.clip(0, np.subtract(image.shape[1::-1], 1)).astype(int), -1, 0)
        is_inside = geometry.margin(pixels[:, 0], image.shape[1::-1]) > 0
        return np.where(is_inside, greenness.of_colours(image[rows, columns].mean(1)), np.nan)

    return of_places


def kinds(changes: Changes) -> dict[str, np.ndarray]:
    """Return which places bear each sign."""
    chosen = {kind: (changes.change == kind) & ~changes.is_stunted for kind in SIGNS}
    return chosen | {STUNTED: changes.is_stunted}


@dataclass(frozen=True)
class Sheet:
    """The later day's mosaic with its plots and bare areas, and with room for the plants that died beyond it."""

    comparison: Comparison
    background: np.ndarray
    view: np.ndarray  # from the later map

    @classmethod
    def of(cls, comparison: Comparison) -> "Sheet":
        changes, later = comparison.changes, comparison.later
        dead = sightings.of_ground(later.field_map, changes.later_xy[changes.change == DIED], 1.0)
        wider = replace(later, field_map=replace(later.field_map, plants=later.field_map.plants + dead))
        view, size = gallery.framing(wider, int(np.clip(np.sqrt(len(changes)) * 20, *gallery.MOSAIC_PX)))
        image = np.full((*size[::-1], 3), gallery.PAPER, np.uint8)
        if later.gallery.mosaic:
            carried = affine.between_centres(view @ np.linalg.inv(later.gallery.to_mosaic))[:2]
            cv2.warpAffine(decoded(later.gallery.mosaic), carried, size, image, borderMode=cv2.BORDER_TRANSPARENT)
        none = later.plants[:0]
        ground = replace(
            wider, plants=none, gaps=none, outside=none, green=none, gallery=Gallery(jpeg(image, 92), view)
        )
        return cls(comparison, *maps.unlabelled(ground))

    def drawn(self, shown: dict[str, np.ndarray]) -> np.ndarray:
        """Return the map with the places `shown`, by their signs."""
        image, later, xy = self.background.copy(), self.comparison.later, self.comparison.changes.later_xy
        step = (
            np.median(Neighbours(later.plants.xy).nearest(later.plants.xy[:500], 2)[0][:, 1]) if later.count > 1 else 0
        )
        small = float(np.clip(0.16 * step * self.view[0, 0], 0.5, 6))
        large = max(2.1 * small, maps.LEAST_GAP * max(image.shape) / 2)
        for kind, is_own in shown.items():
            pixels = geometry.project(self.view, xy[is_own & np.isfinite(xy[:, 0])]).clip(-3e4, 3e4)
            pixels, (colour, shape) = pixels.round().astype(np.int32), SIGNS[kind]
            if kind == NOT_SEEN:
                _dots(image, pixels, maps.WHITE, 1.4 * small)  # grey alone is lost on soil
            if kind in (NOT_SEEN, SURVIVED):
                _dots(image, pixels, colour, small)
            elif shape == "area":
                square = (0.9 * large * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])).round().astype(np.int32)
                cv2.fillPoly(image, pixels[:, None] + square, colour)
            else:
                _dots(image, pixels, maps.INK if kind == STUNTED else maps.WHITE, large + 1)
                _dots(image, pixels, colour, large)
                if shape == "ring" and large >= 3:
                    _dots(image, pixels, maps.WHITE, large / 2)
        return image


def _dots(image: np.ndarray, pixels: np.ndarray, colour: tuple[int, int, int], radius: float) -> None:
    cv2.polylines(image, np.repeat(pixels[:, None], 2, 1), False, colour, max(round(2 * radius), 1))


def legend(shown: dict[str, np.ndarray]) -> list[tuple[str, str, str]]:
    """Return the meaning, the web colour and the shape of each sign that a map has."""
    return [(kind, web_colour(kind), SIGNS[kind][1]) for kind in reversed(shown) if shown[kind].any()]


def web_colour(kind: str) -> str:
    return f"#{bytes(SIGNS[kind][0][::-1]).hex()}"


def close_ups(comparison: Comparison, count: int) -> dict[str, list[tuple[Changes, bytes, bytes]]]:
    """Return, for each kind of change, some places from across the field with their pictures before and after."""
    changes, days = comparison.changes, (comparison.earlier.gallery, comparison.later.gallery)
    survivors = changes[changes.change == SURVIVED]
    if not all(each.mosaic for each in days) or not len(survivors):
        return {}
    images, index = [decoded(each.mosaic) for each in days], Neighbours(survivors.later_xy)
    is_pictured = np.ones(len(changes), bool)
    for day, image, xy in zip(days, images, (changes.earlier_xy, changes.later_xy)):
        is_pictured &= geometry.margin(geometry.project(day.to_mosaic, xy), image.shape[1::-1]) > 0
    ground = comparison.later.plants.ground
    place = np.sqrt(np.median(ground[ground > 0])) if ground.any() else 2 * np.median(comparison.later.plants.diameter)
    side = max(CLOSE_UP_PLACES * place, LEAST_CLOSE_UP_PX / days[1].to_mosaic[0, 0])

    def pictured(row: int) -> tuple[Changes, bytes, bytes]:
        near = survivors[index.nearest(changes.later_xy[[row]], min(GUIDES, len(survivors)))[1][0]]
        turn = geometry.fit_similarity(near.later_xy, near.earlier_xy)
        turn[:2, 2] = changes.earlier_xy[row]
        from_square = geometry.similarity(side / gallery.CROP_PX, 0, (-side / 2, -side / 2))
        to_maps = turn @ from_square, geometry.similarity(shift=changes.later_xy[row]) @ from_square
        before, after = (
            _square(image, day.to_mosaic @ to_map, 0.42 * place / side)
            for image, day, to_map in zip(images, days, to_maps)
        )
        return changes[[row]], before, after

    chosen = {kind: np.flatnonzero(kinds(changes)[kind] & is_pictured) for kind in (DIED, NEW, STUNTED, STILL_EMPTY)}
    return {
        kind: [pictured(row) for row in rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]]
        for kind, rows in chosen.items()
        if len(rows)
    }


def _square(image: np.ndarray, to_image: np.ndarray, ring: float) -> bytes:
    side, flags = gallery.CROP_PX, cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    warp = affine.between_centres(to_image)[:2]
    square = cv2.warpAffine(image, warp, (side, side), flags=flags, borderValue=(gallery.PAPER,) * 3)
    cv2.circle(square, (side // 2,) * 2, round(ring * side), maps.WHITE, 1, cv2.LINE_AA)
    return jpeg(square)
