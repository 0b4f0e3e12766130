"""The command line: its arguments, its errors and its exit codes."""

import argparse
import gc
import importlib
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from tobaccostream.errors import InputError
from tobaccostream.pipeline.failures import explained
from tobaccostream.support.terminal import forgiving_output

UNUSABLE, INTERRUPTED = 2, 130
YOUNG_OBJECTS = 20_000  # between searches for cycles; at the usual 700, imports spend 0.05 s in them
COMMANDS = {
    "sample": "count the bundled, rendered sample flight",
    "dashboard": "watch, review and compare counts in a browser",
    "batch": "count every survey in a folder",
    "remap": "map a stored result again, without decoding",
    "audit": "check random cells of a result, for a 95% interval",
    "compare": "say which plants died or were replanted between results of one field",
    "telemetry": "print a DJI .SRT, video or photo's positions as CSV",
    "train": "teach a model from a checked result, or from labelled pictures",
    "evaluate": "score a model on labelled pictures",
    "explain": "draw where a model looks in a picture (Grad-CAM)",
    "export": "write a model as ONNX, or a result as a YOLO dataset",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> NoReturn:  # type: ignore[override]
        from importlib.metadata import version  # slow to import, so only when asked

        print(f"tobaccostream {version('tobaccostream')}")
        parser.exit()


class _LogLines(logging.Handler):
    """Writes plain lines to stderr, above the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        from tobaccostream.sources.addresses import without_secrets

        tqdm.write(without_secrets(self.format(record)), sys.stderr)


@contextmanager
def _logging(verbose: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("tobaccostream"), _LogLines()
    logger.setLevel(logging.INFO if verbose else logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _model_arguments(parser: argparse.ArgumentParser, device: bool = True) -> None:
    parser.add_argument("--model", help="rosette (the default), yolo11-edge, yolov8-terrain, or a training folder")
    if device:
        parser.add_argument("--device", help="auto (the default), cpu, cuda or cuda:N")


def _field_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--boundary", metavar="FILE", help="count inside its plots: Shapefile, GeoPackage, KML or GeoJSON"
    )
    parser.add_argument("--expected", metavar="N", type=int, help="a ground count to compare with")
    parser.add_argument("--height", metavar="M", type=float, help="metres above the crop, to give a scale")
    parser.add_argument("--row-spacing", metavar="M", type=float, help="metres between rows, to give a scale")
    parser.add_argument(
        "--plant-spacing", metavar="M", type=float, help="with --row-spacing: the places owed by contract"
    )
    parser.add_argument("--verbose", action="store_true", help="log each decision")


def _count_arguments(parser: argparse.ArgumentParser, live: bool) -> None:
    parser.add_argument("--out", metavar="DIR", help="where to write (default: a new folder named after the source)")
    parser.add_argument("--video", action="store_true", help="also write the footage with boxes, IDs and the count")
    parser.add_argument("--mosaic", action="store_true", help="also write mosaic.tif, a GeoTIFF of the ground")
    _field_arguments(parser)
    parser.add_argument("--debug", action="store_true", help="draw each link between two looks in debug/")
    _model_arguments(parser)
    if live:
        parser.add_argument("--listen", action="store_true", help="wait for an RTMP push at the address")
        parser.add_argument("--record", action="store_true", help="keep a live feed's stream")
        parser.add_argument("--duration", metavar="SECONDS", type=float, help="end a live count after this long")


def parser_for(command: str) -> argparse.ArgumentParser:
    if command == "count":
        listed = "".join(f"\n  {name:10} {purpose}" for name, purpose in COMMANDS.items())
        parser = _Parser(
            "tobaccostream",
            usage="tobaccostream SOURCE... [options]\n       tobaccostream COMMAND ...",
            description="Count tobacco plants in drone video, each plant once.",
            epilog=f"commands:{listed}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument(
            "sources",
            metavar="SOURCE",
            nargs="+",
            help="videos, photos, an orthomosaic, a folder, rtsp://… or rtmp://…",
        )
        _count_arguments(parser, live=True)
        parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
        return parser
    parser = _Parser(f"tobaccostream {command}", description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}.")
    add = parser.add_argument
    if command == "sample":
        _count_arguments(parser, live=False)
    elif command == "dashboard":
        add("--port", type=int, default=8501, help="(default: 8501)")
        add(
            "--host",
            default="127.0.0.1",
            help="anyone who can reach it can read this computer's files (default: loopback)",
        )
        add("--no-browser", action="store_true", help="do not open a browser")
    elif command == "batch":
        add("folder")
        add("--out", metavar="DIR", help="where to write, and to resume from (default: FOLDER's name with -counts)")
        add("--boundary", metavar="FILE", help="also write one table of these plots over all the flights")
        add("--workers", metavar="N", type=int, help="surveys counted at once (default: by the cores and memory)")
        add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster whose workers see the same folders")
        _model_arguments(parser)
    elif command == "remap":
        add("result", help="a result folder")
        add("--out", metavar="DIR", help="where to write (default: a new folder beside it)")
        _field_arguments(parser)
    elif command == "audit":
        add("result", help="a result folder")
        add("--footage", metavar="PATH", nargs="+", help="where the footage is now, if it has moved")
        add("--seed", type=int, help="which draw (default: 0); the same seed repeats it")
        add("--more", action="store_true", help="draw further cells, to narrow the interval")
    elif command == "compare":
        add("earlier", help="a result folder")
        add("later", nargs="+", help="one of a later day; with more, in the order flown, also the stand over time")
        add("--out", metavar="DIR", help="where to write (default: a new folder beside the last)")
        add("--boundary", metavar="FILE", help="give figures for its plots (default: those that the results have)")
        add("--verbose", action="store_true", help="log each decision")
    elif command == "telemetry":
        add("file")
    elif command == "train":
        add("data", help="a result folder, a dataset YAML, or a folder of pictures with YOLO, VOC or COCO labels")
        add("--out", metavar="DIR", help="where to write (default: a new folder)")
        add(
            "--arch",
            help="train this from scratch, such as rosette, yolo11n+eefs+mski+glsa+awff or an Ultralytics YAML",
        )
        add("--minutes", type=float, help="the time budget (default: 10 for a dataset, some seconds for a result)")
        add("--steps", type=int, help="a budget in batches of 16 crops, in place of minutes")
        add("--rate", type=float, help="the learning rate (default: 0.003 from scratch, 0.0006 to fine-tune)")
        add("--seed", type=int, default=0)
        add("--classes", metavar="CLASS", nargs="+", help="the names or numbers that are tobacco, or all")
        add("--resume", action="store_true", help="go on with the stopped training in --out")
        add("--footage", metavar="PATH", nargs="+", help="where the result's footage is now, if it has moved")
        _model_arguments(parser)
    elif command == "evaluate":
        add("data", help="a dataset YAML, or a folder of pictures and labels")
        add("--classes", metavar="CLASS", nargs="+", help="the names or numbers that are tobacco, or all")
        add("--json", action="store_true", help="print one JSON object")
        add("--robustness", action="store_true", help="score again under glare, fog, rain, blur, tilt and more")
        _model_arguments(parser)
    elif command == "explain":
        add("picture")
        add("--out", metavar="FILE", help="(default: the picture's name with -gradcam.jpg)")
        _model_arguments(parser, device=False)
    elif command == "export":
        add("result", nargs="?", help="a result folder, to write its pictures and boxes in place of a model")
        add("--out", metavar="PATH", help="(default: the model's name with .onnx, or the result's with -labels)")
        add("--pictures", metavar="N", type=int, default=8, help="of the result, spread over the field (default: 8)")
        add("--footage", metavar="PATH", nargs="+", help="where the result's footage is now, if it has moved")
        _model_arguments(parser, device=False)
    return parser


def program() -> NoReturn:
    """Run as a process of its own."""
    gc.set_threshold(YOUNG_OBJECTS)
    code = main()
    if "triton" not in sys.modules:  # torch may load it, and it would list each object left as a leak
        gc.freeze()  # or the interpreter searches every object for cycles on its way out
    sys.exit(code)


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # The stages' threads already fill the cores, and BLAS's own would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with forgiving_output():
        try:
            return _run(arguments)
        except KeyboardInterrupt:
            return INTERRUPTED
        except Exception as error:
            if not (message := explained(error)):
                raise
            print(f"tobaccostream: {message}", file=sys.stderr)
            return UNUSABLE


def _run(arguments: list[str]) -> int:
    command = arguments[0] if arguments and arguments[0] in COMMANDS else "count"
    try:
        parsed = parser_for(command).parse_args((arguments or ["--help"])[command != "count" :])
        with _logging(getattr(parsed, "verbose", False)):
            return int(importlib.import_module(f"tobaccostream.commands.{command}").run(parsed))
    finally:
        sys.stdout.flush()
