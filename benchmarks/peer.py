"""One peer on one video, in a process of its own: `python benchmarks/peer.py PEER VIDEO MODEL HEIGHT WIDTH`.

It prints the number of IDs that were seen in three frames or more, and the frames read. The limits that would
falsify a count are lifted: no cap on detections, and both cores.
"""

import os
import sys
from collections import Counter

import cv2
import numpy as np
import torch

import tobaccostream.networks.yolo  # noqa: F401 (imports Ultralytics with its calls home turned off)

from ultralytics import YOLO  # isort: skip

name, video = sys.argv[1:3]
model, size = YOLO(sys.argv[3], task="detect"), [int(each) for each in sys.argv[4:6]]
settings = {"imgsz": size, "max_det": 10_000, "iou": 0.5, "stream": True, "verbose": False, "device": "cpu"}
tracker = name.partition("/")[0]
if tracker == "sort":
    import supervision
    from trackers import SORTTracker

    sort = SORTTracker()
    found = (sort.update(supervision.Detections.from_ultralytics(each)).tracker_id for each in model(video, **settings))
else:
    found = (each.boxes.id for each in model.track(video, tracker=f"{tracker}.yaml", **settings))
seen, frames = Counter(), 0
for ids in found:
    torch.set_num_threads(os.cpu_count())
    cv2.setNumThreads(os.cpu_count())
    seen.update([] if ids is None else np.asarray(ids, int).tolist())
    frames += 1
print(sum(times >= 3 for number, times in seen.items() if number >= 0), frames)
