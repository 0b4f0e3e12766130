"""Where a raster is green but has no detail, as stitching leaves ground that too few photos showed."""

import cv2
import numpy as np

STEP_M = 0.05  # between the pixels that are sampled
CELL = 10  # samples, a side
THICK = 5  # cells: a smear is wider than two rows
LEAST_DETAIL = 0.022  # of the brightness: sharp ground has over 0.15, and plants are still found at 0.025
GREENER = 0.008  # than the soil, in excess green; a young crop adds twice that, and a road or muddy water none
SOIL = 0.25  # of the sharp pixels, the least green


def smeared(picture: np.ndarray, mask: np.ndarray, pixel_m: float) -> np.ndarray:
    """Return a grid of cells over the picture, True where it is smeared."""
    size = np.multiply(mask.shape[::-1], min(pixel_m / STEP_M, 1))
    cells = np.rint(size / CELL).clip(1).astype(int)
    sample, shown = (cv2.resize(each, cells * CELL, interpolation=cv2.INTER_NEAREST_EXACT) for each in (picture, mask))
    edges = abs(cv2.Laplacian(cv2.extractChannel(sample, 1), cv2.CV_32F))
    colour, detail, shown = (cv2.resize(each, cells, interpolation=cv2.INTER_AREA) for each in (sample, edges, shown))
    is_smooth = (detail < LEAST_DETAIL * colour[..., 1]) & (shown == 255)
    is_smeared = _thick(is_smooth)
    is_sharp = ~is_smooth & (shown == 255)
    if is_smeared.any() and is_sharp.any():
        soil = np.quantile(_excess_green(sample[is_sharp.repeat(CELL, 0).repeat(CELL, 1)]), SOIL)
        is_smeared = _thick(is_smeared & (cv2.blur(_excess_green(colour), (THICK, THICK)) > soil + GREENER))
    return is_smeared


def _thick(cells: np.ndarray) -> np.ndarray:
    """Return the wide areas among some cells, without their pinholes."""
    whole = cv2.medianBlur(cells.view(np.uint8), 3)
    return cv2.morphologyEx(whole, cv2.MORPH_OPEN, np.ones((THICK, THICK), np.uint8)) > 0


def _excess_green(colours: np.ndarray) -> np.ndarray:
    return 3 * colours[..., 1].astype(np.float32) / (colours.sum(-1, dtype=np.float32) + 1) - 1
