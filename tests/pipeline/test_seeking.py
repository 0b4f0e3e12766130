"""A result's looks on demand, and the map's tiles made from them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.errors import InputError
from tobaccostream.outputs.mosaic import tiles
from tobaccostream.outputs.mosaic.painting import Painter
from tobaccostream.pipeline import revisiting
from tobaccostream.pipeline.seeking import Pictures


def assert_plants_are_under_their_places(survey, tile_at):
    pixel, middle = 0.005, np.s_[118:138, 118:138]
    for xy in survey.plants.xy[np.argsort(-survey.plants.confidence)[:40:10]]:
        _, green, red, alpha = tile_at(xy - pixel * tiles.SIDE_PX / 2, pixel)[middle].mean((0, 1))
        assert green > red + 10 and alpha == 255


def test_tiles_show_the_plants_from_a_video_its_mosaic_and_an_orthomosaic(monkeypatch):
    flown = tobaccostream.count(SAMPLE, "flown", mosaic=True)
    monkeypatch.setattr(revisiting, "pictures", None)  # nothing is read from its start
    for survey in (flown, tobaccostream.count("flown/mosaic.tif")):
        pictures, painter = Pictures(survey.field_map, survey.run, Path("flown")), Painter(survey.field_map)
        assert_plants_are_under_their_places(survey, partial(tiles.from_looks, painter, pictures.of))
        assert not tiles.from_looks(painter, pictures.of, np.array([500, 500]), 0.05).any()
    assert_plants_are_under_their_places(flown, partial(tiles.from_geotiff, flown.field_map, Path("flown/mosaic.tif")))


@pytest.mark.parametrize("name", ["late.ts", "plain.avi", "photo.jpg"])
def test_a_look_is_the_picture_that_was_counted(name):
    ffmpeg("-i", SAMPLE, *(("-frames:v", 1) if name == "photo.jpg" else ("-t", 3, "-c", "copy")), name)
    survey = tobaccostream.count(name)
    pictures, looks = Pictures(survey.field_map, survey.run, Path("out")), range(len(survey.field_map.shots))
    for look, counted in reversed(list(revisiting.pictures(survey.field_map, name, looks))):
        assert np.array_equal(pictures.of(look), counted) and len(pictures.of(look, 1)) == len(counted) // 2


def test_other_footage_under_the_same_name_is_not_shown(counted):
    ffmpeg("-i", SAMPLE, "-t", 1, "-vf", "eq=brightness=0.2", "-preset", "ultrafast", SAMPLE.name)
    pictures = Pictures(counted[0].field_map, replace(counted[0].run, paths=[SAMPLE.name]), Path("out"))
    with pytest.raises(InputError, match="no longer holds frame 0"):
        pictures.of(0)
