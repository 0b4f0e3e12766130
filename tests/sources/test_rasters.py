import re
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio.shutil
from PIL import ExifTags, Image
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT

import tobaccostream
from tests.rasters import EAST, NORTH, write
from tobaccostream import InputError, geometry
from tobaccostream.geometry import affine, regularity
from tobaccostream.simulation import field
from tobaccostream.sources import finding, photos
from tobaccostream.sources.rasters.canvas import Canvas

NOISE = np.random.default_rng(0).integers(20, 240, (3, 90, 120), np.uint8)
BAND = (
    '<VRTRasterBand dataType="Byte" band="{}"><SimpleSource>{}<SourceBand>1</SourceBand></SimpleSource></VRTRasterBand>'
)


def vrt(path, source, size=120):
    bands = "".join(BAND.format(band, source) for band in (1, 2, 3))
    placed = f"<SRS>EPSG:32648</SRS><GeoTransform>{EAST}, 0.01, 0, {NORTH}, 0, -0.01</GeoTransform>"
    Path(path).write_text(f'<VRTDataset rasterXSize="{size}" rasterYSize="{size}">{placed}{bands}</VRTDataset>')
    return path


def named(source):
    return f"<SourceFilename>{source}</SourceFilename>"


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: write("dsm.tif", NOISE[:1].astype("float32")), r"dsm.tif has a single band.*elevation model \(DSM\)"),
        (lambda: write("nir.tif", NOISE[:1]), "nir.tif has a single band"),
        (lambda: write("far.tif", NOISE, Affine(0.5, 0, EAST, 0, -0.5, NORTH)), "50 cm on the ground, too coarse"),
        (lambda: write("odd.tif", NOISE, crs="EPSG:4326"), "do not fit its coordinate system"),
        (lambda: write("tiny.tif", NOISE[:, :2]), "too small to show a plant"),
        (lambda: write("blank.tif", NOISE * 0, nodata=0), "blank all over"),
        (lambda: vrt("huge.vrt", named(write("part.tif", NOISE)), 200_000), "40,000 megapixels, over the limit"),
        (lambda: vrt("lost.vrt", named("gone.tif")), "needs gone.tif, which does not exist"),
        (lambda: vrt("self.vrt", named("self.vrt")), "refers to itself"),
    ],
)
def test_what_cannot_be_counted_is_refused_by_name(make, said):
    with pytest.raises(InputError, match=said):
        tobaccostream.count(make())


@pytest.mark.parametrize(("crs", "marked"), [("EPSG:2382", [["position"]]), ("EPSG:4543", []), ("EPSG:27700", [])])
def test_positions_are_in_doubt_only_on_a_datum_with_no_known_shift(crs, marked):
    write("field.tif", NOISE, Affine(0.01, 0, 500_000, 0, -0.01, 2_800_000 if crs != "EPSG:27700" else 200_000), crs)
    assert [figures for _, figures in finding.open_file(Path("field.tif")).doubts] == marked


