"""Push a video to the dashboard in real time, with viewers: `python benchmarks/live.py VIDEO --viewers 3`.

It gives the count against the file's, the delay, the pictures that a browser shows, and memory. Grad-CAM is drawn
first, as the heaviest thing that a page can ask for. Needs ffmpeg and Chromium. `--loops N` plays the video N times.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

import tobaccostream
from tobaccostream.dashboard import links

PATIENCE_MS = 120_000
SIZES = ({"width": 1280, "height": 800}, {"width": 390, "height": 720})
COUNT_PICTURES = "image => { window.shown = []; image.addEventListener('load', () => shown.push(performance.now())) }"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def serve(home: Path, port: int) -> subprocess.Popen:
    command = [sys.executable, "-m", "tobaccostream", "dashboard", "--port", str(port), "--no-browser"]
    settings = os.environ | {"XDG_CONFIG_HOME": str(home)}
    server = subprocess.Popen(command, cwd=home, env=settings, stdout=subprocess.DEVNULL)
    while server.poll() is None:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                break
        time.sleep(0.1)
    return server


def sample_s(page: Page, home: Path) -> float:
    """Return the time from pressing Start on the sample to its saved result."""
    page.get_by_role("button", name="Start counting").wait_for()
    page.wait_for_timeout(4000)  # as a person reads the form
    page.get_by_role("button", name="Start counting").click()
    started = time.monotonic()
    while not (home / "sample-count" / "report.html").exists():
        time.sleep(0.01)
    return time.monotonic() - started


def listen(page: Page) -> str:
    page.get_by_text("Drone pushes to me").click()
    page.get_by_label("Listen on this computer").click()
    page.get_by_role("option", name="127.0.0.1").click()
    page.get_by_test_id("stCode").get_by_text("127.0.0.1").wait_for()
    page.get_by_label("Port", exact=True).fill(port := str(free_port()))
    page.keyboard.press("Enter")
    page.get_by_test_id("stCode").get_by_text(port).wait_for()
    page.get_by_role("button", name="Start counting").click()
    return page.locator("#address").filter(has_text="rtmp").inner_text()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("video")
parser.add_argument("--loops", type=int, default=1)
parser.add_argument("--viewers", type=int, default=3)
arguments = parser.parse_args()
delays, memory = [], []

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    home, port = Path(scratch), free_port()
    server, url = serve(home, port), f"http://127.0.0.1:{port}"
    try:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.goto(url)
        print(f"the sample, from Start to its saved result: {sample_s(page, home):.1f} s")
        page.goto(f"{url}/models")
        page.get_by_text("Where it looks").click()
        page.get_by_role("button", name="Show Grad-CAM").click()
        page.get_by_text("Grad-CAM of").first.wait_for()

        form = context.new_page()
        form.goto(url)
        address = listen(form)
        form.close()
        (folder,) = home.glob("live-*")
        count_url = f"{url}/api/counts/{links.key(folder)}"
        viewers = [context.new_page() for _ in range(arguments.viewers)]
        for number, viewer in enumerate(viewers):
            viewer.set_viewport_size(SIZES[number % 2])
            viewer.goto(f"{url}/{links.address(folder)}")
            viewer.locator("#preview").evaluate(COUNT_PICTURES)

        loop = ["-stream_loop", str(arguments.loops - 1)]
        sending = ["ffmpeg", "-v", "error", "-re", *loop, "-i", arguments.video, "-c", "copy", "-f", "flv", address]
        sender, processes = subprocess.Popen(sending), psutil.Process(server.pid).children()
        while sender.poll() is None:
            time.sleep(0.2)
            memory.append(max(each.memory_info().rss for each in processes if each.is_running()) / 1e6)
            if viewers:  # asking is watching
                delays.append(context.request.get(count_url).json()["live"]["delay_s"])
        shown = [viewer.evaluate("shown") for viewer in viewers]
        time.sleep(1)
        context.request.post(f"{count_url}/stop")
        while context.request.get(count_url).json()["running"]:
            time.sleep(0.2)
        summary = json.loads((folder / "summary.json").read_bytes())
    finally:
        server.terminate()
        server.wait()

count, whole = summary["count"], tobaccostream.count(arguments.video).count
print(f"with {len(viewers)} viewers: live {count}, file {whole} ({count / whole - 1:+.1%})")
print("the count's memory by fifths, MB:", [round(float(np.median(part))) for part in np.array_split(memory, 5)])
if viewers:
    median, worst = np.quantile([each for each in delays if each is not None], [0.5, 0.95])
    print(f"arrival to result: median {median:.2f} s, 95th percentile {worst:.2f} s")
    print("pictures a second in each browser:", [round(1000 * len(each) / (each[-1] - each[0])) for each in shown])
