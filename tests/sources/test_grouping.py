import shutil
from datetime import datetime
from pathlib import Path

import pytest

from tests.conftest import SAMPLE, ffmpeg
from tests.dji import message, photo, with_djmd
from tobaccostream.records import Fix
from tobaccostream.sources import grouping

YUNNAN, VIRGINIA, GUJARAT = (25.3, 102.9), (36.7, -78.9), (22.5, 72.9)


def video(name, utc, place=None):
    Path("card").mkdir(exist_ok=True)
    with_djmd(f"card/{name}", [message("wm265e", Fix(*place, 9, 0, -90)) if place else b"-"], f"2026-06-12T{utc}:00Z")


def starts():
    found = grouping.gather([Path("card")])
    return [f"{found.flown(survey):%H:%M}" for survey in found.surveys]


@pytest.mark.parametrize("gps", [True, False])
@pytest.mark.parametrize(("place", "utc"), [(YUNNAN, "01:30"), (VIRGINIA, "13:30"), (GUJARAT, "04:00")])
def test_a_flights_video_and_photos_are_one_survey_and_the_afternoons_another(place, utc, gps):
    video("DJI_0001.MP4", utc, place if gps else None)
    photo("card/DJI_0002.JPG", place=place), photo("card/DJI_0003.JPG", place=place, taken="2026:06:12 13:31:00")
    assert starts() == ["09:30", "13:31"]


@pytest.mark.parametrize("header", ["01", "03", "09"], ids=["UTC", "a clock set to another zone", "local time"])
def test_a_video_with_both_times_gives_the_offset_for_the_others(header):
    video("DJI_0001.MP4", f"{header}:30"), video("DJI_0002.MP4", f"{header}:45"), photo("card/DJI_0003.JPG")
    shutil.copy(SAMPLE.with_suffix(".SRT"), "card/DJI_0001.SRT")
    assert starts() == ["09:30"]
    assert grouping.gather([Path("card")]).starts[Path("card/DJI_0002.MP4")] == datetime(2026, 6, 12, 9, 45)


def test_the_recordings_in_a_live_counts_folder_are_one_survey():
    photo("live/map.png"), Path("live/summary.json").write_text("{}")
    names = [f"recording-00{number}.ts" for number in (1, 2, 3)]
    for name in names:
        ffmpeg("-i", SAMPLE, "-t", 0.2, "-c", "copy", f"live/{name}")
    assert [[each.name for each in survey] for survey in grouping.gather([Path("live")]).surveys] == [names]


def test_a_name_gives_the_local_time():
    video("DJI_20260612093000_0001_D.MP4", "01:30")
    assert starts() == ["09:30"]
