"""Time the dashboard's map on 70,000 scripted plants, in Chromium without a GPU.

    python benchmarks/workbench.py [FOLDER]

The result is made by `large_field.py`, in FOLDER if that is given and holds none yet. Only a copy is corrected.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import browsing
import numpy as np
import psutil
from playwright.sync_api import Page

from tobaccostream.dashboard import links
from tobaccostream.outputs import archive, folder
from tobaccostream.pipeline import editing

ROUNDS = 5
# From a click until the frame after the headline has changed, which is when the map has too.
TIME_A_CLICK = """(button) => new Promise((done) => {
  const start = performance.now();
  const painted = () => requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)));
  new MutationObserver(painted).observe(document.querySelector(".workbench.heading"), { childList: true });
  button.click();
})"""
WATCH_FRAMES = """() => {
  window.frames_ms = [];
  const note = (before) => requestAnimationFrame((now) => (frames_ms.push(now - before), note(now)));
  requestAnimationFrame(note);
}"""


def shown(page: Page, address: str, server: psutil.Process) -> str:
    start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    page.goto(address)
    page.locator(browsing.MAP_SHOWN).wait_for()
    ready, cpu = time.perf_counter() - start, sum(server.cpu_times()[:2]) - cpu
    return f"{ready:.2f} s (the server's CPU: {cpu:.2f} s)"


def corrected(page: Page, server: psutil.Process) -> str:
    seconds, cpu = [], 0.0
    for _ in range(ROUNDS):
        for tour, action in (("Next unsure plant", "Not a plant"), ("Next gap", "This is a plant"), (None, "Undo")):
            if tour:
                page.get_by_role("button", name=tour).click()
            button = page.get_by_role("button", name=action, disabled=False)
            button.click(trial=True)
            cpu -= sum(server.cpu_times()[:2])
            seconds.append(button.evaluate(TIME_A_CLICK))
            cpu += sum(server.cpu_times()[:2])
    cpu /= len(seconds)
    return f"median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} s (the server's CPU: {cpu:.2f} s each)"


def dragged(page: Page) -> str:
    """Drag at each zoom, from the whole field down."""
    page.evaluate(WATCH_FRAMES)
    box = page.locator(".canvas").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for _ in range(6):
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 250, y + 100, steps=20)
        page.mouse.move(x, y, steps=20)
        page.mouse.up()
        page.get_by_role("button", name="Zoom in").click()
        page.wait_for_timeout(400)
    middle, slow, slowest = np.quantile(page.evaluate("frames_ms"), [0.5, 0.95, 1])
    return f"median {middle:.0f} ms, 95% within {slow:.0f} ms, slowest {slowest:.0f} ms"


def measure(run: Path, home: str, server: psutil.Process) -> None:
    with browsing.tab() as page:
        page.goto(home)
        page.get_by_text("Sample flight").first.wait_for()
        print("the map, first time:", shown(page, home + links.address(run), server))
        print("the map, reloaded:", shown(page, home + links.address(run), server))
        print(page.get_by_role("heading", level=1).inner_text())
        print("frames while dragging and zooming:", dragged(page))
        print("a correction:", corrected(page, server))
        time.sleep(editing.QUIET_S + 0.5)
        print("a correction while the files are written:", corrected(page, server))
    start = time.perf_counter()
    while folder.is_behind(run):
        time.sleep(0.05)
    print(f"every file is up to date {time.perf_counter() - start:.1f} s after the last")


with tempfile.TemporaryDirectory() as scratch:
    kept = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(scratch) / ".made"
    if not (kept / archive.NAME).exists():
        subprocess.run([sys.executable, Path(__file__).with_name("large_field.py"), kept], check=True)
    copy = Path(shutil.copytree(kept, Path(scratch) / "large"))
    with browsing.dashboard(Path(scratch)) as (address, dashboard):
        measure(copy, address, dashboard)
