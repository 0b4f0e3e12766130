"""Write each shipped model's results beside it: `python benchmarks/score_models.py DATA_FOLDER`."""

import json
import sys
from pathlib import Path

from tobaccostream.detection import catalogue
from tobaccostream.training import datasets, evaluation

SETS = {
    "young plants (mardan)": "mardan",
    "touching plants (canopy)": "canopy",
    "another farm (other-field)": "other-field/val",
}

pictures = {title: datasets.for_scoring(Path(sys.argv[1], folder)) for title, folder in SETS.items()}
for name in sys.argv[2:] or catalogue.shipped():
    weights = catalogue.locate(name)
    scores = {title: evaluation.evaluate(each, weights, "cpu", robustness=True) for title, each in pictures.items()}
    weights.with_suffix(".json").write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")
    row = "{precision:.3f} | {recall:.3f} | {map50:.3f} | {map50_95:.3f} | {relative_error:+.1%} | {missed} | {false}"
    for title, each in scores.items():
        print(f"| {name} | {title} | {each['plants']} | {row.format(**each)} |")
