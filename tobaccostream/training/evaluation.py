"""Score a model on labelled pictures, through the same path that counts a photo."""

import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tobaccostream import geometry
from tobaccostream.agronomy import conditions
from tobaccostream.detection import catalogue, runtimes
from tobaccostream.detection.detector import LEAST_CONFIDENCE, PHOTO_PLANT_PX, Detector
from tobaccostream.looks import quality
from tobaccostream.mapping.flight import mapped
from tobaccostream.records import Detections, Look
from tobaccostream.sources.photos import still
from tobaccostream.support.threads import threaded
from tobaccostream.training import metrics
from tobaccostream.training.corruptions import CASTS, CORRUPTIONS, cast, tilting
from tobaccostream.training.labelled import Labelled

FAINTEST = 0.03  # average precision needs the weak boxes too


def evaluate(pictures: list[Labelled], weights: Path, device: str, robustness: bool = False) -> dict[str, Any]:
    runtime = runtimes.open_runtime(weights, device)

    def marked(batch: Iterable[Labelled]) -> list[metrics.Marked]:
        looks = ((Detector(runtime, FAINTEST)(still(each.image), PHOTO_PLANT_PX), each.boxes) for each in batch)
        with closing(threaded(looks, 2, "detector")) as detected:
            return [_marked(*each) for each in detected]

    def row(kind: str, name: str, origin: str, results: list[metrics.Marked]) -> dict[str, Any]:
        return {"kind": kind, "condition": name, "pictures": origin, **metrics.scores(results)}

    start = time.perf_counter()
    results = marked(pictures)
    seconds = time.perf_counter() - start
    groups: dict[tuple[str, str], list[metrics.Marked]] = {}
    for picture, result in zip(pictures, results):
        for tag in (_measured(picture) | picture.tags).items():
            groups.setdefault(tag, []).append(result)
    rows = [row(kind, name, "real", members) for (kind, name), members in sorted(groups.items())]
    for (kind, name), change in _trials().items() if robustness else ():
        rng = np.random.default_rng(0)
        rows.append(row(kind, name, "synthetic", marked(change(picture, rng) for picture in pictures)))
    facts = catalogue.facts(weights)
    return {
        **metrics.scores(results),
        "conditions": rows,
        "model": catalogue.about(weights)["name"],
        "parameters": facts.get("parameters"),
        "gflops": facts.get("gflops"),
        "frames_per_s": round(len(pictures) / seconds, 1),
        "device": runtime.device,
    }


def _marked(seen: Look, truth: np.ndarray) -> metrics.Marked:
    plants = mapped([replace(seen, found=seen.found[seen.found.confidence >= LEAST_CONFIDENCE])]).plants
    return metrics.mark(seen.found, Detections(plants.box, plants.confidence), truth)


def _measured(picture: Labelled) -> dict[str, str]:
    tags = {"light": conditions.light(quality.measure(picture.image))}
    return tags | ({"plant size": conditions.plant_size(picture.plant_px)} if picture.plant_px else {})


def _trials() -> dict[tuple[str, str], Any]:
    """Return the changes of the robustness table, by kind and name."""
    kinds = {"glare": "light", "backlight": "light", "cloud": "light", "fog": "weather", "rain": "weather"}
    trials: dict[tuple[str, str], Any] = {
        (kinds.get(name, "picture"), name): change for name, change in CORRUPTIONS.items() if name != "tilt"
    }
    for name, gains in CASTS.items():
        trials["light", name] = lambda each, _, gains=gains: cast(each, gains)
    for px in (32, 16, 12):
        trials["height", f"plants {px} px wide"] = lambda each, _, px=px: each.scaled(
            min(px / (each.plant_px or px), 1)
        )
    for angle in (15, 30, 45):
        trials["view angle", f"tilted {angle}°"] = lambda each, _, angle=angle: _leant(each, angle, 0)
    for angle in (10, 20):
        trials["terrain", f"side slope of {angle}°"] = lambda each, _, angle=angle: _leant(each, angle, np.pi / 2)
    return trials


def _leant(picture: Labelled, angle_deg: float, about: float) -> Labelled:
    centre = geometry.similarity(shift=np.divide(picture.size, 2))
    turn = centre @ geometry.similarity(angle=about) @ np.linalg.inv(centre)
    lean = tilting(picture.size, angle_deg, max(picture.size))
    return picture.warped(turn @ lean @ np.linalg.inv(turn), picture.size)
