import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.warp import transform

import tobaccostream
from tests.conftest import SAMPLE, summary_in
from tests.rasters import write
from tobaccostream import InputError, cli
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs.album import Album
from tobaccostream.outputs.mosaic import geotiff
from tobaccostream.sources.video import Video


def test_the_mosaic_lies_under_the_plants_and_counts_as_its_flight(capfd):
    assert cli.main([str(SAMPLE), "--mosaic", "--out", "out"]) == 0
    assert len(capfd.readouterr().err.splitlines()) == 1
    assert not [each for each in Path("out").iterdir() if each.name.startswith(".partial")]
    with rasterio.open("out/mosaic.tif") as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG" and file.overviews(1)
        assert file.crs == "EPSG:32648" and 0 < (file.dataset_mask() == 0).mean() < 0.5

    def metres(folder):
        points = json.loads(Path(folder, "plants.geojson").read_bytes())["features"]
        degrees = np.array([each["geometry"]["coordinates"] for each in points])
        return np.transpose(transform("EPSG:4326", file.crs, *degrees.T)) - file.bounds[:2]

    again = tobaccostream.count("out/mosaic.tif", "again")
    assert again.count == pytest.approx(summary_in(Path("out"))["count"], rel=0.02) and again.reliable
    assert np.mean(Neighbours(metres("again")).nearest(metres("out"))[0] < 0.05) > 0.98


def test_an_exposure_that_hunts_leaves_no_patches(counted):
    field_map, album = counted[0].field_map, Album()
    for number, look in enumerate(field_map.evidence.looks):
        plain = np.full((180, 320, 3), (90, 150)[number % 2], np.uint8)
        album.add(plain, cv2.resize(plain, np.multiply(look.shot.size, look.scale).astype(int)))
    list(geotiff.write(field_map, album, Path()))
    with rasterio.open("mosaic.tif") as file:
        inside = cv2.erode(file.dataset_mask(), np.ones((33, 33))) > 0
        assert np.ptp(np.quantile(file.read(2)[inside], [0.005, 0.995])) < 6


def test_a_photo_with_no_gps_gives_a_mosaic_that_claims_no_place():
    cv2.imwrite("photo.png", next(Video(SAMPLE).frames()).render((1280, 720)))
    survey = tobaccostream.count("photo.png", "out", mosaic=True)
    with pytest.warns(NotGeoreferencedWarning), rasterio.open("out/mosaic.tif") as file:
        assert file.crs is None and file.width / file.height == pytest.approx(16 / 9, rel=0.02)
    assert tobaccostream.count("out/mosaic.tif").count == pytest.approx(survey.count, rel=0.05)


def test_a_mosaic_with_no_place_opens_as_a_picture_though_its_tiles_are_empty(monkeypatch):
    monkeypatch.setattr(geotiff.Painter, "under", lambda *_: [])
    cv2.imwrite("photo.png", next(Video(SAMPLE).frames()).render((1280, 720)))
    tobaccostream.count("photo.png", "out", mosaic=True)
    assert cv2.imread("out/mosaic.tif") is not None


def test_a_mosaic_that_cannot_be_written_costs_nothing_else(monkeypatch):
    def full(*_, **__):
        raise RasterioIOError("No space left on device")

    monkeypatch.setattr(rasterio.shutil, "copy", full)
    cv2.imwrite("photo.png", next(Video(SAMPLE).frames()).render((1280, 720)))
    with pytest.raises(InputError, match=r"mosaic.tif could not be written \(No space"):
        tobaccostream.count("photo.png", "out", mosaic=True)
    assert tobaccostream.reopen("out").count > 0
    assert not [each for each in Path("out").iterdir() if each.name.startswith((".partial", "mosaic"))]


def test_an_orthomosaic_is_not_made_from_one():
    with pytest.raises(InputError, match="made from video or photos"):
        tobaccostream.count(write("field.tif", np.ones((3, 50, 50), "uint8")), "out", mosaic=True)
