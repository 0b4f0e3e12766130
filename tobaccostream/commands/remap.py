from argparse import Namespace

from tobaccostream.options import Options
from tobaccostream.outputs import wording
from tobaccostream.pipeline import stored
from tobaccostream.support.storage import typed_path, unused_folder


def run(arguments: Namespace) -> int:
    result = typed_path(arguments.result).resolve()
    out = typed_path(arguments.out) if arguments.out else unused_folder(result.with_name(f"{result.name}-remapped"))
    survey = stored.remap(result, out, Options(**{name: getattr(arguments, name) for name in stored.REMAP_OPTIONS}))
    print(f"{wording.closing(survey.summary)}\nResults are in {out}")
    return 0
