"""Teach from a number of clicks, count again, and score both counts.

    python benchmarks/teaching.py DATA [--clicks 60] [--keeps SET...]

DATA holds `images` and a `plants.csv` of true boxes (image, plant, left, top, right, bottom). A scripted checker goes
through the audit's cells in order, with one click for each error, each a little off the centre. `--keeps` scores the
model on labelled sets before and after. With `--numbers`, the checker gives no clicks, only each cell's number.
"""

import argparse
import csv
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import shapely

import tobaccostream
from tobaccostream.detection import catalogue
from tobaccostream.geometry import boxes
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import auditing, checking
from tobaccostream.training.teaching import checker

EDGE_PX, SLACK_PX = 4, 6


def truth(data):
    labels = defaultdict(list)
    for row in csv.DictReader((data / "plants.csv").open()):
        labels[row["image"]].append((row["plant"], [float(row[key]) for key in ("left", "top", "right", "bottom")]))
    return labels


def score(survey, labels):
    """A plant is owed if it is whole in two pictures. A find with no label is excused at a picture's edge."""
    size = survey.field_map.sizes[0]

    def is_whole(box):
        return min(*box[:2], *(size - box[2:])) > EDGE_PX

    whole = Counter(plant for each in labels.values() for plant, box in each if is_whole(box))
    found, false = Counter(), 0
    for look, box, (x, y) in zip(survey.plants.look, survey.plants.box, boxes.centres(survey.plants.box)):
        own = labels[Path(survey.field_map.shots[look].source).name]
        under = [plant for plant, true in own if shapely.box(*true).distance(shapely.Point(x, y)) < SLACK_PX]
        if under:
            found[min(under, key=found.__getitem__)] += 1
        false += not under and is_whole(box)
    owed = [plant for plant, pictures in whole.items() if pictures >= 2]
    missed, extra = sum(not found[plant] for plant in owed), found.total() - len(found) + false
    f1 = 2 * (len(owed) - missed) / (2 * len(owed) - missed + extra)
    trust = "reliable" if survey.reliable else "not reliable"
    return f"count {survey.count}, owed {len(owed)}, missed {missed}, extra {extra}, F1 {f1:.3f}, {trust}"


def check(result, labels, clicks, numbers):
    survey = tobaccostream.audit(result)

    def true_boxes(look):
        return np.reshape([box for _, box in labels[Path(survey.field_map.shots[look].source).name]], (-1, 4))

    answers, made = checker.answers(checking.cells(survey.run.audit), true_boxes, clicks)
    audit_sheet.answer(
        auditing.sheet_of(result), {cell: len(each) if numbers else each for cell, each in answers.items()}
    )
    print(f"Checked {len(answers)} of {len(survey.run.audit['cells'])} cells, and met {made} errors")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clicks", type=int, default=60)
    parser.add_argument("--numbers", action="store_true")
    parser.add_argument("--model", help="to count with at first")
    parser.add_argument("--keeps", type=Path, nargs="*", default=[])
    arguments = parser.parse_args()
    labels, photos = truth(arguments.data), arguments.data / "images"
    with tempfile.TemporaryDirectory() as scratch:
        result, model = Path(scratch, "result"), Path(scratch, "model")
        old = catalogue.locate(arguments.model)
        print("Before:", score(tobaccostream.count(photos, result, model=old), labels))
        check(result, labels, arguments.clicks, arguments.numbers)
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "tobaccostream", "train", result, "--model", old, "--out", model], check=True
        )
        seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"Teaching took {seconds:.1f} s, and {used.ru_utime + used.ru_stime:.1f} s of CPU")
        print("After:", score(tobaccostream.count(photos, model=model), labels))
        for data in arguments.keeps:
            from tobaccostream.training import datasets, evaluation

            pictures = datasets.for_scoring(data)
            for name, weights in (("before", old), ("after", catalogue.locate(model))):
                scores = evaluation.evaluate(pictures, weights, "cpu")
                print(f"{data} {name}: mAP50 {scores['map50']:.3f}, count error {scores['relative_error']:+.1%}")


if __name__ == "__main__":
    main()
