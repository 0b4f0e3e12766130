"""What a picture shows of its light, its sharpness and the sky."""

import cv2
import numpy as np

from tobaccostream.records import Quality


def measure(image: np.ndarray) -> Quality:
    """Measure a picture at the network's scale, where blur is in proportion to the plants."""
    height, width = image.shape[:2]
    middle = image[max(height // 2 - 192, 0) : height // 2 + 192, max(width // 2 - 256, 0) : width // 2 + 256]
    grey = cv2.cvtColor(middle, cv2.COLOR_BGR2GRAY).astype(np.float32)
    if min(grey.shape) < 3:  # too thin to have a second difference
        grey = np.pad(grey, 1, "edge")
    coarse = cv2.blur(grey, (5, 5))
    # The least sharp direction, since motion smears only along itself.
    ratios = [abs(np.diff(grey, 2, axis)).mean() / (abs(np.diff(coarse, 1, axis)).mean() + 1e-3) for axis in (0, 1)]
    stride = max(int(np.sqrt(height * width / 20_000)), 1)
    levels = cv2.cvtColor(np.ascontiguousarray(image[::stride, ::stride]), cv2.COLOR_BGR2GRAY)
    below = np.cumsum(np.bincount(levels.ravel(), minlength=256)) / levels.size
    shadow, median, highlight = np.searchsorted(below, [0.01, 0.5, 0.99]).tolist()
    return Quality(shadow, median, highlight, float(1 - below[244]), float(min(ratios)) / 5)


def shows_horizon(image: np.ndarray) -> bool:
    """Sky is a band along the top that is smooth, bright and not warm in colour, over ground that is not smooth."""
    small = cv2.resize(image, (160, 96), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    top, ground = small[:3], small[48:]
    rough = [abs(np.diff(part, axis=1)).mean((0, 2)) for part in (top, ground)]
    colour = top.mean(0)[1:]
    sky = (rough[0] < min(2.5, rough[1].mean() / 3)) & (colour[:, 0] >= colour[:, 2] - 4)
    return bool((sky & (colour.mean(1) > max(ground.mean() * 1.15, 120))).mean() > 0.6)
