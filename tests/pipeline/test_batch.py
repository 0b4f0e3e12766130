import codecs
import csv
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pyogrio.raw
import pytest
import shapely
import shapely.affinity
from pyproj import Transformer

from tests.conftest import COMMAND, SAMPLE, free_port, listening, wait_for
from tobaccostream.agronomy.boundary import Plot
from tobaccostream.cli import main
from tobaccostream.options import Options
from tobaccostream.pipeline import batch, batch_plan, batch_run
from tobaccostream.simulation import camera, sample
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE
from tobaccostream.sources import grouping
from tobaccostream.support.storage import held


def flight(name, east_m=0, minutes=0):
    Path(f"season/{name}").parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLE, f"season/{name}.mp4")
    if east_m is not None:
        text = camera.subtitles(
            replace(sample.FLIGHT, gps_shift_m=(east_m, 0)), start=camera.TAKE_OFF + timedelta(minutes=minutes)
        )
        Path(f"season/{name}.SRT").write_text(text)


def cut_off(name):
    """Leave the video as a power cut does: with no index."""
    Path(f"season/{name}.mp4").write_bytes(SAMPLE.read_bytes()[:32].replace(b"moov", b"free") + b"\0\0\0\0mdat" * 99)


def table(name="surveys"):
    with Path(f"season-counts/{name}.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def in_degrees(shape):
    """From metres east and north of the simulator's home, to longitude and latitude."""
    return shapely.transform(shape, lambda xy: xy / METRES_PER_DEGREE[::-1] + HOME[::-1])


def planned(*plots):
    out = Path("season-counts")
    out.mkdir(exist_ok=True)
    plots = [Plot(f"plot {number}", in_degrees(shapely.box(*each)), {}) for number, each in enumerate(plots)]
    options = Options(boundary="plots.gpkg" if plots else None)
    return batch_plan.plan(Path("season"), grouping.gather([Path("season")]), plots, options, out)


def members(tasks):
    return sorted("".join(path.stem for path in task.paths) for task in tasks)


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(batch, "count_apart", batch.count_one)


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
    running = spawn(*COMMAND, "batch", "season", "--scheduler", f"127.0.0.1:{port}", **quiet)
    wait_for(lambda: len(list(Path("season-counts").glob(".counting-*"))) == 2)
    workers[0].kill()
    assert running.wait(180) == 0 and [int(row["count"]) for row in table()] == [counted[0].count] * 4


def test_growers_folders_are_kept_apart_and_a_cards_are_not():
    flight("张三/DCIM/100MEDIA/a"), flight("张三/DCIM/101MEDIA/b", 3, 10), flight("Li/c", 21, 20), flight("Li/d", 900)
    flight("DCIM/DJI_202606120930_001_Wu/e", 400), flight("DCIM/DJI_202606121000_002_Wu/f", 400, 30)
    flight("DCIM/DJI_202606121010_003_Ma/g", 421, 40)
    tasks = planned()
    assert members(tasks) == ["ab", "c", "d", "ef", "g"]
    owners = {"a": "张三", "c": "Li", "d": "Li", "e": "Wu", "g": "Ma"}
    assert {task.folder.name for task in tasks} == {f"{owner}_2026-06-12_{first}" for first, owner in owners.items()}


def test_folders_are_counted_together_only_over_a_plot_that_they_share():
    flight("battery 1/a"), flight("battery 2/b", 21, 20), flight("neighbour/c", 42, 40)
    assert members(planned((0, 0, 42, 18), (42, 0, 63, 18))) == ["ab", "c"]


@pytest.mark.parametrize(("east_m", "lacking"), [(3, [1, 0, 0]), (3000, [0, 0, 0]), (None, [1, 1, 0])])
def test_a_file_without_an_index_is_missed_by_the_surveys_that_it_may_belong_to(east_m, lacking):
    flight("DJI_0001"), flight("DJI_0003", 500, 30), flight("DJI_0004", 1000, 60)
    flight("DJI_0002", east_m, 5), cut_off("DJI_0002")
    assert [len(task.lacking) for task in planned()] == lacking


def test_a_result_holds_only_while_its_files_do(in_this_process, counted):
    def run(code):
        assert main(["batch", "season"]) == code
        row = table()[0]
        return row, Path("season-counts", row["folder"], "summary.json").stat().st_mtime_ns

    flight("DJI_0001", None)
    assert not run(0)[0]["plants_per_ha"]
    flight("DJI_0001")
    row, written = run(0)
    assert row["plants_per_ha"] and (row["flown_on"], row["flown_time"]) == ("2026-06-12", "09:30")
    assert not Path("season-counts/DJI_0001").exists() and Path("season-counts/earlier/DJI_0001/summary.json").exists()

    flight("DJI_0001")  # the same bytes, copied again
    assert run(0) == (row, written)

    flight("DJI_0002", None), cut_off("DJI_0002")
    row, _ = run(3)
    assert (row["complete"], row["reliable"]) == ("False", "False") and "DJI_0002.mp4 has no index" in row["notes"]

    video, was = Path("season/DJI_0001.mp4"), Path("season/DJI_0001.mp4").stat()
    assert planned()[0].done
    video.write_bytes(video.read_bytes().replace(b"x264 - core", b"x264 + core"))  # of the same size and date
    os.utime(video, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert not planned()[0].done


def test_two_batches_cannot_share_a_folder(capsys):
    """Each would take the other's result for its own, where their files have one name."""
    flight("DJI_0001")
    with held(Path("season-counts"), ""):
        assert main(["batch", "season"]) == 2 and "being written by another run" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_batch_that_is_killed_leaves_no_worker(spawn, how):
    flight("first"), flight("second", 800)
    running = spawn(*COMMAND, "batch", "season", "--workers", 1, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: list(Path("season-counts").glob(".counting-*")))
    workers = psutil.Process(running.pid).children(recursive=True)
    try:
        running.send_signal(signal.Signals[how])
        assert "Traceback" not in running.communicate(timeout=60)[1]  # a worker would hold the pipe open
        assert [each.name for each in Path("season-counts").iterdir() if each.is_dir()] == []
        assert [row["notes"] for row in table()] == [batch.PENDING] * 2
    finally:
        for each in workers:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def test_fifty_plots_in_a_utm_geopackage_over_ten_flights_give_fifty_right_rows(in_this_process, capsys):
    """Every flight is the sample, placed elsewhere, and its field is cut along the rows in a way of its own."""
    plants, outlines, truth = sample.planting().plants, [], []
    across = plants @ (np.cos(np.radians(8)), -np.sin(np.radians(8)))
    steps = np.sort(across)
    lanes = ((steps[1:] + steps[:-1]) / 2)[np.diff(steps) > 0.6]
    for number in range(10):
        flight(f"grower {number}/DJI_0001", 40 * number, 10 * number)
        cuts = np.sort(np.random.default_rng(number).choice(lanes[1:-1], 4, replace=False))
        for low, high in pairwise([-50, *cuts, 50]):
            strip = shapely.affinity.rotate(shapely.box(low, -50, high, 50), -8, (0, 0))
            outlines.append(shapely.affinity.translate(strip & shapely.box(4.4, 2.4, 16.1, 15.1), 40 * number))
            truth.append(int(((across > low) & (across < high)).sum()))
    flight("grower 0/DJI_0002", 0, 7 * 24 * 60)  # flown again a week later
    outlines.append(shapely.box(5000, 0, 5020, 20))
    names = [f"=农户 {number}" for number in range(51)]
    to_utm = Transformer.from_crs(4326, 32648, always_xy=True).transform
    shapes = shapely.transform(in_degrees(np.array(outlines)), to_utm, interleaved=False)
    pyogrio.raw.write(
        "plots.gpkg", shapely.to_wkb(shapes), [np.array(names, object)], ["grower"],
        driver="GPKG", crs="EPSG:32648", geometry_type="Polygon",
    )  # fmt: skip

    assert main(["batch", "season", "--boundary", "plots.gpkg"]) == 0
    *rows, never_flown = table("plots")
    assert Path("season-counts/plots.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert [row["grower"] for row in rows] == [f"'{name}" for name in names[:50]]
    assert [int(row["count"]) for row in rows] == pytest.approx(truth, abs=1)
    assert [float(row["area_ha"]) for row in rows] == pytest.approx(
        [each.area / 1e4 for each in outlines[:50]], abs=1e-4
    )
    assert [row["flown_on"] for row in rows] == ["2026-06-19"] * 5 + ["2026-06-12"] * 45
    assert [row["other_surveys"] for row in rows] == ["grower 0_2026-06-12_DJI_0001"] * 5 + [""] * 45
    assert [row["result_folder"].partition("_")[0] for row in rows] == [f"grower {n // 5}" for n in range(50)]
    assert (never_flown["count"], never_flown["reliable"]) == ("", "False") and "No flight" in str(never_flown)
    assert "Plots in more than one survey: 5" in capsys.readouterr().out


@pytest.mark.parametrize(("cores", "free_gb", "workers"), [(2, 8, 2), (16, 32, 4), (32, 5, 3), (8, 0.5, 1)])
def test_no_more_surveys_run_at_once_than_memory_holds(monkeypatch, cores, free_gb, workers):
    monkeypatch.setattr(batch_run.os, "cpu_count", lambda: cores)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free_gb * 1e9))
    assert batch_run.usual_workers() == workers
