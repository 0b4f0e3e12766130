import json
import subprocess
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
import shapely
from rasterio import warp
from rasterio.transform import Affine

import tobaccostream
from tests import rasters
from tests.conftest import COMMAND, summary_in
from tests.rasters import EAST, NORTH, PIXEL_M, UTM, assert_counted, in_utm, metres, write
from tobaccostream import InputError, cli
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.simulation import field

PLANTING = field.plant((20, 18), seed=3)  # four windows, whose seams cross the rows


@pytest.fixture(scope="module")
def bands():
    return rasters.painted(PLANTING)


def reprojected(bands, crs, stretch=1):
    height, width = bands.shape[1:]
    bounds = EAST, NORTH, EAST + width * PIXEL_M, NORTH + height * PIXEL_M
    transform, *size = warp.calculate_default_transform(UTM, crs, width, height, *bounds)
    transform, moved = transform @ Affine.scale(1, 1 / stretch), np.zeros((3, int(size[1] * stretch), size[0]), "uint8")
    warp.reproject(bands, moved, in_utm(bands), src_crs=UTM, dst_transform=transform, dst_crs=crs, resampling=2)
    return write("field.tif", moved, transform, crs, nodata=0)


def tiles(bands, side, overlap):
    Path("tiles").mkdir()
    for top in range(0, bands.shape[1], side - overlap):
        for left in range(0, bands.shape[2], side - overlap):
            tile = bands[:, top : top + side, left : left + side]
            write(f"tiles/{left}_{top}.tif", tile, in_utm(bands) @ Affine.translation(left, top))
    return "tiles"


def with_world_file(bands):
    write("field.jpg", bands, driver="JPEG", worldfile="yes", quality=92)
    Path("field.jpg.aux.xml").unlink()
    Path("field.prj").write_text(pyproj.CRS(UTM).to_wkt("WKT1_ESRI"))
    return "field.jpg"


def as_vrt(bands):
    rasterio.shutil.copy(write("whole.tif", bands), "field.vrt", driver="VRT")
    return "."  # the folder holds its source too


def with_named_bands(bands):
    with rasterio.open(write("field.tif", np.uint16([*bands[::-1], bands[1], bands[1]]) * 257), "r+") as file:
        file.descriptions = "Blue", "Green", "Red", "Red edge", "NIR"
    return "field.tif"


SAVED_AS = {
    "degrees": lambda bands: reprojected(bands, "EPSG:4326", stretch=1.4),
    "feet": lambda bands: reprojected(bands, "+proj=utm +zone=48 +datum=WGS84 +units=us-ft"),
    "web mercator": lambda bands: reprojected(bands, "EPSG:3857"),
    "alpha": lambda bands: write("field.tif", np.uint8([*bands, bands[0] * 0 + 255]), tiled=True, bigtiff="yes"),
    "12 bits in 16": lambda bands: write("field.tif", bands.astype("uint16") * 16, compress="lzw"),
    "floats": lambda bands: write("field.tif", bands / np.float32(255)),
    "south up": lambda bands: write("field.tif", bands[:, ::-1], Affine(PIXEL_M, 0, EAST, 0, PIXEL_M, NORTH)),
    "cog": lambda bands: write("field.tif", bands, driver="COG", compress="jpeg", quality=90),
    "adjoining tiles": lambda bands: tiles(bands, 500, 0),
    "overlapping tiles": lambda bands: tiles(bands, 640, 320),
    "world file": with_world_file,
    "vrt": as_vrt,
    "extra bands": with_named_bands,
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_a_raster_counts_alike_however_it_was_saved(bands, kind, capfd):
    source = SAVED_AS[kind](bands)
    capfd.readouterr()
    survey = tobaccostream.count(source)
    assert_counted(survey, PLANTING.plants)
    assert survey.summary["row_spacing_m"] == pytest.approx(1.1, abs=0.02)
    assert capfd.readouterr().err == ""

    # The pixels in the tables are those of the file that is named beside them.
    for plant in list(survey)[::25]:
        with rasterio.open(Path(source) / plant.source if Path(source).is_dir() else source) as file:
            assert 0 <= plant.x_px <= file.width and 0 <= plant.y_px <= file.height
            lat, lon = pyproj.Transformer.from_crs(file.crs or UTM, 4326).transform(
                *(file.transform @ (plant.x_px, plant.y_px))[:: -1 if file.crs == "EPSG:4326" else 1]
            )
        assert (lat, lon) == pytest.approx((plant.lat, plant.lon), abs=1e-7)


@pytest.mark.parametrize("blank", ["alpha", "nodata", "black", "white", "grey", "nan"])
def test_ground_outside_the_mask_is_not_seen_and_never_a_gap(bands, blank):
    south, east = np.mgrid[: bands.shape[1], : bands.shape[2]] * PIXEL_M
    hole = shapely.Point(11, 9).buffer(1.5)
    hidden = (east + south < 7) | (np.hypot(east - 11, south - 9) < 1.5)
    if blank == "alpha":  # the plants are still there under it
        write("field.tif", np.uint8([*bands, ~hidden * 255]), alpha="yes", photometric="rgb")
    elif blank == "nan":
        write("field.tif", np.where(hidden, np.nan, bands).astype("float32"))
    else:
        value = {"nodata": 77, "black": 0, "white": 255, "grey": 128}[blank]
        write("field.tif", np.where(hidden, np.uint8(value), bands), nodata=77 if blank == "nodata" else None)
    survey = tobaccostream.count("field.tif")
    seen = shapely.box(0, 0, 20, 18) - shapely.Polygon([(0, 18), (7, 18), (0, 11)]) - hole
    inner, outer = (shapely.contains_xy(seen.buffer(by), PLANTING.plants).sum() for by in (-0.15, 0.15))
    assert inner <= survey.count <= outer
    assert shapely.contains_xy(seen, metres(survey.gaps)).all()
    assert (Neighbours(PLANTING.gaps).nearest(metres(survey.gaps))[0] < 0.3).mean() > 0.9
    assert not survey.bare_areas and survey.reliable
    assert survey.summary["area_covered_ha"] == pytest.approx(seen.area / 1e4, rel=0.01)


def test_the_scale_follows_the_crop_from_plot_to_plot():
    young, grown = field.plant((7, 9), 1, diameter_m=0.12), field.plant((7, 9), 2, step_m=0.7, diameter_m=0.7)
    joined = (np.vstack([getattr(young, part), np.add(getattr(grown, part), (6.5, 0))]) for part in ("plants", "gaps"))
    both = field.Planting((22, 9), next(joined), np.r_[young.diameters, grown.diameters], next(joined))
    bands = rasters.painted(both, 0.006)
    found = metres(tobaccostream.count(write("field.tif", bands, in_utm(bands, 0.006))).plants)
    assert (found[:, 0] < 6.75).sum() == pytest.approx(len(young.plants), abs=3)
    assert (found[:, 0] > 6.75).sum() == pytest.approx(len(grown.plants), abs=1)


def test_a_raster_gives_plots_and_a_report_and_is_mapped_again(bands):
    to_degrees = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform
    outline = shapely.transform(shapely.box(EAST, NORTH, EAST + 20, NORTH + 18), to_degrees, interleaved=False)
    Path("plot.geojson").write_text(json.dumps(shapely.geometry.mapping(outline)))
    arguments = [write("field.tif", bands), "--boundary", "plot.geojson", "--height", "30", "--out", "out"]
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True)
    assert len(done.stderr.splitlines()) == 1 and "the height was not used" in done.stdout
    assert {"report.html", "plots.csv", "plants.geojson"} <= {each.name for each in Path("out").iterdir()}
    stored, again = tobaccostream.reopen("out"), tobaccostream.remap("out")
    assert_counted(stored, PLANTING.plants)
    assert stored.summary["plots"][0]["count"] == stored.count and stored.summary["plots"][0]["reliable"]
    assert stored.to_dataframe().equals(again.to_dataframe())


