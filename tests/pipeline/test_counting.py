"""Whole counts of rendered and real footage, with the shipped model."""

import itertools
import subprocess
import sys
import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

import tobaccostream
from tests.conftest import COMMAND, SAMPLE, SAMPLE_PLANTS, ffmpeg
from tobaccostream.pipeline import advice
from tobaccostream.simulation import camera, field, sample, scoring
from tobaccostream.simulation.flight import Flight, Waypoint, legs
from tobaccostream.sources.video import Video

FIELD = field.plant((24, 26), seed=21)
SIZE = (768, 432)
QUICK = {"preset": "ultrafast"}


@pytest.fixture(scope="module")
def drawn():
    return field.draw(FIELD, 110, seed=21)


def scored(survey, flight, name="flight.mp4"):
    due = scoring.owed(flight, FIELD.plants, FIELD.diameters)
    return scoring.score(survey.field_map, survey.plants, {name: flight}, FIELD.plants, due)


def flown(drawn, flight, path, altered=lambda number, image: image, **options):
    images = (altered(number, camera.picture(drawn, flight, number, 0.01)) for number in range(len(flight)))
    camera.encode(images, path / "flight.mp4", flight.rate, **QUICK, **options)
    return tobaccostream.count(path / "flight.mp4")


def test_the_sample_counts_plant_by_plant(counted):
    survey, truth = counted[0], sample.planting()
    score = scoring.score(
        survey.field_map, survey.plants, {"sample.mp4": sample.FLIGHT}, truth.plants, np.ones(SAMPLE_PLANTS, bool)
    )
    assert abs(score.error) <= 0.01 and score.f1 >= 0.99 and survey.reliable and survey.complete
    assert survey.summary["missing_plants"] == pytest.approx(len(truth.gaps), abs=2)


def test_the_same_file_gives_the_same_table_on_a_loaded_machine(counted, spawn, tmp_path):
    for _ in range(3):
        spawn(sys.executable, "-c", "while True: pass")
    subprocess.run([*COMMAND, SAMPLE, "--out", "again"], check=True, capture_output=True)
    assert (tmp_path / "again/plants.csv").read_bytes() == (counted[1] / "plants.csv").read_bytes()


@pytest.mark.parametrize("px_per_frame", [5, 20, 60])
def test_the_count_holds_as_speed_rises(drawn, tmp_path, px_per_frame):
    flight = Flight([Waypoint(12, 4, 6), Waypoint(12, 21, 6)], px_per_frame * 30 / 89, SIZE)
    slow = replace(flight, speed=1)  # its truth: a fast plant is in view for under half a second
    survey = flown(drawn, flight, tmp_path)
    due = scoring.owed(slow, FIELD.plants, FIELD.diameters + 0.3) & (abs(FIELD.plants[:, 1] - 12.5) < 8.5)
    score = scoring.score(survey.field_map, survey.plants, {"flight.mp4": flight}, FIELD.plants, due)
    assert score.f1 >= 0.985, score


def test_a_long_hover_counts_nothing_again_and_costs_few_looks(drawn, tmp_path):
    flight = Flight([Waypoint(12, 6, 6), Waypoint(12, 10, 6, wait_s=30), Waypoint(12, 14, 6)], 2, SIZE, rate=10)
    survey = flown(drawn, flight, tmp_path)
    assert scored(survey, flight).f1 >= 0.985 and survey.summary["looks"] < 25


def test_plants_keep_their_ids_through_seconds_of_black_and_of_noise(drawn, tmp_path):
    flight = Flight(legs((9, 5), 2, 0.3, 14, 6), 2.5, SIZE, rate=15)  # the way back shows what was lost
    rng = np.random.default_rng(0)

    def broken(number, image):
        return image * 0 if 30 <= number < 65 else rng.permutation(image) if 92 <= number < 100 else image

    survey = flown(drawn, flight, tmp_path, broken)
    assert survey.summary["stretches"] == 1 and scored(survey, flight).doubled <= 1 and survey.reliable
    assert "blank for 2 s" in " ".join(survey.summary["warnings"])


