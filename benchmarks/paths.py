"""Time every way in, small and large: `python benchmarks/paths.py [WORD...]`.

Words choose the rows whose names hold any of them, such as `count audit`. Each command is timed as a whole process.
What they run on is built once (see `inputs.py`). Needs Linux or macOS, and for the dashboard Chromium.
"""

import argparse
import re
import resource
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from inputs import built
from speed import timed

Timing = tuple[float, float | None, float | None]  # seconds, seconds of CPU, peak megabytes

# <name> is an input, and [name] a copy of one, which the command may change.
COMMANDS = {
    "help": "--help",
    "sample": "sample",
    "count: video of 70 s, 1080p": "<flight.mp4>",
    "count: the same flight over woods": "<woods.mp4>",
    "count: one photo of 10 MP": "<photo.jpg>",
    "count: 46 photos of 10 MP": "<photos>",
    "count: the same photos over woods": "<photos-of-woods>",
    "count: orthomosaic of 17 MP": "<plot.tif>",
    "count: orthomosaic of 270 MP": "<farm.tif>",
    "--video: sample": "sample --video",
    "--video: video of 70 s": "<flight.mp4> --video",
    "--video: 46 photos": "<photos> --video",
    "--mosaic: sample": "sample --mosaic",
    "--mosaic: video of 70 s": "<flight.mp4> --mosaic",
    "--boundary: sample, one plot": "<sample.mp4> --boundary <plot.geojson>",
    "--boundary: video of 70 s, 25 plots": "<flight.mp4> --boundary <plots-25.geojson>",
    "batch: two samples": "batch <season-2>",
    "batch: six videos of 70 s": "batch <season-6>",
    "remap: sample": "remap [sample-result]",
    "remap: 70,000 plants": "remap [earlier-70000]",
    "remap: 70,000 plants, 400 plots": "remap [earlier-70000] --boundary <plots-400.geojson>",
    "audit, drawing cells: sample": "audit [sample-result]",
    "audit, drawing cells: video of 70 s": "audit [flight-result]",
    "audit, reading answers: sample": "audit [sample-checked]",
    "audit, reading answers: video of 70 s": "audit [flight-checked]",
    "train RESULT: sample": "train [sample-checked]",
    "train RESULT: video of 70 s": "train [flight-checked]",
    "train, 100 steps: 5 pictures": "train <labels-5> --steps 100",
    "train, 100 steps: 200 pictures": "train <labels-200> --steps 100",
    "compare: sample": "compare [sample-result] [sample-checked]",
    "compare: 70,000 plants": "compare [earlier-70000] [later-70000]",
    "evaluate: 5 pictures": "evaluate <labels-5>",
    "evaluate: 200 pictures": "evaluate <labels-200>",
    "export: rosette": "export",
    "export: yolo11-edge": "export --model yolo11-edge",
    "export RESULT: sample": "export [sample-result]",
    "export RESULT: video of 70 s, 50 pictures": "export [flight-result] --pictures 50",
    "explain: 720p": "explain <tile.jpg>",
    "explain: 10 MP": "explain <photo.jpg>",
    "telemetry: sample": "telemetry <sample.SRT>",
    "telemetry: 109,000 cues": "telemetry <hour.SRT>",
}
PROGRAMS = {
    "Python, import": "",
    "Python, count: sample": "tobaccostream.count('<sample.mp4>')",
    "Python, stream: video of 70 s": "for update in tobaccostream.stream('<flight.mp4>'): pass",
    "Python, reopen as a data frame: sample": "tobaccostream.reopen('<sample-result>').to_dataframe()",
    "Python, reopen as a data frame: 70,000 plants": "tobaccostream.reopen('<earlier-70000>').to_dataframe()",
}
# Each is a visit to a new dashboard. It opens the results, or counts the footage.
VISITS = {
    "dashboard, start": None,
    "dashboard, first page": None,
    "dashboard, count: sample": "sample.mp4",
    "dashboard, count: video of 70 s": "flight.mp4",
    "dashboard, open: sample": "sample-result",
    "dashboard, open: 70,000 plants": "earlier-70000",
}


def with_inputs(text: str) -> str:
    text = re.sub(r"<(.+?)>", lambda name: str(built(name[1])), text)
    return re.sub(r"\[(.+?)]", lambda name: str(shutil.copytree(built(name[1]), name[1])), text)


def as_process(*arguments: str) -> Timing:
    command = [sys.executable, *map(with_inputs, arguments)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, megabytes, _ = timed(*command)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes


def in_browser(row: str) -> Timing:
    """Time only the row's own step, as the user waits for it. The browser shares the cores."""
    import browsing

    from tobaccostream.dashboard import links

    given = built(name) if (name := VISITS[row]) else None
    result = shutil.copytree(given, Path(given.name)) if given and given.is_dir() else None
    with browsing.tab() as page:
        start = time.perf_counter()
        with browsing.dashboard(Path.cwd()) as (address, _):
            if row != "dashboard, start":
                start = time.perf_counter()
                page.goto(address)
                page.get_by_role("button", name="Start counting").wait_for()
            if result:
                start = time.perf_counter()
                page.goto(address + links.address(result))
            elif given:
                page.get_by_text("File or folder", exact=True).click()
                page.get_by_role("textbox", name="Path of a video").fill(str(given))
                start = time.perf_counter()
                page.get_by_role("button", name="Start counting").click()
            if given:
                page.locator(browsing.MAP_SHOWN).wait_for()
            return time.perf_counter() - start, None, None


def runs(row: str, repeats: int) -> Iterator[Timing]:
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            if row in COMMANDS:
                yield as_process("-m", "tobaccostream", *shlex.split(COMMANDS[row]))
            elif row in PROGRAMS:
                yield as_process("-c", f"import tobaccostream\n{PROGRAMS[row]}")
            else:
                yield in_browser(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", default=[""], help="put -- before one that starts with a dash")
    parser.add_argument("--repeats", type=int, default=1, help="give the median of so many runs")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    arguments = parser.parse_args()
    rows = [row for row in (*COMMANDS, *PROGRAMS, *VISITS) if any(word in row for word in arguments.words)]
    if not rows:
        parser.error("no row has such a name: see --list")
    if arguments.list:
        print(*rows, sep="\n")
        return
    print("| Path | Seconds | Seconds of CPU | Peak MB |\n|---|---|---|---|")
    for row in rows:
        columns = zip(zip(*runs(row, arguments.repeats)), (".2f", ".1f", ",.0f"))
        cells = ("" if None in values else format(statistics.median(values), style) for values, style in columns)
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
