"""Time the product beside its peers and bare decoding: `python benchmarks/speed.py VIDEO... --peer-model FOLDER`.

FOLDER is a stock YOLO11n trained on the product's data:
    tobaccostream train models/recipe.yaml --arch yolo11n --steps 1500 --out FOLDER
Every figure is of a whole process. A `truth.npz` (with `owed`) or a `NAME.json` (with `plants`) beside a video gives
the plants that must be counted; those only glimpsed add to it. Needs `pip install ".[benchmark]"`, and Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tobaccostream
from tobaccostream.detection import catalogue

PEERS = ("bytetrack/openvino", "botsort/openvino", "sort/openvino", "bytetrack/torch", "botsort/torch")
OFFLINE = {"CI": "true", "NNCF_CI": "1"}  # the peers import OpenVINO's converter, which otherwise reports home


def timed(*command: object) -> tuple[float, float, str]:
    """Return the seconds, the peak megabytes and the output."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=os.environ | OFFLINE
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output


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


def compare(video: Path, model: str | None, peers: list[str], scratch: Path) -> None:
    truth, peer = true_count(video), [sys.executable, Path(__file__).with_name("peer.py")]
    runs = [timed(sys.executable, "-m", "tobaccostream", video, "--out", scratch / f"{n}") for n in range(3)]
    survey, ours = tobaccostream.reopen(scratch / "2"), sorted(runs)[1]

    def row(name: str, seconds: float, megabytes: float, count: int | None) -> None:
        error = f"{count:,} ({count / truth - 1:+.0%})" if count is not None and truth else count or ""
        print(f"| {video.parent.name} | {name} | {seconds:.1f} | {seconds / ours[0]:.1f} | {megabytes:.0f} | {error} |")

    row("tobaccostream", *ours[:2], survey.count)
    print(f"| | stages: {survey.summary['seconds']} | | | | |")
    row("decoding alone", *timed(*peer, "decode", video)[:2], None)
    if model:
        scale = np.median(survey.field_map.views.scale)
        size = (np.ceil(np.multiply(survey.field_map.shots[0].size, scale) / 32) * 32).astype(int)[::-1]
        timed(sys.executable, __file__, "--prepare", model, scratch, *size)
        for name in peers:
            weights = scratch / ("peer.pt" if name.endswith("torch") else "peer_openvino_model")
            seconds, megabytes, output = timed(*peer, name, video, weights, *size)
            row(name, seconds, megabytes, int(output.split()[-2]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--peer-model", help="without it, only the product and decoding are timed")
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    parser.add_argument("--prepare", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        sys.exit(prepare(*arguments.prepare))
    sys.stdout.reconfigure(line_buffering=True)
    print("| Flight | Run | Seconds | Times ours | Peak MB | Count |\n" + "|---" * 6 + "|")
    for path in arguments.videos:
        with tempfile.TemporaryDirectory() as folder:
            compare(path, arguments.peer_model, arguments.peers, Path(folder))
