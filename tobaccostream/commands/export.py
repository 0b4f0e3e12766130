from argparse import Namespace

from tobaccostream.detection import catalogue
from tobaccostream.networks import weights
from tobaccostream.support.storage import new_file


def run(arguments: Namespace) -> int:
    source = catalogue.locate(arguments.model)
    path = new_file(arguments.out or f"{source.stem}.onnx")
    weights.export(weights.load(source), path)
    print(path)
    return 0
