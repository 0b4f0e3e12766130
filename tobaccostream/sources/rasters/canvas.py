"""One or many rasters as a single picture with square pixels, which is read in overlapping windows."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import shapely
from rasterio import features
from rasterio.errors import RasterioError

from tobaccostream import geometry
from tobaccostream.geometry import affine
from tobaccostream.records import Size
from tobaccostream.sources.rasters import opening, smears
from tobaccostream.sources.rasters.pixels import Reader, Rectangle
from tobaccostream.sources.rasters.raster import Raster


@dataclass(frozen=True)
class Settings:
    finest_m: float = 0.005  # finer pixels are averaged: this already gives a 10 cm transplant 20 of them
    square_within: float = 0.005  # pixels this nearly square are not resampled
    core_m: float = 16  # with its margins, a window is then one tile of the network at the usual scale
    core_px: int = 2400  # and it is no larger than this, for memory's sake
    margin_m: float = 0.7  # the largest plant on a seam is whole in both windows
    mask_step_m: float = 0.1  # how finely the ground seen is outlined
    cache_bytes: tuple[int, int] = (32 << 20, 700 << 20)  # GDAL's, which should hold a row of windows
    blank: int = 114  # the grey that the network is used to beyond a picture's edge


SETTINGS = Settings()


@dataclass(frozen=True)
class Piece:
    """A window's picture."""

    picture: np.ndarray
    mask: np.ndarray  # above zero where it shows ground
    files: list[tuple[Raster, np.ndarray]]  # that gave some of it, each with the transform from the window's pixels