def test_frames_with_the_horizon_are_left_out(drawn, tmp_path):
    route = [Waypoint(12, 8, 6, tilt_deg=80, wait_s=2), Waypoint(12, 8, 6), Waypoint(12, 18, 6)]
    flight = Flight(route, 3, SIZE, rate=15)
    survey = flown(drawn, flight, tmp_path)
    assert "horizon" in " ".join(survey.summary["warnings"])
    assert flight.states[survey.field_map.shots[0].index, 4] < 70 and scored(survey, flight).doubled <= 3


def test_a_steep_tilt_from_low_down_counts_its_far_plants(drawn, tmp_path):
    flight = Flight([Waypoint(12, 2, 5, tilt_deg=42), Waypoint(12, 11, 5, tilt_deg=42)], 2, (1280, 720), rate=10)
    survey = flown(drawn, flight, tmp_path)
    score = scored(survey, flight)
    assert abs(score.error) <= 0.015 and score.f1 >= 0.985 and survey.reliable, score


def test_take_off_and_landing_count_nothing_twice(drawn, tmp_path):
    route = [Waypoint(12, 6, 0.6, wait_s=1), Waypoint(12, 6, 6), Waypoint(12, 14, 6), Waypoint(12, 14, 0.6, wait_s=1)]
    flight = Flight(route, 2, SIZE, rate=15)
    assert scored(flown(drawn, flight, tmp_path), flight).f1 >= 0.98


def test_conditions_split_the_flight_and_redetection_follows_recall(drawn, tmp_path):
    route = [
        Waypoint(12, 3, 6),
        Waypoint(12, 10, 6),
        Waypoint(12, 11, 6, 0, 38, 0.86),
        Waypoint(12, 16, 6, 0, 38, 0.86),
    ]
    flight = Flight(route, 2, SIZE, rate=15)
    survey = flown(drawn, flight, tmp_path)
    found = {(row["kind"], row["condition"]): row for row in survey.summary["conditions"]}
    clear = max(
        (row for (kind, name), row in found.items() if kind == "light" and name != "hazy"), key=lambda row: row["looks"]
    )
    assert {("view angle", "under 12°"), ("view angle", "over 30°")} <= found.keys()
    assert found["light", "hazy"]["redetection_rate"] < clear["redetection_rate"] - 0.03
    recall = []
    for north in (7, 21):
        due = scoring.owed(flight, FIELD.plants, FIELD.diameters) & (abs(FIELD.plants[:, 1] - north) < 3)
        score = scoring.score(survey.field_map, survey.plants, {"flight.mp4": flight}, FIELD.plants, due)
        recall.append(1 - score.missed / score.owed)
    assert recall[1] < recall[0]


@pytest.mark.parametrize(
    ("route", "speed", "wanted"),
    [((12, 6, 16), 2, advice.TOO_SMALL), ((12, 4, 5), 8, advice.TOO_FAST)],
)
def test_the_pilot_is_advised(drawn, tmp_path, route, speed, wanted):
    flight = Flight([Waypoint(*route), Waypoint(12, 20, route[2])], speed, SIZE, rate=15)
    camera.film(drawn, flight, tmp_path / "flight.mp4", **QUICK)
    updates = list(tobaccostream.stream(tmp_path / "flight.mp4"))
    assert next(update for update in updates if wanted in update.advice).look.shot.time_s < 5
    assert wanted != advice.TOO_SMALL or "Fly lower" in " ".join(updates[-1].survey.summary["unreliable_because"])