@pytest.mark.parametrize("way", ["curl", "plain", "nested", "attribute", "disguised", "mask"])
def test_no_file_makes_it_fetch_an_address(way):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/field.tif"
        source = vrt("remote.vrt", named(address if way == "plain" else f"/vsicurl/{address}"))
        if way == "nested":
            source = vrt("outer.vrt", named(source))
        elif way == "attribute":
            text = Path(vrt(source, "")).read_text()
            Path(source).write_text(text.replace("<SimpleSource>", f'<SimpleSource sourcefilename="{address}">'))
        elif way == "disguised":
            source = vrt("outer.vrt", named(Path(source).rename("remote.tif")))
        elif way == "mask":
            Path(source).rename("field.tif.msk")
            source = write("field.tif", NOISE)
            Path(vrt("field.tif.msk", named(address))).touch()
        with pytest.raises(InputError, match=r"nothing is fetched|more than a mosaic|is not a TIFF"):
            tobaccostream.count(source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def warped(path):
    with rasterio.open(write("part.tif", NOISE)) as file, WarpedVRT(file, crs="EPSG:4326") as warp:
        rasterio.shutil.copy(warp, path, driver="VRT")
    return Path(path)


@pytest.mark.parametrize(
    ("part", "changed"),
    [
        ("<SourceSRS>.*</SourceSRS>", "<SourceSRS>{}</SourceSRS>"),
        ("</GDALWarpOptions>", "<DestinationDataset>{}</DestinationDataset></GDALWarpOptions>"),
        ("<GDALWarpOptions>", '<GDALWarpOptions DestinationDataset="{}">'),
        ('relativeToVRT=".">[^<]*', 'relativeToVRT="01">other.vrt'),  # to GDAL, the one in its own folder
    ],
)
def test_no_part_of_a_warp_makes_it_fetch_an_address(part, changed):
    Path("sent").mkdir()
    source = warped("sent/field.vrt")
    assert finding.open_file(source).members
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/field.tif"
        vrt("other.vrt", named("part.tif"))
        vrt("sent/other.vrt", named(address))
        source.write_text(re.sub(part, changed.format(address), source.read_text()))
        with pytest.raises(InputError, match="more than a mosaic"):
            tobaccostream.count(source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_blocks_that_would_fill_the_memory_are_refused():
    source = warped("field.vrt")
    source.write_text(re.sub(r"(<Block.Size>)\d+", r"\g<1>15000", source.read_text()))
    with pytest.raises(InputError, match="blocks too large"):
        tobaccostream.count(source)


@pytest.mark.parametrize("shape", [(1, 1), (3, 1280), (1280, 3)])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_sliver_of_a_photo_is_no_reliable_zero(shape):
    cv2.imwrite("photo.png", np.resize(NOISE, (*shape, 3)))
    assert "too small to show" in tobaccostream.count("photo.png").summary["unreliable_because"][0]


def test_a_tiff_with_a_gps_position_stays_a_photo_and_opencv_says_nothing(capfd):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (25.0, 18.0, 0.0), 3: "E", 4: (102.0, 54.0, 0.0)}
    exif[65001] = "a maker's own tag"
    Image.fromarray(NOISE.transpose(1, 2, 0)).save("photo.tif", exif=exif.tobytes())
    photo = finding.open_file(Path("photo.tif"))
    assert isinstance(photo, photos.Photo) and photo.fix.lat == pytest.approx(25.3)
    assert photos.read_pixels(photo.path).shape == (90, 120, 3) and capfd.readouterr().err == ""


def test_a_photo_is_counted_without_loading_gdal():
    cv2.imwrite("photo.tif", NOISE.transpose(1, 2, 0))
    script = "import sys, tobaccostream; tobaccostream.count('photo.tif'); sys.exit('rasterio' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("name", "bits"), [("a.tif", 10), ("a.png", 12), ("a.tif", 14), ("a.png", 16)])
def test_a_deep_photo_reads_as_its_8_bit_twin(name, bits):
    twin = NOISE.transpose(1, 2, 0)
    cv2.imwrite(name, np.rint(twin * ((2**bits - 1) / 255)).astype("uint16"))
    assert np.array_equal(photos.read_pixels(Path(name)), twin)


@pytest.mark.parametrize("seed", range(6))
def test_cores_share_the_ground_and_a_window_shows_what_its_file_has_there(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.integers(200, 700, 2).tolist()
    ramps = np.mgrid[20 : 230 : height * 1j, 20 : 230 : width * 1j].round().astype("uint8")
    scale = Affine.scale(*rng.choice([0.002, 0.05]) * rng.uniform(1, 1.5, 2) * (1, -1))
    write("field.tif", ramps[[0, 1, 1]], Affine.translation(EAST, NORTH) @ Affine.rotation(rng.uniform(0, 360)) @ scale)
    canvas = Canvas([finding.open_file(Path("field.tif"))])
    assert sum((c[2] - c[0]) * (c[3] - c[1]) for c in canvas.cores()) == np.prod(canvas.bounds[2:] - canvas.bounds[:2])
    with canvas.reading():
        piece = canvas.read(canvas.window(canvas.cores()[-1]))
    points = geometry.grid(piece.mask.shape[::-1], 5, 5).astype(int)
    x, y = geometry.project(piece.files[0][1], points + 0.5).astype(int).T
    assert abs(piece.picture[points[:, 1], points[:, 0], 1:] - ramps[::-1, y, x].T.astype(int)).max() <= 2
    corners = geometry.corners(piece.mask.shape[::-1])
    on_ground = affine.fit(corners, geometry.project(canvas.rasters[0].transform @ piece.files[0][1], corners))
    assert np.linalg.norm(on_ground[:2, :2], axis=0) == pytest.approx(canvas.pixel_m, rel=0.006)


@pytest.mark.parametrize("seed", range(4))
def test_rows_and_square_plantings_are_told_from_weeds(seed):
    for step_m in (0.5, 1.1):
        planting = field.plant((20, 20), seed, step_m=step_m, heading_deg=40 * seed)
        assert regularity.is_planted(planting.plants).mean() > 0.95
    assert regularity.is_planted(np.random.default_rng(seed).uniform(0, 20, (500, 2))).mean() < 0.1
