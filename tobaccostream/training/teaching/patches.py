"""Cut the ground of each check out of the looks that show it, and carry its plants there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy.audit.guides import Guides
from tobaccostream.geometry import boxes
from tobaccostream.options import PathLike
from tobaccostream.pipeline import revisiting
from tobaccostream.records import FieldMap
from tobaccostream.training import extents
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.teaching.checks import Check
from tobaccostream.training.teaching.settings import TEACH

GUIDE_REACH = 12  # plant widths
LEAST_SIZED = 5  # counted plants, from which their width is the crop's


@dataclass(frozen=True)
class Patch:
    """One look's picture of one check."""

    picture: Labelled
    outline: shapely.Geometry
    plant_px: float  # the crop's typical width here
    unplaced: int
    look: int
    from_look: np.ndarray  # the transform from that look's pixels

    def scaled(self, plant_px: float) -> "Patch":
        picture = self.picture.scaled(plant_px / self.plant_px)
        outline = shapely.transform(self.outline, lambda xy: xy * picture.size / self.picture.size)
        from_look = np.diag([*np.divide(picture.size, self.picture.size), 1]) @ self.from_look
        return replace(self, picture=picture, outline=outline, plant_px=plant_px, from_look=from_look)

    @property
    def ground(self) -> shapely.Geometry:
        """Where there is surely no plant's centre but those boxed."""
        inner = self.outline.buffer(-TEACH.verge * self.plant_px, quad_segs=2)
        reach = TEACH.own_ground * boxes.sides(self.picture.boxes).min(1, initial=np.inf)
        own = shapely.buffer(shapely.points(boxes.centres(self.picture.boxes)), reach, quad_segs=3)
        return shapely.union_all([self.outline if inner.is_empty and not len(own) else inner, *own])


@dataclass(frozen=True)
class _Piece:
    image: np.ndarray
    look: int
    from_look: np.ndarray
    from_check: np.ndarray  # the transform from the pixels of the check's own look


def cut(checks: list[Check], field_map: FieldMap, footage: PathLike | Sequence[PathLike]) -> list[list[Patch]]:
    """Return the patches of each check, the first being of the look in which it was made."""
    to_map = field_map.views.to_map
    unit = np.array([geometry.magnification(to_map[check.look], check.middle[None])[0] for check in checks])
    width = _typical_width(checks, unit)
    pieces = _pieces(checks, field_map, footage, None if width is None else width / unit)

    own = [each[0] for each in pieces]
    scale = np.array([piece.from_check[0, 0] for piece in own])
    marked = [
        (piece.image, geometry.project(piece.from_check, check.centres), check.sides * zoom)
        for check, piece, zoom in zip(checks, own, scale)
    ]
    found, typical = extents.boxed(marked, unit / scale)
    typical = typical or width or float(np.median(unit * [_length(check) for check in checks])) / 2

    patches = []
    for check, (first, *others), plants, plant_px in zip(checks, pieces, found, typical * scale / unit):
        outline = _moved(check.outline, first.from_look)
        patch = Patch(Labelled(first.image, plants), outline, plant_px, check.unplaced, first.look, first.from_look)
        carried = (_carried(patch, piece) for piece in others)
        patches.append([each.scaled(min(each.plant_px, TEACH.kept_px)) for each in (patch, *carried) if each])
    return patches


def _typical_width(checks: list[Check], unit: np.ndarray) -> float | None:
    """On the map, where enough plants have a box."""
    widths = np.concatenate([np.sqrt(check.sides.prod(1)) * each for check, each in zip(checks, unit)])
    return float(np.nanmedian(widths)) if np.isfinite(widths).sum() >= LEAST_SIZED else None


def _length(check: Check) -> float:
    return float(np.ptp(np.reshape(check.outline.bounds, (2, 2)), axis=0).max())


def _moved(outline: shapely.Geometry, transform: np.ndarray) -> shapely.Geometry:
    return shapely.make_valid(shapely.transform(outline, lambda xy: geometry.project(transform, xy)))


