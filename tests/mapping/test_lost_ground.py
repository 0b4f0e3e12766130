"""Footage that stops showing the ground while the drone flies on."""

import shutil

import pytest

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS, ffmpeg

QUICK = ["-preset", "ultrafast", "-crf", 22, "-g", 30]


@pytest.mark.parametrize(
    ("change", "telemetry", "cause"),
    [
        ("split[a][b];[a][b]freezeframes=first=40:last=200:replace=40", False, "froze from 0:0"),
        ("trim=0:3,tpad=stop_mode=clone:stop_duration=6", False, "froze from 0:0"),
        ("trim=0:4,tpad=stop_mode=clone:stop_duration=5", True, "froze from 0:04 to 0:09"),
        ("gblur=sigma=12:enable='gt(t,4.5)'", True, "could not be used from 0:04"),
        ("gblur=sigma=6:enable='gt(t,4.5)'", False, "could not be used from 0:04"),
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
