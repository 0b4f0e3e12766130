"""The sample, edited or described wrongly: its metres and positions are right, left out or marked."""

import json
import shutil

import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.simulation import camera, sample
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE, Flight, legs

X264 = "-c:v libx264 -preset ultrafast -crf 22 -g 30"
TRUTH = sample.planting()
DENSITY = len(TRUTH.plants) / (len(TRUTH.plants) + len(TRUTH.gaps)) * 10_000 / (1.1 * 0.55)


def edited(before="", after="-c copy", telemetry=True):
    ffmpeg(*before.split(), "-i", SAMPLE, *after.split(), "edited.mp4")
    if telemetry:
        shutil.copy(SAMPLE.with_suffix(".SRT"), "edited.SRT")
    return "edited.mp4"


def assert_right(survey):
    assert survey.reliable and survey.summary["plants_per_ha"] == pytest.approx(DENSITY, rel=0.04)
    xy = ((survey.plants.degrees - HOME) * METRES_PER_DEGREE)[:, ::-1]
    assert np.linalg.norm(xy.mean(0) - TRUTH.plants.mean(0)) < 1.5 and Neighbours(TRUTH.plants).nearest(xy)[0].max() < 2


def test_the_sample_is_right_and_says_how_nearly(counted):
    assert_right(counted[0])
    summary = counted[0].summary
    assert not summary["warnings"] and 0.005 < summary["scale_error"] < 0.02 and 0.5 < summary["position_error_m"] < 1.2


@pytest.mark.parametrize("edit", [("-ss 2", "-c copy"), ("", f"-vf setpts=PTS/2 {X264}")], ids=["trimmed", "sped up"])
def test_an_edit_with_the_original_telemetry(edit):
    survey = tobaccostream.count(edited(*edit))
    assert_right(survey)
    assert "matched by the path flown" in survey.summary["warnings"][0]


def test_a_sped_up_video_shares_its_plants_rightly_between_two_plots(tmp_path):
    def plot(name, south, north):
        ring = HOME + np.array([[south, 0], [south, 21], [north, 21], [north, 0], [south, 0]]) / METRES_PER_DEGREE
        outline = {"type": "Polygon", "coordinates": [ring[:, ::-1].tolist()]}
        return {"type": "Feature", "properties": {"name": name}, "geometry": outline}

    plots = {"type": "FeatureCollection", "features": [plot("south", 0, 9), plot("north", 9, 18)]}
    (tmp_path / "plots.geojson").write_text(json.dumps(plots))
    videos = SAMPLE, edited(after=f"-vf setpts=PTS/2 {X264}")
    clean, fast = (tobaccostream.count(video, boundary="plots.geojson").summary["plots"] for video in videos)
    assert [each["count"] for each in fast] == pytest.approx([each["count"] for each in clean], abs=5)
    assert sum(each["count"] for each in fast) == pytest.approx(len(TRUTH.plants), abs=2)


def test_a_height_in_feet_is_outvoted_by_the_track():
    assert_right(tobaccostream.count(SAMPLE, height=30))


def test_a_row_spacing_in_centimetres_is_refused():
    with pytest.raises(tobaccostream.InputError, match="in metres"):
        tobaccostream.count(SAMPLE, row_spacing=110)


def test_another_flights_telemetry_is_not_used(counted, tmp_path):
    other = Flight(legs((0, 0), 4, 7, 24, 22, turning=1), speed=4)
    (tmp_path / "edited.SRT").write_text(camera.subtitles(other))
    survey = tobaccostream.count(edited(telemetry=False))
    assert (
        survey.count == counted[0].count and survey.reliable and ".SRT is this video's" in survey.summary["warnings"][0]
    )
    assert survey.summary["plants_per_ha"] is None and not survey.summary["on_earth"]


def test_side_bars_do_not_change_what_a_height_gives():
    survey = tobaccostream.count(edited(after=f"-vf pad=1600:720:160:0 {X264}", telemetry=False), height=8.8)
    assert survey.summary["plants_per_ha"] == pytest.approx(DENSITY, rel=0.05)
    assert survey.summary["unreliable_figures"] == ["metres"]


def test_a_zoom_makes_the_rows_impossible_so_a_height_gives_no_metres():
    survey = tobaccostream.count(edited(after=f"-vf crop=640:360,scale=1280:720 {X264}", telemetry=False), height=9)
    assert survey.reliable and survey.summary["plants_per_ha"] is None
    assert any("rows would be 2." in warning for warning in survey.summary["warnings"])
