from argparse import Namespace

from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.support.storage import new_file, typed_path, unused_folder


def run(arguments: Namespace) -> int:
    if arguments.result and arguments.model:
        raise InputError("Export a result or a model, not both.")
    return _result(arguments) if arguments.result else _model(arguments)


def _model(arguments: Namespace) -> int:
    from tobaccostream.networks import weights

    source = catalogue.locate(arguments.model)
    if arguments.out and typed_path(arguments.out).resolve() == source.parent.resolve():
        weights.write_graphs(source)
        print(f"The graphs beside {source} were written again.")
        return 0
    path = new_file(arguments.out or f"{source.stem}.onnx")
    weights.export(weights.load(source), path)
    print(path)
    return 0


def _result(arguments: Namespace) -> int:
    from tobaccostream.pipeline import dataset

    result = typed_path(arguments.result).resolve()
    out = typed_path(arguments.out) if arguments.out else unused_folder(result.with_name(f"{result.name}-labels"))
    pictures, found = dataset.export(result, out, arguments.pictures, arguments.footage)
    print(
        f"Pictures: {pictures:,}. Boxes: {found:,}. In a labelling tool, add what was missed and delete what is wrong."
    )
    print(f"Then: tobaccostream train {out}")
    return 0
