"""Time the list of earlier runs: `python benchmarks/earlier_runs.py [RUNS]`. Each is a copy of the sample's result."""

import contextlib
import shutil
import sys
import tempfile
import time
from pathlib import Path

import tobaccostream
from tobaccostream.dashboard import saved
from tobaccostream.support.storage import bundled

runs = int(sys.argv[1]) if len(sys.argv) > 1 else 500
with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
    tobaccostream.count(bundled("samples") / "sample.mp4", "field-0-count")
    for number in range(1, runs):
        shutil.copytree(
            "field-0-count", f"field-{number}-count", copy_function=lambda old, new: Path(new).hardlink_to(old)
        )
    for visit in ("First visit", "Later visits"):
        wall, cpu = time.perf_counter(), time.thread_time()
        listed = saved.all_runs()
        wall, cpu = time.perf_counter() - wall, time.thread_time() - cpu
        print(f"{visit}: {len(listed)} runs in {wall:.3f} s ({cpu:.3f} s of CPU)")
