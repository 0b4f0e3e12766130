"""Which photos are counted, and what is read from them."""

import threading
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import tobaccostream
from tests.conftest import SAMPLE
from tests.dji import photo
from tobaccostream.errors import InputError
from tobaccostream.pipeline.files import Files
from tobaccostream.records import NAN
from tobaccostream.sources import dji, finding, photos
from tobaccostream.sources.video import Video


@pytest.fixture(scope="module")
def field():
    frame = next(Video(SAMPLE).frames())
    return Image.fromarray(frame.render(frame.shot.size)[..., ::-1])


def found(*paths):
    recordings, unread = finding.find(list(map(Path, paths)))
    return [each.name for each in recordings], [each.name for each in unread]


def angles(yaw, pitch, roll, drone_yaw):
    names = "GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree", "FlightYawDegree"
    return dict(zip(names, (yaw, pitch, roll, drone_yaw)))


@pytest.mark.parametrize(
    ("stated", "wanted"),
    [
        ((40, -90, 0, 42), (40, -90)),
        ((-140, -90, 180, 42), (40, -90)),
        ((-140, -89.9, -180, 42), (40, -90.1)),
        ((0, -90, 0, 2), (0, -90)),
        ((0, 0, 0, 42), (42, NAN)),
        ((40, -45, 0.4, 42), (40, -45)),
    ],
    ids=["plain", "rolled", "rolled back", "north", "Mini 2", "oblique"],
)
def test_the_heading(stated, wanted):
    fix = photos.describe(photo("a.jpg", **angles(*stated))).fix
    assert (fix.yaw_deg, fix.pitch_deg) == pytest.approx(wanted, nan_ok=True)


def test_any_way_to_write_an_attitude_gives_that_attitude():
    rng = np.random.default_rng(0)
    rolled_over = np.c_[rng.uniform(-180, 180, 50), rng.uniform(-120, -30, 50), rng.choice([-180, 0, 180], 50)]
    straight_down = np.c_[rng.uniform(-180, 180, 50), np.full(50, -90), rng.uniform(-180, 180, 50)]
    for stated in (*rolled_over, *straight_down):
        written, read = (Rotation.from_euler("ZYX", each, True) for each in (stated, (*dji.yaw_and_pitch(*stated), 0)))
        assert (written.inv() * read).magnitude() < 1e-9


@pytest.mark.parametrize("stated", [(-140, -90, 180, 42), (0, 0, 0, 40)], ids=["rolled", "Mini 2"])
def test_plants_lie_where_a_plain_photo_puts_them(field, stated):
    plain, other = (
        tobaccostream.count(photo(name, field, RelativeAltitude=9, **angles(*each))).plants.degrees
        for name, each in (("plain.jpg", (40, -90, 0, 42)), ("other.jpg", stated))
    )
    assert len(plain) > 50 and np.isfinite(plain).all() and other == pytest.approx(plain, abs=5e-6)


@pytest.mark.parametrize(("focal", "zoom", "wanted"), [(24, 1, 24), (24, 0, 24), (24, 2, 48), (48, 2, 48)])
def test_a_digital_zoom_is_applied_once(focal, zoom, wanted):
    path = photo("a.jpg", camera={"FocalLengthIn35mmFilm": focal, "DigitalZoomRatio": zoom})
    assert photos.describe(path).fix.focal_mm == wanted


def test_bands_false_colour_and_heat_are_passed_over():
    colour = ["DJI_0010.JPG", "DJI_20260612093100_0001_D.JPG", "north_D.JPG", "plot_F.jpg"]
    for name in (*colour, "DJI_20260612093101_0001_F.JPG", "DJI_0002_T.JPG", "north_F.JPG"):
        photo(f"card/{name}")
    for name in ("DJI_20260612093100_0001_MS_NIR.TIF", "DJI_0011.TIF", "DJI_0015.TIF"):
        Image.new("I;16", (64, 48)).save(f"card/{name}")
    photo("card/renamed.jpg", Image.new("L", (64, 48)), RelativeAltitude=9)
    assert found("card") == found(*sorted(Path("card").iterdir())) == (colour, [])
    with pytest.raises(InputError, match="Give the colour ones"):
        found("card/DJI_0011.TIF")


def test_raw_photos_are_named_and_mark_the_count(field):
    photo("card/DJI_0001.JPG", field)
    for number in (1, 2, 3):
        photo(f"card/DJI_000{number}.DNG", form="TIFF")
    survey = tobaccostream.count("card")
    assert survey.count > 50 and not survey.reliable and not survey.complete
    assert any("left out: DJI_0002.DNG, DJI_0003.DNG. Export" in note for note in survey.summary["warnings"])
    with pytest.raises(InputError, match="as JPEG"):
        tobaccostream.count("card/DJI_0002.DNG")


def test_a_raw_photo_is_no_loss_where_its_jpeg_is_found():
    photo("card/jpeg/DJI_0001.JPG"), photo("card/raw/DJI_0001.DNG", form="TIFF")
    photo("card/later/DJI_0001.DNG", form="TIFF", taken="2026:06:12 10:00:00")
    Path("card/film.wmv").write_bytes(b"\x30\x26\xb2\x75" * 9)
    assert found("card") == (["jpeg/DJI_0001.JPG"], ["film.wmv", "later/DJI_0001.DNG"])
    assert found("card/jpeg/DJI_0001.JPG", "card/raw/DJI_0001.DNG") == (["DJI_0001.JPG"], [])


def test_a_tiled_heic_is_read_whole_with_its_position(field, monkeypatch):
    pillow_heif.register_heif_opener()
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", 256)
    monkeypatch.setattr(pillow_heif.options, "QUALITY", 70)
    part = field.crop((0, 0, 500, 300))
    data = photo("phone.HEIC", part, RelativeAltitude=9).read_bytes()
    assert b"grid" in data
    Path("misnamed.jpg").write_bytes(data), photo("phone.avif", part, RelativeAltitude=9)
    for name in ("phone.HEIC", "misnamed.jpg", "phone.avif"):
        fix = finding.open_file(Path(name)).fix
        assert (fix.lat, fix.lon, fix.height_m) == pytest.approx((25.3, 102.9, 9))
        assert cv2.absdiff(photos.read_pixels(Path(name))[..., ::-1], np.asarray(part)).mean() < 4
    assert tobaccostream.count("phone.HEIC").count > 10
    for name, content, cause in (
        ("a.mp4", data, "is a photo"),
        ("cut.heic", data[: len(data) // 2], "picture|damaged"),
    ):
        Path(name).write_bytes(content)
        with pytest.raises(InputError, match=cause):
            tobaccostream.count(name)


def test_a_count_over_several_of_the_users_folders_says_so():
    photo("season/Li/DCIM/100MEDIA/DJI_0001.JPG"), photo("season/Li/DCIM/101MEDIA/DJI_0001.JPG")
    assert not Files([Path("season")], threading.Event()).warnings()
    photo("season/Wu/DJI_0001.JPG")
    assert "the sum over the folders Li, Wu." in Files([Path("season")], threading.Event()).warnings()[0]


def test_files_of_one_name_in_several_folders_are_told_apart():
    for card in "ab":
        photo(f"{card}/DCIM/100MEDIA/DJI_0001.JPG")
    wanted = ["a/DCIM/100MEDIA/DJI_0001.JPG", "b/DCIM/100MEDIA/DJI_0001.JPG"]
    assert found("a", "b") == found(*wanted) == (wanted, [])
