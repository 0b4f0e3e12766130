"""Time the other paths, each as a whole process: `python benchmarks/paths.py VIDEO PHOTO_FOLDER LABELLED_SET`.

Needs ffmpeg.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from speed import timed

import tobaccostream
from tobaccostream.outputs import folder

video, photos, labelled = map(Path, sys.argv[1:4])
with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    loop = ["ffmpeg", "-v", "error", "-stream_loop", "9", "-i", video, "-c", "copy", scratch / "long.mp4"]
    subprocess.run(loop, check=True)
    calls = {
        "`--help`": ["--help"],
        "The sample": ["sample", "--out", scratch / "sample"],
        "The sample with `--video`": ["sample", "--video", "--out", scratch / "drawn"],
        "VIDEO": [video, "--out", scratch / "once"],
        "VIDEO ten times over": [scratch / "long.mp4", "--out", scratch / "long"],
        "One photo": [min(photos.glob("*.jpg")), "--out", scratch / "photo"],
        f"{len(list(photos.glob('*.jpg')))} photos": [photos, "--out", scratch / "photos"],
        "`evaluate`": ["evaluate", labelled],
        "`train --steps 100`": ["train", labelled, "--steps", 100, "--out", scratch / "model"],
    }
    for title, call in calls.items():
        seconds, megabytes, _ = timed(sys.executable, "-m", "tobaccostream", *call)
        print(f"| {title} | {seconds:.2f} | {megabytes:.0f} |", flush=True)

    survey, spent = tobaccostream.reopen(scratch / "once"), []
    for each in (replace(survey, gallery=type(survey.gallery)()), survey):
        start = time.perf_counter()
        folder.write(each, scratch / "once")
        spent.append(time.perf_counter() - start)
    print(f"VIDEO's tables {spent[0]:.2f} s; report {spent[1] - spent[0]:.2f} s; stages {survey.summary['seconds']}")
