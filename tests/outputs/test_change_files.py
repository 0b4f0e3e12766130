import csv
import json
from pathlib import Path

import numpy as np
import pytest

import tobaccostream
from tests.agronomy import plantings
from tests.agronomy.change.days import earlier_of, later_of, season_of
from tests.conftest import summary_in
from tobaccostream import cli
from tobaccostream.simulation import season_footage
from tobaccostream.simulation.season_footage import PHOTOS, VIDEO

STORED = Path(__file__).parents[1] / "stored"
HOSTILE = "=1+1<script>alert(1)</script>"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_rendered_video_against_photos_with_no_gps(tmp_path, capsys):
    season, days = season_footage.rendered(1, (VIDEO, PHOTOS), tmp_path)
    for footage, name in zip(days, ("june", "july")):
        tobaccostream.count(footage.path, name)
    assert cli.main(["compare", "june", "july"]) == 0
    out, comparison = tmp_path / "july-changes", tobaccostream.compare("june", "july")
    outcome = season_footage.scored(comparison, season, *days)
    assert comparison.reliable and outcome.died.f1 >= 0.95 and outcome.new.f1 >= 0.85

    rows, summary = rows_of(out / "changes.csv"), summary_in(out)
    assert list(rows[0])[:5] == ["earlier_id", "later_id", "lat", "lon", "change"]
    assert summary == comparison.summary and summary["died"] == sum(row["change"] == "died" for row in rows)
    assert len(json.loads((out / "changes.geojson").read_bytes())["features"]) == len(rows)
    assert f"{summary['died']} plants died" in capsys.readouterr().out
    assert (out / "report.html").read_text("utf-8").count('alt="Earlier"') >= 16
    listed = sum(row["change"] == "died" and row["later_gap"] != "" for row in rows)
    assert (out / "crew.html").read_text("utf-8").count('<span class="died">') == listed > 50


@pytest.mark.parametrize("name", ["result-1", "result-2"])
def test_a_result_of_an_earlier_release_compares(name, counted):
    """Both are of the sample, so all that has changed is what the stored one's reviewer did."""
    comparison = tobaccostream.compare(STORED / name, counted[1], out="changes")
    summary, changes = comparison.summary, comparison.changes
    added = [each["id"] for each in comparison.earlier.run.corrections if each["action"] == "add"]
    assert summary["reliable"] and summary["survived"] >= 210 and summary["new"] <= 1
    assert set(changes.earlier_id[changes.change == "died"]) <= set(added)


def test_plots_have_their_own_figures_and_their_names_stay_text(tmp_path):
    season = season_of(size=(40, 20), dead=0.02, in_patches=0)
    season.later_m[(season.later_xy[:, 0] > 20) & (np.arange(len(season.later_m)) % 4 == 0)] = 0
    plots = {HOSTILE: plantings.outline(0, 0, 20, 20), "东": plantings.outline(20, 0, 40, 20)}
    tobaccostream.compare(earlier_of(season, plots), later_of(season), later_of(season, turn_deg=9), out="changes")
    west, east = rows_of(tmp_path / "changes" / "plots.csv")
    assert (west["plot_name"], east["plot_name"]) == (f"'{HOSTILE}", "东")
    assert [float(each["survival_percent"]) for each in (west, east)] == pytest.approx([98, 74], abs=2)
    for name in ("changes.csv", "stand.csv"):
        assert {row["plot"] for row in rows_of(tmp_path / "changes" / name)} - {""} == {f"'{HOSTILE}", "东"}
    page = (tmp_path / "changes" / "report.html").read_text("utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_bad_input_is_named_and_nothing_is_written(counted, tmp_path, capsys):
    result, old = str(counted[1]), str(STORED / "result-1")
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "flight.mp4").write_text("kept")
    for arguments, cause in (
        ([result, result, "--out", "new"], "given twice"),
        ([result, "nowhere", "--out", "new"], "holds no result"),
        ([result, "full/flight.mp4", "--out", "new"], "Count each day's footage first"),
        ([old, result, "--out", "full"], "already holds files"),
    ):
        assert cli.main(["compare", *arguments]) == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(tobaccostream.InputError, match="different fields"):
        tobaccostream.compare(result, later_of(season_of()), out="new")
    assert [each.name for each in tmp_path.rglob("*")] == ["full", "flight.mp4"]
