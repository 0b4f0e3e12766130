import csv
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
import pyogrio
import pytest
import shapely

import tobaccostream
from tests.agronomy.plantings import outline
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


def test_a_plots_attributes_stay_text_in_every_file_and_other_growers_are_left_out(counted):
    said = {"name": '<b>"东田"</b>\x07', "=deal": "+86 1", "count": 5200}
    shapes = [outline(-6, -8, 11, 9), outline(500, 0, 520, 20)]
    features = [
        {"type": "Feature", "properties": own, "geometry": shapely.from_wkt(wkt).__geo_interface__}
        for own, wkt in zip([said, {"name": "far", "phone": "555-0199"}], shapes)
    ]
    origin = np.subtract(counted[0].field_map.origin, HOME)[::-1]
    for feature in features:
        feature["geometry"]["coordinates"] = (feature["geometry"]["coordinates"] + origin).tolist()
    survey = tobaccostream.count(SAMPLE, "out", boundary={"type": "FeatureCollection", "features": features})
    (row,) = rows_of("out/plots.csv")
    assert list(row)[:5] == ["name", "'=deal", "count_given", "area_ha", "count"]
    assert (row["name"], row["'=deal"], row["count"]) == (said["name"], "'+86 1", str(counted[0].count))
    assert json.loads(Path("out/plots.geojson").read_bytes())["features"][0]["properties"]["=deal"] == "+86 1"
    assert all('<b>"' not in Path("out", name).read_text(encoding="utf-8") for name in ("report.html", "crew.html"))
    assert '<b>"东田"</b>?' in [each.text for each in ElementTree.parse("out/gaps.kml").iterfind(".//{*}name")]
    assert not any(b"555-0199" in path.read_bytes() for path in Path("out").iterdir())
    assert json.loads(json.dumps(tobaccostream.reopen("out").summary)) == json.loads(json.dumps(survey.summary))


def test_the_crew_gets_each_gap_in_walking_order(counted):
    survey, folder = counted
    gaps = rows_of(folder / "gaps.csv")
    walk = [(int(gap["row"]), int(gap["place"])) for gap in gaps]
    assert walk == sorted(walk) and gaps[0]["where"] == "row {}, place {} from the north end".format(*walk[0])
    assert [float(gap["along_m"]) for gap in gaps] == pytest.approx([0.55 * (n - 1) for _, n in walk], abs=0.3)
    assert (folder / "crew.html").read_text(encoding="utf-8").count('class="gap"') == len(gaps) > 5
    for name, layer in (("gaps.kml", "Gaps"), ("gaps.gpx", "waypoints")):
        points = shapely.from_wkb(pyogrio.raw.read(folder / name, layer=layer)[2])
        assert shapely.get_coordinates(points)[:, ::-1] == pytest.approx(survey.gaps.degrees, abs=1e-7)
    lines = json.loads((folder / "rows.geojson").read_bytes())["features"]
    assert [line["properties"]["row"] for line in lines] == list(range(1, survey.summary["row_count"] + 1))
    assert all(line["geometry"]["coordinates"][0][1] > line["geometry"]["coordinates"][-1][1] for line in lines)


def test_the_report_says_when_and_where(counted):
    page = (counted[1] / "report.html").read_text(encoding="utf-8")
    assert re.search(r"Flown on 2026-06-12 at .*25\.300\d+° N, 102\.900\d+° E\. Counted on 20", page)


def test_a_survey_is_a_data_frame_a_layer_and_a_sequence_of_plants(counted):
    survey, folder = counted
    written = pandas.read_csv(folder / "plants.csv")
    pandas.testing.assert_frame_equal(survey.to_dataframe(), written, check_dtype=False)
    assert len(survey.to_dataframe("gaps")) == len(survey.gaps)
    assert json.loads(json.dumps(survey.__geo_interface__)) == json.loads((folder / "plants.geojson").read_bytes())
    assert [plant.id for plant in survey] == written["id"].tolist()
    assert repr(survey).startswith(f"Survey(count={survey.count}, ") and len(repr(survey)) < 100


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