def _pieces(
    checks: list[Check], field_map: FieldMap, footage: PathLike | Sequence[PathLike], plant_px: np.ndarray | None
) -> list[list[_Piece]]:
    wanted = defaultdict(list)
    for number, transforms in enumerate(_looks(checks, field_map)):
        for look, transform in transforms.items():
            wanted[look].append((number, transform))
    pieces: list[list[_Piece]] = [[] for _ in checks]
    for look, image in revisiting.pictures(field_map, footage, set(wanted)):
        for number, transform in wanted[look]:
            check = checks[number]
            width = _length(check) / 2 if plant_px is None else plant_px[number]
            width *= geometry.magnification(transform, check.middle[None])[0]
            reach = TEACH.context * width * np.array([-1, -1, 1, 1])
            window = boxes.clip(_moved(check.outline, transform).bounds + reach, field_map.shots[look].size)
            left, top, right, bottom = window.round().astype(int)
            zoom = TEACH.widest_px / max(right - left, bottom - top) if plant_px is None else TEACH.kept_px / width
            zoom = min(zoom, 1)
            small = cv2.resize(image[top:bottom, left:right], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            from_look = geometry.similarity(zoom, 0, (-zoom * left, -zoom * top))
            piece = _Piece(small, look, from_look, from_look @ transform)
            pieces[number].insert(0 if look == check.look else len(pieces[number]), piece)
    return pieces


def _looks(checks: list[Check], field_map: FieldMap) -> list[dict[int, np.ndarray]]:
    """Return, for each check, the looks to take it from, each with the transform from its own."""
    views, plants = field_map.views, field_map.plants
    guides = Guides(field_map, GUIDE_REACH * float(np.median(plants.diameter)) if len(plants) else 0)
    windows = np.array([shot.window_px for shot in field_map.shots])
    is_decoded = np.isin(np.arange(len(windows)), [check.look for check in checks])
    most, chosen = is_decoded.sum() + TEACH.most_looks, []
    for check in checks:
        xy = geometry.project(views.to_map[check.look], check.middle[None])[0]
        lifted = guides.from_map @ np.r_[xy, 1]
        pixel = lifted[:, :2] / lifted[:, 2:].clip(1e-9)
        depth = np.minimum(pixel - windows[:, :2], windows[:, 2:] - pixel).min(1)
        shows = (depth > _length(check) / 3) & (views.stretch == views.stretch[check.look])
        shows &= (np.arange(len(shows)) != check.look) & (is_decoded | (is_decoded.sum() < most))
        others = np.flatnonzero(shows)
        others = others[np.lexsort((-depth[others], ~is_decoded[others]))][: TEACH.other_looks]
        is_decoded[others] = True
        to_map = np.linalg.inv(guides.to_pixels(check.look, xy))
        transforms = {look: guides.to_pixels(look, xy) @ to_map for look in others.tolist()}
        in_view = {
            look: transform
            for look, transform in transforms.items()
            if geometry.margin(geometry.project(transform, check.middle[None]), field_map.sizes[look])[0] > 0
        }
        chosen.append({check.look: np.eye(3)} | in_view)
    return chosen


def _carried(patch: Patch, piece: _Piece) -> Patch | None:
    """The map says roughly where each plant is in another look, and its picture then says exactly. If one cannot be
    found there, that look teaches nothing."""
    image, transform = piece.image, piece.from_check @ np.linalg.inv(patch.from_look)
    expected = patch.picture.warped(transform, (image.shape[1], image.shape[0]))
    found, outline = geometry.project_boxes(transform, patch.picture.boxes), _moved(patch.outline, transform)
    middle = shapely.get_coordinates(patch.outline.centroid)
    plant_px = patch.plant_px * float(geometry.magnification(transform, middle)[0])
    marks = found if len(found) else boxes.from_centres(geometry.project(transform, middle), np.full(2, 2 * plant_px))
    shifts = [_shift(expected.image, image, box, round(TEACH.search * plant_px)) for box in marks]
    if any(shift is None for shift in shifts):
        return None
    moves = np.array(shifts)
    outline = _moved(outline, geometry.similarity(shift=moves.mean(0))).intersection(shapely.box(0, 0, *expected.size))
    picture = Labelled(image, found + np.tile(moves[: len(found)], 2))
    return Patch(picture, outline, plant_px, patch.unplaced, piece.look, piece.from_look)


def _shift(expected: np.ndarray, image: np.ndarray, box: np.ndarray, reach: int) -> np.ndarray | None:
    """Return how far what `expected` shows in a box has moved in `image`."""
    size = image.shape[1], image.shape[0]
    left, top, right, bottom = inside = boxes.clip(box, size).round().astype(int)
    if (boxes.sides(inside[None]) < np.maximum(0.9 * boxes.sides(box[None]), 4)).any():
        return None
    x, y = max(left - reach, 0), max(top - reach, 0)
    near = image[y : bottom + reach, x : right + reach]
    _, likeness, _, at = cv2.minMaxLoc(cv2.matchTemplate(near, expected[top:bottom, left:right], cv2.TM_CCOEFF_NORMED))
    return np.subtract(at, (left - x, top - y)) if likeness >= TEACH.least_likeness else None
