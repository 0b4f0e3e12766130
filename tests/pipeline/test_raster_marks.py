"""Rasters whose figures cannot be right are marked, and those that only look alike are not."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from rasterio.transform import Affine

import tobaccostream
from tests.rasters import PIXEL_M, assert_counted, in_utm, painted, write
from tobaccostream import InputError
from tobaccostream.mapping import raster_marks
from tobaccostream.records import Places
from tobaccostream.records.orthomosaic import Orthomosaic
from tobaccostream.simulation import field

PLANTING = field.plant((12, 10), seed=3)


@pytest.fixture(scope="module")
def bands():
    return painted(PLANTING)


def smeared(bands, px):
    return np.uint8([cv2.blur(np.ascontiguousarray(band), (px, px)) for band in bands])


def because(source):
    return " ".join(tobaccostream.count(source).summary["unreliable_because"])


@pytest.mark.parametrize("px", [25, 70])
def test_a_crop_that_stitching_smeared_is_marked(bands, px):
    assert "smeared" in because(write("field.tif", np.dstack([bands[..., :600], smeared(bands, px)[..., 600:]])))


def test_smooth_bare_ground_beside_the_crop_is_not(bands):
    road = smeared(painted(field.plant((6, 10), 1, missing=1)), 25)
    assert_counted(tobaccostream.count(write("field.tif", np.dstack([bands, road]))), PLANTING.plants)


@pytest.mark.parametrize(("shift_m", "is_marked"), [(0, False), (0.08, False), (0.5, True), (1.5, True)])
def test_blocks_that_do_not_meet_are_marked(bands, shift_m, is_marked):
    Path("blocks").mkdir()
    write("blocks/west.tif", bands[..., :560], in_utm(bands))
    write("blocks/east.tif", bands[..., 400:], in_utm(bands) @ Affine.translation(400 + shift_m / PIXEL_M, 0))
    assert ("do not match" in because("blocks")) == is_marked


def test_two_days_with_one_hole_in_the_middle_are_still_two_surveys(bands):
    Path("season").mkdir()
    for name, day in (("may", bands.copy()), ("june", painted(field.plant((12, 10), seed=4), seed=2))):
        day[:, 150:650, 220:740] = 0
        write(f"season/{name}.tif", day)
    with pytest.raises(InputError, match="2 surveys"):
        tobaccostream.count("season")


def test_plants_that_stitching_shows_twice_are_marked(bands):
    ghost = bands // 2 + np.roll(bands, 22, 2) // 2
    assert "have a twin" in because(write("field.tif", np.dstack([bands[..., :500], ghost[..., 500:]])))


@pytest.mark.parametrize("missing", [0, 0.2, 0.35, 0.5, 0.8])
@pytest.mark.parametrize("step_m", [0.3, 0.55, 1.0])
def test_no_ordinary_stand_is_taken_for_twins_or_a_wrong_scale(step_m, missing):
    xy = field.plant((40, 40), 5, step_m=step_m, missing=missing).plants
    ones = np.ones(len(xy))
    plants = Places(ones, ones, np.ones((len(xy), 4)), ones, ones, xy, 0.3 * ones)
    assert not raster_marks.marks(Orthomosaic([], None, "", []), plants, xy[:0])


@pytest.mark.parametrize("times", [0.3048, 1 / 0.3048])
def test_feet_taken_for_metres_are_marked(bands, times):
    summary = tobaccostream.count(write("field.tif", bands, in_utm(bands, PIXEL_M * times))).summary
    assert summary["unreliable_figures"] == ["metres", "position"]


def test_tiny_transplants_among_weeds_are_marked():
    bands = painted(field.plant((7, 9), 1, diameter_m=0.11), 0.008)
    assert "stand among weeds" in because(write("field.tif", bands, in_utm(bands, 0.008)))


def test_a_coarse_raster_is_told_to_export_finer(bands):
    coarse = smeared(bands, 4)[:, ::4, ::4]
    assert "Export it with finer pixels" in because(write("field.tif", coarse, in_utm(coarse, 4 * PIXEL_M)))
