"""Train the papers' stock and full networks, and score them: `python benchmarks/ablation.py FOLDER SET...`.

Each is trained on models/recipe.yaml into FOLDER and scored on each labelled SET. Finished ones are not trained again.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from tobaccostream.detection import runtimes
from tobaccostream.training import datasets, evaluation
from tobaccostream.training.train import CHECKPOINT, MODEL, Recipe, train

EDGE = "yolo11n+eefs+mski+glsa+awff"
PAPERS = ["yolo11n", EDGE, "yolov8n", "yolov8n+akconv+mlca"]
OTHERS = [
    "rosette",
    "yolo11n+eefs",
    "yolo11n+mski",
    "yolo11n+glsa+awff",
    "yolov8n+akconv",
    "yolov5n",
    "yolov10n",
    "yolo12n",
]
SEEDS = (0, 1)


def milliseconds(weights: Path, device: str) -> float:
    runtime, tile, times = runtimes.open_runtime(weights, device), np.zeros((1, 384, 640, 3), np.uint8), []
    for _ in range(30):
        start = time.perf_counter()
        runtime(tile, 0.5)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("sets", nargs="*", type=Path)
parser.add_argument("--steps", type=int, default=2000)
parser.add_argument("--whole", action="store_true", help="also each module alone, and other stock networks: for a GPU")
arguments = parser.parse_args()
runs = [(name, seed) for name in PAPERS + OTHERS * arguments.whole for seed in SEEDS]
device, recipe = runtimes.choose_device(None)[0], Path(__file__).parents[1] / "models" / "recipe.yaml"
folders = [arguments.folder / f"{architecture}-{seed}" for architecture, seed in runs]
for (architecture, seed), folder in zip(runs, folders):
    if (stopped := (folder / CHECKPOINT).exists()) or not (folder / MODEL).exists():
        for _ in train(recipe, folder, Recipe(architecture, steps=arguments.steps, seed=seed), device, stopped):
            pass

sets = [datasets.for_scoring(path) for path in arguments.sets]
titles = ["Network", "Seed", "Parameters", "GFLOPs", "ms", *(f"mAP50, {path}" for path in arguments.sets)]
print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
for (architecture, seed), folder in zip(runs, folders) if sets else ():
    scores = [evaluation.evaluate(pictures, folder / MODEL, device) for pictures in sets]
    ms = milliseconds(folder / MODEL, device)
    cost = f"{scores[0]['parameters'] / 1e6:.2f} M | {scores[0]['gflops']:.1f} | {ms:.1f}"
    print(f"| {architecture} | {seed} | {cost} | " + " | ".join(f"{each['map50']:.3f}" for each in scores) + " |")
