import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, program, summary_in
from tobaccostream.agronomy import corrections
from tobaccostream.errors import InputError
from tobaccostream.pipeline import stored
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE

STORED = Path(__file__).parents[1] / "stored"


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_gdal_reads_both_layers_in_the_right_place(counted):
    survey, folder = counted
    for name, places in (("plants", survey.plants), ("gaps", survey.gaps)):
        info = subprocess.run(
            [program("ogrinfo"), "-al", "-so", folder / f"{name}.geojson"], capture_output=True, text=True
        )
        assert f"Feature Count: {len(places)}" in info.stdout and "Extent: (102.9000" in info.stdout
        assert ", 25.3000" in info.stdout and "WGS 84" in info.stdout


def test_users_text_stays_text():
    def plot(name, west, east):
        ring = HOME + np.array([(-5, west), (-5, east), (25, east), (25, west), (-5, west)]) / METRES_PER_DEGREE
        geometry = {"type": "Polygon", "coordinates": [ring[:, ::-1].tolist()]}
        return {"type": "Feature", "properties": {"name": name}, "geometry": geometry}

    plots = [plot("<script>alert(1)</script>", 0, 9), plot("=1+1", 9, 13)]
    Path("plots.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": plots}))
    shutil.copy(SAMPLE, "@SUM(1).mp4")
    shutil.copy(SAMPLE.with_suffix(".SRT"), "@SUM(1).SRT")
    survey = tobaccostream.count("@SUM(1).mp4", "out", boundary="plots.geojson")
    page, rows = Path("out/report.html").read_text(encoding="utf-8"), rows_of("out/plants.csv")
    assert "<script" not in page and "&lt;script&gt;" in page and "http" not in page.replace("http-equiv", "")
    assert {row["plot"] for row in rows} == {"<script>alert(1)</script>", "'=1+1"} and rows[0]["source"][0] == "'"
    assert len(rows_of("out/outside.csv")) == len(survey.outside) > 20


def test_a_run_reopens_whole_and_every_output_follows_a_correction(counted):
    folder = Path(shutil.copytree(counted[1], "run"))
    survey = tobaccostream.reopen(folder)
    assert (
        json.loads(json.dumps(survey.summary)) == summary_in(folder)
        and survey.gallery.crops == counted[0].gallery.crops
    )
    gone = int(survey.plants.id[50])
    stored.correct(folder, survey, corrections.rejecting(survey, gone))
    count = survey.count - 1
    assert (
        summary_in(folder)["count"]
        == tobaccostream.reopen(folder).count
        == len(rows_of(folder / "plants.csv"))
        == count
    )
    assert len(json.loads((folder / "plants.geojson").read_bytes())["features"]) == count
    assert f"plant {gone} was rejected" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_file_locked_by_excel_changes_nothing(counted, monkeypatch):
    folder = Path(shutil.copytree(counted[1], "run"))
    before, opener = {path: path.read_bytes() for path in folder.iterdir()}, Path.open

    def locked(path, mode="r", *arguments, **options):
        if path == folder / "gaps.csv" and "r" not in mode:
            raise PermissionError(13, "Permission denied", str(path))
        return opener(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(InputError, match=r"gaps\.csv cannot be written"):
        stored.correct(folder, counted[0], corrections.rejecting(counted[0], counted[0].plants.id[0]))
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_result_stored_in_format_1_opens_whole():
    survey, summary = tobaccostream.reopen(STORED / "result-1"), summary_in(STORED / "result-1")
    for key in ("count", "missing_plants", "corrections", "sources", "on_earth"):
        assert survey.summary[key] == summary[key]
    assert survey.gallery.mosaic and survey.gallery.crops and summary["corrections"]
