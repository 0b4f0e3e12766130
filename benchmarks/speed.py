"""Time whole counts beside bare decoding, an earlier release and peers: `python benchmarks/speed.py VIDEO...`.

An earlier release is a checkout, such as `git worktree add ../earlier COMMIT` makes. Its runs alternate with ours.
The peers' model is a stock YOLO11n trained on the product's data:
    tobaccostream train models/recipe.yaml --arch yolo11n --steps 1500 --out FOLDER
A count's figures are the median of whole processes. A `truth.npz` (with `owed`) or a `NAME.json` (with `plants`) beside
a video gives the plants that must be counted; those only glimpsed add to it. Needs Linux or macOS, and for the peers
`pip install ".[benchmark]"`. On Linux, `taskset -c 0-3 python benchmarks/speed.py ...` shows what four cores give.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tobaccostream
from tobaccostream.detection import catalogue

PEERS = ("bytetrack/openvino", "botsort/openvino", "sort/openvino", "bytetrack/torch", "botsort/torch")
OFFLINE = {"CI": "true", "NNCF_CI": "1"}  # the peers import OpenVINO's converter, which otherwise reports home
LAPTOP = {"ONEDNN_MAX_CPU_ISA": "AVX2"}  # without AVX-512 there is no bfloat16, and OpenVINO takes f32 for floats
DECODED = {"keys": "key frames", "references": "reference frames", "all": "all frames"}
HERE = Path(__file__).resolve().parent


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def timed(*command: object) -> tuple[float, float, str]:
    """Return the seconds, the peak megabytes and the output."""
    timing = measured(*command)
    return timing.seconds, timing.megabytes, timing.output


def measured(*command: object, tree: Path | None = None) -> Timing:
    """Run a command, with the product from that `tree` if one is given."""
    start, environment = time.perf_counter(), os.environ | OFFLINE | ({"PYTHONPATH": str(tree)} if tree else {})
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment, cwd=tree
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, output)


def prepare(folder: str, scratch: str, height: str, width: str) -> None:
    """Write the stock network as Ultralytics' own files, in torch and in OpenVINO at the flight's size."""
    import openvino
    import torch
    import yaml

    from tobaccostream.networks import weights, yolo  # noqa: F401 (`yolo` turns off Ultralytics' calls home)
    from ultralytics import YOLO  # isort: skip

    network = weights.load(catalogue.locate(folder)).net
    stem = network.model[0].conv.weight
    stem.data = stem.data.flip(1)  # Ultralytics feeds RGB
    network.args, network.names = {}, {0: "tobacco"}
    torch.save({"model": network, "train_args": {}}, Path(scratch, "peer.pt"))
    # Ultralytics' direct export to OpenVINO needs torch.jit.trace, which recent torch lacks, so it goes by ONNX.
    graph = YOLO(Path(scratch, "peer.pt")).export(format="onnx", imgsz=[int(height), int(width)], simplify=False)
    target = Path(scratch, "peer_openvino_model")
    openvino.save_model(openvino.Core().read_model(graph), target / "peer.xml")
    about = {"task": "detect", "stride": 32, "batch": 1, "imgsz": [int(height), int(width)], "names": {0: "tobacco"}}
    (target / "metadata.yaml").write_text(yaml.safe_dump(about), encoding="utf-8")


def true_count(video: Path) -> int | None:
    if video.with_name("truth.npz").exists():
        return int(np.load(video.with_name("truth.npz"))["owed"].sum())
    return (
        json.loads(video.with_suffix(".json").read_bytes())["plants"] if video.with_suffix(".json").exists() else None
    )


def counted(video: Path, trees: dict[str, Path], repeats: int, scratch: Path) -> dict[str, tuple[Timing, dict]]:
    """Return each tree's median run, and its summary."""
    runs: dict[str, list[tuple[Timing, dict]]] = {name: [] for name in trees}
    for repeat in range(repeats):
        for name, tree in trees.items():
            out = scratch / f"{name}-{repeat}"
            timing = measured(sys.executable, "-m", "tobaccostream", video, "--out", out, tree=tree)
            runs[name].append((timing, json.loads((out / "summary.json").read_bytes())))
    return {name: sorted(own, key=lambda run: run[0])[repeats // 2] for name, own in runs.items()}


def compare(video: Path, trees: dict[str, Path], arguments: argparse.Namespace, scratch: Path) -> None:
    truth, counts = true_count(video), counted(video, trees, arguments.repeats, scratch)
    ours, summary = counts["tobaccostream"]

    def row(name: str, timing: Timing, count: int | None = None) -> None:
        error = f"{count:,} ({count / truth - 1:+.0%})" if count is not None and truth else count or ""
        times = f"{timing.seconds:.2f} | {timing.seconds / ours.seconds:.2f} | {timing.cpu_seconds:.2f}"
        print(f"| {video.parent.name} | {name} | {times} | {timing.megabytes:.0f} | {error} |")

    for name, (timing, its_summary) in counts.items():
        row(name, timing, its_summary["count"])
    print(f"| | stages: {summary['seconds']} | | | | | |")
    for which in arguments.decode:
        timing = measured(sys.executable, HERE / "decoding.py", which, video)
        seconds, frames = timing.output.split()
        row(f"decoding {DECODED[which]} ({frames}), start-up aside", timing._replace(seconds=float(seconds)))
    if arguments.peer_model:
        field_map = tobaccostream.reopen(scratch / "tobaccostream-0").field_map
        scaled = np.multiply(field_map.shots[0].size, np.median(field_map.views.scale))
        size = (np.ceil(scaled / 32) * 32).astype(int)[::-1]
        timed(sys.executable, HERE / "speed.py", "--prepare", arguments.peer_model.resolve(), scratch, *size)
        for name in arguments.peers:
            weights = scratch / ("peer.pt" if name.endswith("torch") else "peer_openvino_model")
            timing = measured(sys.executable, HERE / "peer.py", name, video, weights, *size)
            row(name, timing, int(timing.output.split()[-2]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--earlier", metavar="TREE", type=Path, help="a checkout of an earlier release")
    parser.add_argument("--laptop", action="store_true", help="run the networks with AVX2 alone")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--decode", nargs="*", default=["keys", "all"], choices=DECODED, help="what to decode alone")
    parser.add_argument("--peer-model", metavar="FOLDER", type=Path, help="without it, no peer is timed")
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    parser.add_argument("--prepare", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        sys.exit(prepare(*arguments.prepare))
    os.environ.update(LAPTOP if arguments.laptop else {})
    trees = {"tobaccostream": HERE.parent} | ({"earlier": arguments.earlier.resolve()} if arguments.earlier else {})
    for tree in trees.values():
        compileall.compile_dir(tree / "tobaccostream", quiet=1)  # as installing does
    sys.stdout.reconfigure(line_buffering=True)
    print("| Flight | Run | Seconds | Times ours | CPU seconds | Peak MB | Count |\n" + "|---" * 7 + "|")
    for path in arguments.videos:
        with tempfile.TemporaryDirectory() as folder:
            compare(path.resolve(), trees, arguments, Path(folder))
