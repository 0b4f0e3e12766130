"""A model that is out of its depth says so, and one over ground without a crop does not."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.agronomy import competence
from tobaccostream.detection import tiles
from tobaccostream.looks import stripes
from tobaccostream.simulation import camera, drawing, field
from tobaccostream.simulation.flight import Flight, Waypoint

SIZE = (900, 506)
ABOVE = Flight([Waypoint(10, 6, 13)], 1, SIZE)


@pytest.fixture(scope="module")
def crop():
    return camera.picture(field.draw(field.plant((20, 12), seed=4), 60, seed=4, weed_m=0.15), ABOVE, 0)


def counted_picture(image):
    cv2.imwrite("picture.png", np.clip(image, 0, 255).astype(np.uint8))
    return tobaccostream.count("picture.png")


def reasons(survey):
    return " ".join(survey.summary["unreliable_because"])


def blind(monkeypatch, from_share):
    """Make the model miss every plant to the right of that share of the picture's width."""
    detect = tiles.detect

    def partly(runtime, image, least):
        found = detect(runtime, image, least)
        return found[found.boxes[:, 2] < from_share * image.shape[1]]

    monkeypatch.setattr(tiles, "detect", partly)


@pytest.mark.parametrize("seed", range(8))
def test_stripes_are_counted_at_any_angle_and_an_edge_or_texture_is_none(seed):
    rng = np.random.default_rng(seed)
    angle, number = rng.uniform(0, np.pi), rng.uniform(4, 20)
    along = np.tensordot([np.cos(angle), np.sin(angle)], np.indices((64, 64)) - 32, 1) / 64
    texture = cv2.GaussianBlur(rng.normal(0, 2, (64, 64)), (0, 0), 1)
    found = stripes.across(texture + np.array([np.sin(2 * np.pi * number * along), 5 * (along > 0.1), 0 * along]))
    assert found.tolist() == [pytest.approx(number, abs=1.5), 0, 0]


def test_a_zero_over_rows_of_green_says_to_teach_the_model_and_still_does_when_reopened(crop, monkeypatch):
    blind(monkeypatch, 0)
    cv2.imwrite("picture.png", crop)
    tobaccostream.count("picture.png", "out")
    for survey in (tobaccostream.reopen("out"), tobaccostream.remap("out")):
        assert survey.count == 0 and "rows of green" in reasons(survey)
        assert "teach the model" in reasons(survey) and "lower" not in reasons(survey)


def test_rows_that_were_missed_beside_rows_that_were_counted_are_marked(crop, monkeypatch):
    assert counted_picture(crop).reliable
    blind(monkeypatch, 0.35)
    survey = counted_picture(crop)
    assert survey.count > 60 and "another crop, give the boundary" in reasons(survey)


@pytest.mark.parametrize(("gains", "cause"), [((1.2, 0.55, 1.2), "magenta"), (0.05, "too dark")])
def test_a_picture_that_hides_its_plants_is_no_reliable_zero(crop, gains, cause):
    assert cause in reasons(counted_picture(crop * gains))


def test_the_sample_at_160_px_is_too_small():
    ffmpeg("-i", SAMPLE, "-t", 3, "-vf", "scale=160:-2", "small.mp4")
    assert "too small" in reasons(tobaccostream.count("small.mp4"))


@pytest.mark.parametrize("colour", [(1, 1, 1), (0.55, 0.75, 1.3), (0.5, 1.1, 0.55)], ids=["soil", "red soil", "lawn"])
def test_ground_without_a_crop_counts_a_reliable_zero(colour):
    survey = counted_picture(drawing.soil(np.random.default_rng(1), SIZE, drawing.SOILS[0], 30) * colour)
    assert survey.count == 0 and survey.reliable


def test_real_trees_are_a_reliable_zero_and_real_closed_rows_are_not(shared):
    assert tobaccostream.count(shared / "dji/photos/DJI_0024.JPG").reliable
    assert "teach the model" in reasons(tobaccostream.count(shared / "dense-rows/tile_1849.jpg"))


@pytest.mark.parametrize(
    ("count", "set_aside", "is_marked"), [(0, 13, False), (7, 2, False), (7, 13, True), (200, 30, False)]
)
def test_a_handful_of_plants_among_as_many_faint_finds_is_marked(counted, count, set_aside, is_marked):
    survey = counted[0]
    field_map = replace(survey.field_map, plants=survey.field_map.plants[:count], set_aside=set_aside)
    assert ("left out as weeds" in " ".join(competence.doubts(field_map, survey.run, True, []))) == is_marked
