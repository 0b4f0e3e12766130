"""Check CUDA against the CPU, and time it beside Ultralytics' `predict`: `python benchmarks/gpu.py`."""

import time
from collections.abc import Callable

import numpy as np
import torch

import tobaccostream
from tobaccostream.detection import catalogue, runtimes, tiles
from tobaccostream.detection.cuda import CudaRuntime
from tobaccostream.networks import weights, yolo  # noqa: F401 (`yolo` turns off Ultralytics' calls home)
from tobaccostream.sources.video import Video
from tobaccostream.support.storage import bundled

from ultralytics import YOLO  # isort: skip


def per_second(work: Callable[[], object]) -> float:
    for _ in range(30):
        work()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(300):
        work()
    torch.cuda.synchronize()
    return 300 / (time.perf_counter() - start)


sample, device = bundled("samples") / "sample.mp4", runtimes.choose_device("cuda")[0]
image = np.ascontiguousarray(next(Video(sample).frames()).render((1280, 720))[:640, 400:1040])
for name in catalogue.shipped():
    surveys = [tobaccostream.count(sample, model=name, device=each) for each in ("cpu", device)]
    runtime = CudaRuntime(catalogue.locate(name), device)
    rate = per_second(lambda runtime=runtime: tiles.detect(runtime, image, 0.2))
    graphs = f"{runtime.replayed} runs as a CUDA graph" if runtime.replayed else "NO CUDA GRAPH RAN"
    print(f"{name} on {runtime.device}: {rate:.0f} frames/s at 640 px, {graphs}")
    for survey in surveys:
        print(f"  the sample: {survey.count} plants on {survey.run.device}")

peer = YOLO("yolo11n.yaml")
peer.model = weights.build("yolo11n").net  # untrained, so its NMS has nothing to do, which flatters it
print(
    f"Ultralytics predict: {per_second(lambda: peer.predict(image, half=True, device=0, verbose=False)):.0f} frames/s"
)
