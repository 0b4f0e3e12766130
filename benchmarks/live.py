"""Push a video in real time, and measure the delay, the preview's rate and memory: `python benchmarks/live.py VIDEO`.

Needs ffmpeg. `--loops N` plays the video N times.
"""

import argparse
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import chdir

import numpy as np
import psutil

import tobaccostream
from tobaccostream.dashboard import preview, watch
from tobaccostream.options import Options

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("video")
parser.add_argument("--loops", type=int, default=1)
parser.add_argument("--preview", action="store_true", help="also draw and serve the dashboard's picture")
arguments = parser.parse_args()
with socket.create_server(("127.0.0.1", 0)) as spare:
    url = f"rtmp://127.0.0.1:{spare.getsockname()[1]}/live/key"
shown, delays, memory = [], {}, []


def view(key: str) -> None:
    with urllib.request.urlopen(f"http://127.0.0.1:{preview.port('127.0.0.1')}/{key}") as stream:
        shown.extend(time.monotonic() for line in stream if line == b"--picture\r\n")


with tempfile.TemporaryDirectory() as scratch:
    with chdir(scratch):
        current = watch.start([url], Options(listen=True))
    if arguments.preview:
        threading.Thread(target=view, args=(current.key,), daemon=True).start()
    time.sleep(1)
    loop = ["-stream_loop", str(arguments.loops - 1)]
    sender = subprocess.Popen(
        ["ffmpeg", "-v", "error", "-re", *loop, "-i", arguments.video, "-c", "copy", "-f", "flv", url]
    )
    while sender.poll() is None:
        time.sleep(0.02)
        memory.append(psutil.Process().memory_info().rss / 1e6)
        if (update := current.update) and update.look:
            delays[update.look.shot.index] = update.delay_s
    time.sleep(1)
    current.stop()
    while current.running:
        time.sleep(0.1)
    count = tobaccostream.reopen(current.folder).count

whole = tobaccostream.count(arguments.video).count
print(f"live {count}, file {whole} ({count / whole - 1:+.1%}); {len(delays)} looks")
print(
    "arrival to result: median {:.2f} s, 95th percentile {:.2f} s".format(*np.quantile([*delays.values()], [0.5, 0.95]))
)
print("memory by fifths, MB:", [round(float(np.median(part))) for part in np.array_split(memory, 5)])
if shown:
    print(f"preview: {(len(shown) - 2) / (shown[-1] - shown[1]):.1f} frames/s")
