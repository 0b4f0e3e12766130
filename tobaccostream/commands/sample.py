import json
from argparse import Namespace

from tobaccostream.commands import count
from tobaccostream.support.storage import bundled


def run(arguments: Namespace) -> int:
    truth = json.loads((bundled("samples") / "sample.json").read_bytes())
    arguments.sources, arguments.expected = [bundled("samples") / "sample.mp4"], arguments.expected or truth["plants"]
    return count.run(arguments)
