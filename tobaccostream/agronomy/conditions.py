"""The conditions of each look, measured without labels, and how steadily plants were found under each."""

from typing import Any

import cv2
import numpy as np

from tobaccostream.records import FieldMap, Quality

TOO_SMALL_PX = 11
BLURRED = 0.2


def measure(image: np.ndarray) -> Quality:
    """Measure a picture at the network's scale, where blur is in proportion to the plants."""
    height, width = image.shape[:2]
    middle = image[max(height // 2 - 192, 0) : height // 2 + 192, max(width // 2 - 256, 0) : width // 2 + 256]
    grey = cv2.cvtColor(middle, cv2.COLOR_BGR2GRAY).astype(np.float32)
    coarse = cv2.blur(grey, (5, 5))
    # The least sharp direction, since motion smears only along itself.
    ratios = [abs(np.diff(grey, 2, axis)).mean() / (abs(np.diff(coarse, 1, axis)).mean() + 1e-3) for axis in (0, 1)]
    stride = max(int(np.sqrt(height * width / 20_000)), 1)
    levels = cv2.cvtColor(np.ascontiguousarray(image[::stride, ::stride]), cv2.COLOR_BGR2GRAY)
    below = np.cumsum(np.bincount(levels.ravel(), minlength=256)) / levels.size
    shadow, median, highlight = np.searchsorted(below, [0.01, 0.5, 0.99]).tolist()
    return Quality(shadow, median, highlight, float(1 - below[244]), float(min(ratios)) / 5)


def light(quality: Quality) -> str:
    if quality.burnt_share > 0.05:
        return "glare"
    if quality.middle < 60:
        return "dim"
    if quality.shadow > 0.68 * quality.middle:
        return "hazy"
    return "sunny" if quality.shadow < 0.5 * quality.middle else "overcast"


def plant_size(pixels: float) -> str:
    return _band(pixels, [TOO_SMALL_PX, 20, 40, 80], " px")


def _band(value: float, edges: list[int], unit: str) -> str:
    index = int(np.searchsorted(edges, value, side="right"))
    if index in (0, len(edges)):
        return f"under {edges[0]}{unit}" if index == 0 else f"over {edges[-1]}{unit}"
    return f"{edges[index - 1]} to {edges[index]}{unit}"


def classify(field_map: FieldMap) -> dict[str, list[str | None]]:
    """Return each look's class in each kind of condition, or None where it cannot be known."""
    views = field_map.views
    qualities = [Quality(*row) if np.isfinite(row).all() else None for row in views.quality]
    pitched = np.array([np.isfinite(shot.fix.pitch_deg) for shot in field_map.shots])
    tied = np.bincount(views.stretch)[views.stretch] > 1
    tilt = np.degrees(np.arccos(views.down[:, 2].clip(-1, 1)))
    slope = np.degrees(np.arccos((views.down * views.normal).sum(1).clip(-1, 1)))
    return {
        "light": [light(each) if each else None for each in qualities],
        "plant size": [plant_size(each) if each else None for each in views.plant_px],
        "view angle": [_band(each, [12, 30], "°") if known else None for each, known in zip(tilt, tied | pitched)],
        "blur": [("blurred" if each.sharpness < BLURRED else "sharp") if each else None for each in qualities],
        "slope": [_band(each, [8, 18], "°") if known else None for each, known in zip(slope, tied & pitched)],
    }


def table(field_map: FieldMap) -> list[dict[str, Any]]:
    """Return a row for each condition met.

    `redetection_rate` is how often a plant that other looks confirm was detected when wholly in view. It is not
    accuracy: a plant that no look found is not in it.
    """
    views, rows = field_map.views, []
    for kind, classes in classify(field_map).items():
        for name in dict.fromkeys(filter(None, classes)):
            own = np.array([each == name for each in classes])
            expected, sure = views.expected[own].sum(), views.mean_confidence[own]
            rows.append(
                {
                    "kind": kind,
                    "condition": name,
                    "looks": int(own.sum()),
                    "plants": int(own[field_map.plants.look].sum()),
                    "mean_confidence": round(float(sure[sure > 0].mean()), 3) if sure.any() else None,
                    "redetection_rate": round(float(views.found_again[own].sum() / expected), 3) if expected else None,
                }
            )
    return rows


def shows_horizon(image: np.ndarray) -> bool:
    """Sky is a band along the top that is smooth, bright and not warm in colour, over ground that is not smooth."""
    small = cv2.resize(image, (160, 96), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    top, ground = small[:3], small[48:]
    rough = [abs(np.diff(part, axis=1)).mean((0, 2)) for part in (top, ground)]
    colour = top.mean(0)[1:]
    sky = (rough[0] < min(2.5, rough[1].mean() / 3)) & (colour[:, 0] >= colour[:, 2] - 4)
    return bool((sky & (colour.mean(1) > max(ground.mean() * 1.15, 120))).mean() > 0.6)
