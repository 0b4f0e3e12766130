"""A raster's pixels as 8-bit BGR, with a mask of those that show ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from tobaccostream import geometry
from tobaccostream.sources import depth
from tobaccostream.sources.rasters import opening
from tobaccostream.sources.rasters.raster import Raster

Rectangle = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Settings:
    open_files: int = 64
    strip_px: int = 512  # rows that are converted at once, after any shrinking
    speck_px: int = 5  # less than this of the no-data value is a shadow or a glint that happens to have it
    border_m: float = 1.3  # plain black or white this thick is a border; mulch film and rows' shadows are thinner
    border_step_m: float = 0.1
    black: int = 8  # JPEG leaves a plain border this far from pure
    white: int = 250
    fills: int = 4  # other plain colours that a window may have
    patch_px: int = 64
    patches: tuple[int, ...] = (16, 256, 4096)  # that are tried in turn, until some show ground


SETTINGS = Settings()


class Reader:
    """Reads the rasters of one survey, all at one brightness. Use it within `opening.gdal`, from one thread."""

    def __init__(self, rasters: Sequence[Raster]) -> None:
        self._rasters = rasters
        self._files: dict[Raster, rasterio.DatasetReader] = {}
        self._gains = {"uint8": 1.0}

    def read(self, raster: Raster, part: Rectangle, shrink: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return a part, `shrink` times smaller, and where it shows ground. Raise RasterioError if it is damaged."""
        if raster.dtype not in self._gains:
            self._gains[raster.dtype] = self._gain([each for each in self._rasters if each.dtype == raster.dtype])
        left, top, right, bottom = part
        gain, rows = self._gains[raster.dtype], SETTINGS.strip_px * shrink
        mask = np.empty((-((top - bottom) // shrink), -((left - right) // shrink)), np.uint8)
        picture = np.empty((*mask.shape, 3), np.uint8)
        for start in range(top, bottom, rows):
            bands, own = self._bands(raster, (left, start, right, min(start + rows, bottom)))
            colours = [band if band.dtype == np.uint8 else depth.in_8_bits(band, gain) for band in bands]
            strip = np.s_[(start - top) // shrink : (start - top + rows) // shrink]
            cv2.merge([_shrunk(each, shrink) for each in colours], picture[strip])
            mask[strip] = own[::shrink, ::shrink]
        return picture, _without_border(picture, mask, float(raster.pixel_m.mean()) * shrink)

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def _file(self, raster: Raster) -> rasterio.DatasetReader:
        self._files[raster] = self._files.pop(raster) if raster in self._files else opening.opened(raster.path)
        if len(self._files) > SETTINGS.open_files:
            self._files.pop(next(iter(self._files))).close()
        return self._files[raster]

    def _bands(self, raster: Raster, part: Rectangle) -> tuple[np.ndarray, np.ndarray]:
        """Return blue, green and red as they are stored, and 255 where the file says that they are data."""
        file, window = self._file(raster), Window.from_slices(part[1::2], part[::2])
        stored = file.read([*raster.colours, *filter(None, [raster.alpha])], window=window)
        bands = stored[:3]
        if raster.alpha:
            mask = _as_mask(stored[3] > 0)
        elif MaskFlags.per_dataset in file.mask_flag_enums[0]:
            mask = _as_mask(file.read_masks(1, window=window) > 0)
        else:
            mask = np.full(bands.shape[1:], 255, np.uint8)
        if file.nodata is not None and (bands[0] == file.nodata).any():
            speck = np.ones((SETTINGS.speck_px,) * 2, np.uint8)
            mask &= ~cv2.morphologyEx(_as_mask((bands == file.nodata).all(0)), cv2.MORPH_OPEN, speck)
        if bands.dtype.kind == "f":
            mask &= _as_mask(np.isfinite(bands).all(0))
        return bands, mask

    def _gain(self, rasters: list[Raster]) -> float:
        samples = (np.concatenate([np.empty(0), *self._samples(rasters, count)]) for count in SETTINGS.patches)
        return depth.gain(next(filter(len, samples), np.empty(0)))

    def _samples(self, rasters: list[Raster], count: int) -> Iterator[np.ndarray]:
        chosen = rasters[:: -(-len(rasters) // count)]
        across = int(np.ceil(np.sqrt(count / len(chosen))))
        for raster in chosen:
            for left, top in geometry.grid(raster.size, across, across).astype(int).tolist():
                right, bottom = np.minimum(np.add((left, top), SETTINGS.patch_px), raster.size).tolist()
                try:
                    bands, mask = self._bands(raster, (left, top, right, bottom))
                except RasterioError:  # it is reported when its window is read
                    continue
                # Plain black and white, as in a border, have no colour.
                yield bands[:, (mask > 0) & (bands[1] > 0) & (bands != bands[1]).any(0)].ravel()


def _as_mask(chosen: np.ndarray) -> np.ndarray:
    return chosen.view(np.uint8) * np.uint8(255)


def _shrunk(picture: np.ndarray, times: int) -> np.ndarray:
    if times == 1:
        return picture
    whole = cv2.copyMakeBorder(picture, 0, -len(picture) % times, 0, -picture.shape[1] % times, cv2.BORDER_REPLICATE)
    return cv2.resize(whole, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def _fills(coarse: np.ndarray, thick: np.ndarray) -> list[tuple[int, ...]]:
    """Return the colours, such as a grey for holes, that fill a wide area exactly. No ground does."""
    spread = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, thick)
    hearts = coarse[cv2.inRange(spread, (0, 0, 0), (0, 0, 0)) > 0]
    return [*map(tuple, np.unique(hearts[:: len(thick)], axis=0)[: SETTINGS.fills].tolist())]


def _without_border(picture: np.ndarray, mask: np.ndarray, pixel_m: float) -> np.ndarray:
    """Take out of the mask what is plain black or white, or any one colour, over a wide area."""
    step = max(round(SETTINGS.border_step_m / pixel_m), 1)
    thick = np.ones((round(SETTINGS.border_m / pixel_m / step) | 1,) * 2, np.uint8)
    coarse = np.ascontiguousarray(picture[::step, ::step])
    black, white = ((0,) * 3, (SETTINGS.black,) * 3), ((SETTINGS.white,) * 3, (255,) * 3)
    for low, high in (black, white, *((colour, colour) for colour in _fills(coarse, thick))):
        plain = cv2.inRange(coarse, low, high)
        if (heart := cv2.erode(plain, thick)).any():
            near = cv2.dilate(heart, thick, iterations=2)  # twice, to reach into the border's thin corners
            near = cv2.resize(near, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
            mask = mask & ~(cv2.inRange(picture, low, high) & near[: len(mask), : mask.shape[1]])
    return mask
