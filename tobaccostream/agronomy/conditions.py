"""The conditions of each look, measured without labels, and how steadily plants were found under each."""

import bisect
from typing import Any

import numpy as np

from tobaccostream.records import FieldMap, Quality

TOO_SMALL_PX = 11
BLURRED = 0.2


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
    index = bisect.bisect(edges, value)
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
