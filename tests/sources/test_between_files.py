"""Ground that was flown between two files: a live count's recordings, or a drone's with one missing."""

import math
from pathlib import Path

import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.records import Outage
from tobaccostream.sources import feed_recordings, series
from tobaccostream.sources.video import Video


def recounted(*spans, names=("recording-001.ts", "recording-002.ts")):
    for name, (start_s, end_s) in zip(names, spans):
        ffmpeg("-ss", start_s, "-to", end_s, "-i", SAMPLE, "-c", "copy", name)
    return tobaccostream.count(names)


def test_ground_lost_between_two_recordings_marks_the_count(counted):
    survey = recounted((0, 1), (7, 10))
    assert survey.count < 0.9 * counted[0].count and not survey.reliable
    assert "The link was down after recording-001.ts, from 0:01 on." in survey.summary["unreliable_because"][0]


def test_a_break_that_was_flown_again_marks_nothing(counted):
    survey = recounted((0, 4), (2, 10))
    assert survey.count == pytest.approx(counted[0].count, rel=0.01) and survey.reliable


@pytest.mark.parametrize("lasted_s", [math.inf, 2])
def test_a_late_join_is_marked_again_though_its_first_pictures_are_not_whole(lasted_s):
    path = Path("recording-001.ts")
    ffmpeg("-i", SAMPLE, "-ss", 1.05, "-to", 3, "-c", "copy", "-copyinkf", path)
    feed_recordings.note_late_start(path, Outage("", -lasted_s, 0, "It joined late"))
    survey = tobaccostream.count(path)
    assert survey.complete and survey.summary["unreliable_because"][0].startswith("It joined late")


@pytest.mark.parametrize("form", ["DJI_{:04}.MP4", "DJI_20260612093000_{:04}_D.MP4"])
def test_a_file_missing_from_the_middle_of_a_flight_marks_the_count(form):
    survey = recounted((0, 1), (8, 10), names=[form.format(1), form.format(3)])
    assert f"A file is missing after {form.format(1)}" in " ".join(survey.summary["unreliable_because"])


def test_a_number_that_a_photo_took_is_not_missing():
    videos = [Video(SAMPLE, name) for name in ("DJI_0001.MP4", "DJI_0003.MP4")]
    next(videos[0].spans())
    assert series.breaks(videos, ["DJI_0001.MP4"]) and not series.breaks(videos, ["DJI_0001.MP4", "DJI_0002.JPG"])
