import json
import sys
from argparse import Namespace
from typing import Any

from tobaccostream.detection import catalogue, runtimes
from tobaccostream.support.storage import typed_path
from tobaccostream.training import datasets, evaluation

COLUMNS = {
    "plants": ("plants", "d"), "missed": ("missed", "d"), "false": ("false", "d"), "precision": ("precision", ".3f"),
    "recall": ("recall", ".3f"), "map50": ("mAP50", ".3f"), "map50_95": ("mAP50-95", ".3f"),
    "relative_error": ("error", "+.1%"), "count_accuracy": ("accuracy", ".1%"),
}  # fmt: skip


def run(arguments: Namespace) -> int:
    weights, (device, advice) = catalogue.locate(arguments.model), runtimes.choose_device(arguments.device)
    if advice:
        print(advice, file=sys.stderr)
    pictures = datasets.for_scoring(typed_path(arguments.data), arguments.classes)
    print(f"Scoring {datasets.tally(pictures)}", file=sys.stderr)
    result = evaluation.evaluate(pictures, weights, device, arguments.robustness)
    print(json.dumps(result, indent=2) if arguments.json else _table(result))
    return 0


def _table(result: dict[str, Any]) -> str:
    rows = [("all", result)] + [
        ("{kind}: {condition} ({pictures})".format(**each), each) for each in result["conditions"]
    ]
    width = max(len(name) for name, _ in rows)
    lines = [
        "{model}: {parameters:,} parameters, {gflops} GFLOPs at 640 px, {frames_per_s} pictures/s on {device}".format(
            **result
        )
    ]
    lines.append(" " * width + "".join(f"{title:>10}" for title, _ in COLUMNS.values()))
    for name, row in rows:
        cells = ("-" if row[key] is None else format(row[key], form) for key, (_, form) in COLUMNS.items())
        lines.append(f"{name:{width}}" + "".join(f"{cell:>10}" for cell in cells))
    return "\n".join(lines)
