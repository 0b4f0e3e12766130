"""Train the papers' stock and full networks, and score them: `python benchmarks/ablation.py FOLDER SET...`.

Each is trained on models/recipe.yaml into FOLDER and scored on each labelled SET. Finished ones are not trained again.
"""

import argparse
import os
from pathlib import Path

import together

from tobaccostream.training import datasets, evaluation
from tobaccostream.training.budget import Budget
from tobaccostream.training.fitting import BATCH
from tobaccostream.training.shelf import MODEL

PAPERS = ["yolo11n", "yolo11n+eefs+mski+glsa+awff", "yolov8n", "yolov8n+akconv+mlca"]
OTHERS = [
    "yolo11n+eefs",
    "yolo11n+mski",
    "yolo11n+glsa+awff",
    "yolov8n+akconv",
    "yolov5n",
    "yolov10n",
    "yolo12n",
    "rosette",
]
SEEDS = (0, 1)


def row(run: together.Run) -> str:
    scores = [evaluation.evaluate(pictures, run.folder / MODEL, "cpu") for pictures in sets]
    cost = f"{scores[0]['parameters'] / 1e6:.2f} M | {scores[0]['gflops']:.1f}"
    return f"| {run.start} | {run.seed} | {cost} | " + " | ".join(f"{each['map50']:.3f}" for each in scores) + " |"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("sets", nargs="+", type=Path)
parser.add_argument("--steps", type=int, default=2000)
parser.add_argument("--whole", action="store_true", help="also each module alone, and other stock networks")
parser.add_argument("--recipe", type=Path, default=together.RECIPE)
parser.add_argument("--device", default="cuda:0", help="on two CPU cores the papers' four networks take an hour")
arguments = parser.parse_args()
budget, cores = Budget(arguments.steps, 1), len(os.sched_getaffinity(0))
runs = [
    together.Run(name, arguments.folder / f"{name}-{seed}", budget, BATCH, seed=seed)
    for name in PAPERS + OTHERS * arguments.whole
    for seed in SEEDS
]
if untrained := [run for run in runs if not (run.folder / MODEL).exists()]:
    together.train(untrained, together.Pool(arguments.recipe, cores, renewed=False), arguments.device)

sets = [datasets.for_scoring(path) for path in arguments.sets]
titles = ["Network", "Seed", "Parameters", "GFLOPs", *(f"mAP50, {path}" for path in arguments.sets)]
print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
with together.FORK.Pool(cores) as scorers:
    for line in scorers.imap(row, runs):
        print(line, flush=True)
