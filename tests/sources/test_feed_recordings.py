"""A live count's recordings, counted again."""

from pathlib import Path

import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.sources import feed_recordings


def recounted(*spans):
    names = [f"recording-{number + 1:03}.ts" for number in range(len(spans))]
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


def test_a_late_join_is_marked_again_though_its_first_pictures_are_not_whole():
    path = Path("recording-001.ts")
    ffmpeg("-i", SAMPLE, "-ss", 1.05, "-to", 3, "-c", "copy", "-copyinkf", path)
    feed_recordings.note_loss(path, feed_recordings.BEFORE, "It joined late")
    survey = tobaccostream.count(path)
    assert survey.complete and survey.summary["unreliable_because"][0].startswith("It joined late.")