def test_a_plot_that_the_mask_cuts_into_is_marked_and_has_lost_nothing(bands):
    cut = bands.copy()
    cut[:, 500:900, :900] = 0
    to_degrees = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform
    outline = shapely.transform(shapely.box(EAST, NORTH, EAST + 20, NORTH + 18), to_degrees, interleaved=False)
    plot = tobaccostream.count(write("field.tif", cut), boundary=outline).summary["plots"][0]
    assert not plot["reliable"] and plot["missed_share"] == pytest.approx(0.156, abs=0.03)
    assert not plot["bare_places"] and plot["stand_percent"] == pytest.approx(95, abs=1.5)


def test_finding_nothing_in_coarse_pixels_is_not_called_reliable():
    soil = rasters.painted(field.plant((16, 16), 1, missing=1), 0.04)
    summary = tobaccostream.count(write("field.tif", soil, in_utm(soil, 0.04))).summary
    assert summary["count"] == 0 and "too coarse to show young plants" in " ".join(summary["unreliable_because"])


def test_a_raster_cut_short_is_counted_as_far_as_it_goes_and_marked(bands, capfd):
    path = Path(write("field.tif", bands, driver="COG", overviews="none", blocksize=128))
    path.write_bytes(path.read_bytes()[: -path.stat().st_size // 4])
    survey = tobaccostream.count(path)
    assert 0 < survey.count < len(PLANTING.plants) and not survey.complete and not survey.reliable
    assert "field.tif is damaged" in " ".join(survey.summary["warnings"]) and capfd.readouterr().err == ""


def test_a_world_file_alone_gives_a_count_and_marks_the_metres(bands):
    with_world_file(bands)
    Path("field.prj").unlink()
    summary = tobaccostream.count("field.jpg").summary
    assert summary["count"] == pytest.approx(len(PLANTING.plants), rel=0.01)
    assert summary["unreliable_figures"] == ["metres"] and not summary["on_earth"]


def test_two_days_of_one_field_are_never_summed_and_a_batch_counts_each(bands):
    Path("season").mkdir()
    other = field.plant((10, 9), seed=4)
    write("season/may.tif", bands)
    write("season/june.tif", rasters.painted(other, seed=2))
    write("season/dsm.tif", np.ones((1, 99, 99), "float32"))
    with pytest.raises(InputError, match="2 surveys"):
        tobaccostream.count("season")
    assert cli.main(["batch", "season", "--out", "out"]) == 0
    assert summary_in(Path("out/may"))["count"] == pytest.approx(len(PLANTING.plants), rel=0.01)
    assert summary_in(Path("out/june"))["count"] == pytest.approx(len(other.plants), abs=1)
    assert len(Path("out/surveys.csv").read_bytes().splitlines()) == 3


def test_real_tiles_that_overlap_count_their_shared_plants_once(shared):
    alone = [tobaccostream.count(each) for each in sorted((shared / "orthomosaic").iterdir())]
    together = tobaccostream.count(shared / "orthomosaic")
    places = [(each.plants.degrees - together.plants.degrees[0]) * (111_000, 92_000) for each in (*alone, together)]
    twice = (Neighbours(places[0]).nearest(places[1])[0] < 0.25).sum()
    assert twice > 5 and together.count == pytest.approx(alone[0].count + alone[1].count - twice, abs=2)
    assert together.summary["plant_spacing_m"] == pytest.approx(0.56, abs=0.05)