@pytest.mark.parametrize("kind", ["soil", "black"])
def test_a_video_with_no_plants_counts_zero_and_says_so(tmp_path, kind):
    bare = field.Planting((12, 16), np.empty((0, 2)), np.empty(0), np.empty((0, 2)))
    flight = Flight([Waypoint(6, 4, 6), Waypoint(6, 9, 6)], 3, SIZE, rate=15)
    survey = flown(field.draw(bare, 100, 1), flight, tmp_path, lambda _, image: image * np.uint8(kind == "soil"))
    assert survey.count == 0 and "No tobacco plants were found" in survey.summary["warnings"][-1]
    assert survey.reliable == (kind == "soil")


def test_two_videos_of_one_flight_count_as_one(counted, tmp_path):
    ffmpeg("-i", SAMPLE, "-c", "copy", "-f", "segment", "-segment_time", 5, "-reset_timestamps", 1, "part%d.mp4")
    survey = tobaccostream.count([tmp_path / "part0.mp4", tmp_path / "part1.mp4"])
    assert (
        survey.count == pytest.approx(counted[0].count, abs=2) and len({s.source for s in survey.field_map.shots}) == 2
    )


@pytest.mark.parametrize("tagged", [True, False])
def test_a_folder_of_photos_as_a_card_holds_them(drawn, tmp_path, tagged):
    flight = Flight(legs((8, 7), 3, 4, 12, 8), 4, (1400, 1050), rate=1.3, barrel=0.08)
    for frame in range(len(flight)):
        camera.photograph(drawn, flight, frame, tmp_path / f"DJI_{frame:04}_D.JPG", tagged)
    cv2.imwrite("DJI_0001_MS_NIR.TIF", np.zeros((90, 90), np.uint8))
    for litter in ("Thumbs.db", "._DJI_0001_D.JPG", "DJI_0001.LRF"):
        (tmp_path / litter).write_bytes(b"litter")
    survey = tobaccostream.count(tmp_path)
    photos = {f"DJI_{frame:04}_D.JPG": (flight, frame) for frame in range(len(flight))}
    due = scoring.owed(flight, FIELD.plants, FIELD.diameters, range(len(flight)))
    assert scoring.score(survey.field_map, survey.plants, photos, FIELD.plants, due).f1 >= 0.99
    assert survey.complete and survey.summary["sources"] == list(photos) and survey.summary["on_earth"] == tagged


def test_leaving_a_stream_early_ends_its_threads():
    updates = tobaccostream.stream(SAMPLE)
    next(update for update in updates if update.count)
    updates.close()
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("tobaccostream")]


PAIRS = {
    "val": [(29, 50, 17), (30, 49, 13), (34, 47, 11), (35, 46, 16)],
    "train": [(36, 45, 12), (37, 43, 14), (38, 42, 14), (39, 41, 11), (72, 73, 15)],
}
UNRELATED = [("val", 1, 12, 0), ("val", 29, 35, 0), ("train", 36, 72, 0), ("train", 0, 2, 0)]


@pytest.mark.parametrize(
    ("split", "first", "second", "common"), [(split, *pair) for split in PAIRS for pair in PAIRS[split]] + UNRELATED
)
def test_real_photos_merge_the_plants_that_they_share(shared, split, first, second, common):
    survey = tobaccostream.count([shared / f"mardan/{split}/images/{name:02}.jpg" for name in (first, second)])
    assert (survey.plants.sightings > 1).sum() == pytest.approx(common, abs=3 * bool(common))


def test_real_video_played_forward_and_back_counts_as_forward_alone(shared, tmp_path):
    video = Video(shared / "real-video/cabbage-row.mp4")
    images = [frame.render(frame.shot.size) for frame in video.frames()]
    camera.encode(itertools.chain(images, images[::-1]), tmp_path / "both.mp4", video.rate, crf="18", **QUICK)
    forward, both = (tobaccostream.count(path) for path in (video.path, tmp_path / "both.mp4"))
    # The picture's edges cut both side rows, so which of their plants are counted depends a little on the looks.
    assert forward.count > 10 and both.count == pytest.approx(forward.count, abs=3)
