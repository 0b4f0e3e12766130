from argparse import Namespace

from tobaccostream.outputs.change import wording
from tobaccostream.pipeline import comparing
from tobaccostream.support.storage import typed_path, unused_folder


def run(arguments: Namespace) -> int:
    last = typed_path(arguments.later[-1]).resolve()
    out = typed_path(arguments.out) if arguments.out else unused_folder(last.parent / f"{last.name}-changes")
    comparison = comparing.compare([arguments.earlier, *arguments.later], out, arguments.boundary)
    print(f"{wording.closing(comparison.summary)}\nResults are in {out}")
    return 0