class Canvas:
    """Its pixels follow the grid of the finest raster. Where rasters overlap, the finer or else the earlier shows."""

    def __init__(self, rasters: Sequence[Raster]) -> None:
        self.rasters = sorted(rasters, key=lambda each: round(float(np.log(each.pixel_m.prod())), 2))
        self.damaged: dict[str, None] = {}  # the names of those that could not all be read
        sides = self.rasters[0].pixel_m
        shrink = max(int(SETTINGS.finest_m / sides.min() * (1 + SETTINGS.square_within)), 1)
        stretch = np.where(sides / sides.min() < 1 + SETTINGS.square_within, 1, sides / sides.min())
        self.pixel_m, self._to_first = float(sides.min() * shrink), shrink / stretch
        self.outlines = np.array([shapely.Polygon(self._corners(each)) for each in self.rasters])
        self._index, self._reader = shapely.STRtree(self.outlines), Reader(self.rasters)
        self.bounds = np.rint(shapely.total_bounds(self.outlines)).astype(int)
        self._margin = round(SETTINGS.margin_m / self.pixel_m)

    def coordinates(self, points: np.ndarray, crs: str | None) -> np.ndarray:
        return self.rasters[0].coordinates(points * self._to_first, crs)

    def _corners(self, raster: Raster) -> np.ndarray:
        first = self.rasters[0]
        return first.pixels(raster.coordinates(geometry.corners(raster.size), first.crs), first.crs) / self._to_first

    def cores(self) -> list[Rectangle]:
        """Return the windows without their margins, row by row. They share the rasters' ground without overlap."""
        side = min(SETTINGS.core_m / self.pixel_m, SETTINGS.core_px)
        rows = min(side, max(SETTINGS.cache_bytes[1] / self._row_bytes() - 2 * self._margin, side / 4))
        left, top, right, bottom = self.bounds.tolist()
        columns, cores = np.array(_cuts(left, right, side)), []
        for start, end in _cuts(top, bottom, rows):
            row = shapely.box(columns[:, 0], start, columns[:, 1], end)
            used = np.unique(self._index.query(row, "intersects")[0])
            cores += [(low, start, high, end) for low, high in columns[used].tolist()]
        return cores

    def _row_bytes(self) -> float:
        """Return what a row of the canvas takes in GDAL's cache, with some room for blocks that reach past it."""
        widest = max(self.rasters, key=lambda each: each.size[0] * each.pixel_bytes)
        return 1.3 * widest.size[0] * widest.pixel_bytes * self.pixel_m / widest.pixel_m[1]

    def window(self, core: Rectangle) -> Rectangle:
        left, top = np.maximum(np.subtract(core[:2], self._margin), self.bounds[:2]).tolist()
        right, bottom = np.minimum(np.add(core[2:], self._margin), self.bounds[2:]).tolist()
        return left, top, right, bottom

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A file in strips is decoded across its whole width, so only a cache keeps that from being done again."""
        rows = min(SETTINGS.core_m / self.pixel_m, SETTINGS.core_px) + 2 * self._margin
        cache = int(np.clip(rows * self._row_bytes(), *SETTINGS.cache_bytes))
        with opening.gdal(GDAL_CACHEMAX=cache), closing(self._reader):
            yield

    def read(self, window: Rectangle, only: Raster | None = None) -> Piece:
        size = window[2] - window[0], window[3] - window[1]
        piece = Piece(np.full((*size[::-1], 3), SETTINGS.blank, np.uint8), np.zeros(size[::-1], np.uint8), [])
        under = [self.rasters[number] for number in sorted(self._index.query(shapely.box(*window), "intersects"))]
        for raster in [only] if only else under:
            corners = geometry.corners(size)
            to_file = affine.fit(corners, raster.pixels(self.coordinates(corners + window[:2], raster.crs), raster.crs))
            try:
                if self._paste(raster, to_file, piece):
                    piece.files.append((raster, to_file))
            except RasterioError:
                self.damaged[raster.name] = None
        return piece

    def _paste(self, raster: Raster, to_file: np.ndarray, piece: Piece) -> bool:
        """Fill what the piece still lacks from one raster, and say whether that gave anything."""
        target = _reach(np.linalg.inv(to_file), raster.size, piece.mask.shape[::-1])
        region, size = np.s_[target[1] : target[3], target[0] : target[2]], np.subtract(target[2:], target[:2])
        to_file = to_file @ geometry.similarity(shift=target[:2])
        part = _reach(to_file, tuple(size), raster.size)
        if piece.mask[region].all() or part[0] == part[2] or part[1] == part[3]:
            return False
        shrink = max(int(np.linalg.norm(to_file[:2, :2], axis=0).min() + 1e-3), 1)
        picture, mask = self._reader.read(raster, part, shrink)
        to_part = geometry.similarity(1 / shrink, 0, np.divide(part[:2], -shrink)) @ to_file
        corners = geometry.corners(tuple(size))
        if mask.shape != tuple(size[::-1]) or abs(geometry.project(to_part, corners) - corners).max() > 0.05:
            by_centres = affine.between_centres(to_part)[:2]
            smooth, nearest = (each | cv2.WARP_INVERSE_MAP for each in (cv2.INTER_LINEAR, cv2.INTER_NEAREST))
            picture = cv2.warpAffine(picture, by_centres, size, flags=smooth, borderMode=cv2.BORDER_REPLICATE)
            mask = cv2.warpAffine(mask, by_centres, size, flags=nearest)
        mask &= ~piece.mask[region]
        cv2.copyTo(picture, mask, piece.picture[region])
        piece.mask[region] |= mask
        return bool(mask.any())

    def seen(self, piece: Piece, window: Rectangle, core: Rectangle) -> shapely.Geometry:
        """Return the part of a core that shows ground, on the canvas."""
        left, top, right, bottom = np.subtract(core, window[:2] * 2)
        mask = piece.mask[top:bottom, left:right]
        if mask.all():
            return shapely.box(*core)
        cells = np.ceil(np.multiply(mask.shape[::-1], self.pixel_m / SETTINGS.mask_step_m)).astype(int)
        shown = cv2.resize(mask, cells, interpolation=cv2.INTER_AREA) > 127
        return _outline(shown, core)

    def smeared(self, piece: Piece, window: Rectangle) -> shapely.Geometry:
        return _outline(smears.smeared(piece.picture, piece.mask, self.pixel_m), window)


def _outline(chosen: np.ndarray, over: Rectangle) -> shapely.Geometry:
    """Return the chosen cells of a grid that covers a rectangle."""
    if not chosen.any():
        return shapely.MultiPolygon()
    parts = [shapely.geometry.shape(each) for each, _ in features.shapes(chosen.view(np.uint8), chosen)]
    cells, size = chosen.shape[::-1], np.subtract(over[2:], over[:2])
    return shapely.transform(shapely.MultiPolygon(parts), lambda xy: xy / cells * size + over[:2])


def _cuts(start: int, end: int, longest: float) -> list[tuple[int, int]]:
    """Cut a range into equal parts but for a shorter last one: each new size of picture costs the network time."""
    step = int(np.ceil((end - start) / max(np.ceil((end - start) / longest), 1)))
    return list(pairwise([*range(start, end, max(step, 1)), end]))


def _reach(transform: np.ndarray, size: Size, within: Size) -> Rectangle:
    """Return the whole pixels that a picture of that size covers in another."""
    corners = geometry.project(transform, geometry.corners(size)).round(2).clip(0, within)
    (left, top), (right, bottom) = np.floor(corners.min(0)), np.ceil(corners.max(0))
    return int(left), int(top), int(right), int(bottom)
