"""Count a large rendered GeoTIFF, beside supervision's InferenceSlicer: `python benchmarks/raster.py`.

The raster is a drawn plot repeated, at 1 cm, as deflated RGBA tiles; 1,000 megapixels take about 1.3 GB of disk.
The product is timed as a whole process, with all its outputs. The peer is timed only while it reads and slices one
corner, and its stock YOLO11n is untrained, so that it has no boxes to merge and writes nothing.
Needs Linux or macOS.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine
from rasterio.windows import Window
from speed import timed

from tobaccostream.simulation import field

PLOT_PX, PIXEL_M, SLICE_PX = 4096, 0.01, 640


def render(path: Path, megapixels: float) -> int:
    """Write the raster unless it is there, and return its plants."""
    planting, across = field.plant((PLOT_PX * PIXEL_M,) * 2, seed=1), round(np.sqrt(megapixels * 1e6) / PLOT_PX)
    if not path.exists():
        drawn = field.draw(planting, 1 / PIXEL_M, seed=1, weed_m=0.15)
        plot = np.full((4, PLOT_PX, PLOT_PX), 255, np.uint8)
        for band, colour in zip(plot, (2, 1, 0)):
            band[:] = drawn.leaves[..., colour] + drawn.soil[..., colour] * (1 - drawn.leaves[..., 3] / np.float32(255))
        placed = "EPSG:32648", Affine(PIXEL_M, 0, 288_000, 0, -PIXEL_M, 2_800_000)
        layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "predictor": 2, "bigtiff": "yes", "alpha": "yes"}
        with rasterio.open(path, "w", "GTiff", *[across * PLOT_PX] * 2, 4, *placed, "uint8", **layout) as file:
            for row, column in np.ndindex(across, across):
                file.write(plot, window=Window(column * PLOT_PX, row * PLOT_PX, PLOT_PX, PLOT_PX))
    return across**2 * len(planting.plants)


def peer(path: str, megapixels: str) -> None:
    """Print the slicer's megapixels, seconds and CPU seconds."""
    import openvino
    import supervision
    import yaml

    import tobaccostream.networks.yolo  # noqa: F401 (imports Ultralytics with its calls home turned off)

    from ultralytics import YOLO  # isort: skip

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        graph = YOLO("yolo11n.yaml").export(format="onnx", imgsz=SLICE_PX, simplify=False)
        openvino.save_model(openvino.Core().read_model(graph), "peer_openvino_model/peer.xml")
        names = dict(enumerate(map(str, range(80))))
        about = {"task": "detect", "stride": 32, "batch": 1, "imgsz": [SLICE_PX] * 2, "names": names}
        Path("peer_openvino_model/metadata.yaml").write_text(yaml.safe_dump(about), encoding="utf-8")
        model = YOLO("peer_openvino_model", task="detect")

        def detect(part: np.ndarray) -> supervision.Detections:
            return supervision.Detections.from_ultralytics(model(part, verbose=False, device="cpu")[0])

        detect(np.zeros((SLICE_PX, SLICE_PX, 3), np.uint8))
        start, cpu = time.perf_counter(), time.process_time()
        with rasterio.open(path) as file:
            side = min(round(np.sqrt(float(megapixels) * 1e6)), file.width)
            picture = np.dstack(file.read((3, 2, 1), window=Window(0, 0, side, side)))
        supervision.InferenceSlicer(detect, SLICE_PX)(picture)
        print(json.dumps([side**2 / 1e6, time.perf_counter() - start, time.process_time() - cpu]))


def cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=1000)
    parser.add_argument("--peer-megapixels", type=float, default=100)
    parser.add_argument("--keep", type=Path, help="write the raster here, or use the one that is there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = (arguments.keep or Path(scratch, "field.tif")).resolve()
        # In a process of its own: a child's peak memory starts at its parent's.
        plants = int(timed(sys.executable, __file__, "render", path, arguments.megapixels)[2])
        with rasterio.open(path) as file:
            megapixels = file.width * file.height / 1e6
        before = cpu_of_children()
        seconds, megabytes, _ = timed(sys.executable, "-m", "tobaccostream", path, "--out", Path(scratch, "out"))
        cpu_s, summary = cpu_of_children() - before, json.loads(Path(scratch, "out", "summary.json").read_bytes())
        print(f"{summary['count']:,} plants of {plants:,}, reliable {summary['reliable']}; stages {summary['seconds']}")
        print(f"tobaccostream: {_rates(megapixels, seconds, cpu_s)}, {megabytes:.0f} MB", flush=True)
        theirs = json.loads(
            timed(sys.executable, __file__, "peer", path, arguments.peer_megapixels)[2].splitlines()[-1]
        )
    print(f"InferenceSlicer: {_rates(*theirs)}")
    faster = np.multiply(theirs[1:], megapixels / theirs[0]) / (seconds, cpu_s)
    print("{:.1f} times as fast by the clock, and {:.1f} by CPU time".format(*faster))


def _rates(megapixels: float, seconds: float, cpu_s: float) -> str:
    return f"{megapixels:,.0f} MP in {seconds:.1f} s ({megapixels / seconds:.1f} MP/s), {cpu_s:.1f} s of CPU"


if __name__ == "__main__":
    if sys.argv[1:2] == ["render"]:
        print(render(Path(sys.argv[2]), float(sys.argv[3])))
    elif sys.argv[1:2] == ["peer"]:
        peer(*sys.argv[2:])
    else:
        main()
