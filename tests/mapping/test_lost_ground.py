"""Footage that stops showing the ground while the drone flies on."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS, ffmpeg
from tobaccostream.mapping import outages

QUICK = ["-preset", "ultrafast", "-crf", 22, "-g", 30]


@pytest.mark.parametrize(
    ("change", "telemetry", "cause"),
    [
        ("split[a][b];[a][b]freezeframes=first=40:last=200:replace=40", False, "froze from 0:0"),
        ("trim=0:3,tpad=stop_mode=clone:stop_duration=6", False, "froze from 0:0"),
        ("trim=0:4,tpad=stop_mode=clone:stop_duration=5", True, "froze from 0:04 to 0:09"),
        ("gblur=sigma=12:enable='gt(t,4.5)'", True, "could not be used from 0:04"),
        ("gblur=sigma=6:enable='gt(t,4.5)'", False, "could not be used from 0:05"),
        ("select='not(between(n,31,209))',setpts=N/30/TB", False, "jumps at 0:01"),
    ],
    ids=["frozen in the middle", "frozen to the end", "frozen while the GPS moves", "out of focus", "soft", "cut"],
)
def test_ground_passed_with_no_usable_picture_marks_the_count(change, telemetry, cause):
    ffmpeg("-i", SAMPLE, "-filter_complex", change, *QUICK, "flight.mp4")
    if telemetry:
        shutil.copy(SAMPLE.with_suffix(".SRT"), "flight.SRT")
    survey = tobaccostream.count("flight.mp4")
    assert survey.count < 0.95 * SAMPLE_PLANTS and "count" in survey.summary["unreliable_figures"]
    assert cause in survey.summary["unreliable_because"][0]


def test_a_pause_that_goes_on_from_the_same_place_costs_nothing():
    ffmpeg("-i", SAMPLE, "-vf", "loop=loop=120:size=1:start=70,setpts=N/30/TB", *QUICK, "flight.mp4")
    survey = tobaccostream.count("flight.mp4")
    assert survey.count == pytest.approx(SAMPLE_PLANTS, rel=0.02) and survey.reliable


def test_a_video_that_starts_again_costs_nothing():
    ffmpeg("-stream_loop", 1, "-i", SAMPLE, "-c", "copy", "flight.mp4")
    survey = tobaccostream.count("flight.mp4")
    assert survey.count == pytest.approx(SAMPLE_PLANTS, rel=0.02) and survey.reliable


@pytest.mark.parametrize(("plants_in_view", "is_sound"), [(1, True), (30, False)])
def test_one_faint_plant_at_a_fields_edge_does_not_make_a_look_blind(counted, plants_in_view, is_sound):
    field_map = counted[0].field_map
    views, is_first = field_map.views, np.arange(len(field_map.views)) == 0
    known = np.where(is_first, plants_in_view, views.expected)
    dulled = np.where(is_first, 0.35, views.mean_confidence)
    views = replace(views, expected=known, found_again=known, mean_confidence=dulled)
    assert (0 in outages.sound_looks(replace(field_map, views=views))) == is_sound
