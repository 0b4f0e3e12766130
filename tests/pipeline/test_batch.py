import csv
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from tests.conftest import COMMAND, SAMPLE, free_port, listening, wait_for
from tobaccostream.cli import main
from tobaccostream.simulation import camera, sample
from tobaccostream.sources import grouping


def flight(name, east_m=0, minutes=0):
    Path("season").mkdir(exist_ok=True)
    shutil.copy(SAMPLE, f"season/{name}.mp4")
    if east_m is not None:
        text = camera.subtitles(
            replace(sample.FLIGHT, gps_shift_m=(east_m, 0)), start=camera.TAKE_OFF + timedelta(minutes=minutes)
        )
        Path(f"season/{name}.SRT").write_text(text)


def table():
    with Path("season-counts/surveys.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_flights_are_grouped_by_time_and_place():
    for name, east_m, minutes in (
        ("a", 0, 0),
        ("b", 500, 5),
        ("c", 20, 40),
        ("d", 0, 3000),
        ("e", None, 0),
        ("f", None, 0),
    ):
        flight(name, east_m, minutes)
    surveys = grouping.gather([Path("season")]).surveys
    assert sorted("".join(each.name[0] for each in survey) for survey in surveys) == ["ac", "b", "d", "e", "f"]


def test_a_bad_file_stops_nothing_and_a_second_run_resumes(counted, capsys):
    flight("first"), flight("battery-2", 3, 25), flight("other", 800)
    Path("season/broken.mp4").write_bytes(b"rubbish")
    assert main(["batch", "season"]) == 3
    assert "first.mp4 to battery-2.mp4 (2 files)" in capsys.readouterr().err
    broken, *rows = table()
    assert "not a video" in broken["notes"] and [int(row["count"]) for row in rows] == pytest.approx(
        [counted[0].count] * 2, abs=2
    )

    kept = Path("season-counts", rows[0]["folder"], "summary.json")
    written = kept.stat().st_mtime_ns
    shutil.rmtree(Path("season-counts", rows[1]["folder"]))
    Path("season/broken.mp4").unlink()
    assert main(["batch", "season"]) == 0 and table() == rows and kept.stat().st_mtime_ns == written


def test_a_cluster_finishes_when_a_worker_is_killed_mid_job(spawn, counted):
    for number in range(4):
        flight(f"field-{number}", 500 * number)
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    dask, loopback = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    spawn(*dask, "scheduler", *loopback, "--port", port, **quiet)
    wait_for(lambda: listening(port))
    workers = [
        spawn(*dask, "worker", f"127.0.0.1:{port}", *loopback, "--nthreads", 1, "--no-nanny", **quiet) for _ in range(2)
    ]
    batch = spawn(*COMMAND, "batch", "season", "--scheduler", f"127.0.0.1:{port}", **quiet)
    wait_for(lambda: len(list(Path("season-counts").glob(".counting-*"))) == 2)
    workers[0].kill()
    assert batch.wait(180) == 0 and [int(row["count"]) for row in table()] == [counted[0].count] * 4
