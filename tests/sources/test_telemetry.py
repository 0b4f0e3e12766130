import csv
import io

import numpy as np
import pytest

from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.cli import main
from tobaccostream.errors import InputError
from tobaccostream.sources import photos, telemetry
from tobaccostream.sources.video import Video
from tobaccostream.support import limits

NAN = float("nan")
REAL = {
    "MAVIC3.srt": (3.41531, -3.37440, -2.4), "air2s.srt": (41.424724, 2.234156, NAN),
    "m2zoom.SRT": (31.452012, 74.398751, NAN), "matrice_300.srt": (36.6146, -6.1120, 0.3),
    "mavic_mini.SRT": (48.0771, -121.7458, 200.7), "p4_rtk.SRT": (-34.237922, -58.851745, 85.8),
    "mavic_pro_buggy.SRT": (42.4668, -1.2218, 0), "sample1.SRT": (-38.4271, 174.8943, 0),
    "broken_incomplete2.SRT": (-34.869950, -57.823395, NAN), "Mini5PRO_clip.SRT": (53.365108, 6.460719, 6),
    "Avata360_clip.SRT": (53.365080, 6.460739, 5.4), "neo2_clip_nogps.SRT": (32.848932, -84.861966, 0.4),
    "mavic_air.SRT": None, "broken_empty.SRT": None,
}  # fmt: skip


def read(*bodies):
    text = "".join(f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{body}\n\n" for n, body in enumerate(bodies))
    return telemetry.parse(telemetry.cues(text))


@pytest.mark.parametrize(("name", "first"), REAL.items())
def test_real_files_through_the_command(shared, capsys, name, first):
    assert main(["telemetry", str(shared / "dji/srt" / name)]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    placed = [tuple(float(row[key] or "nan") for key in ("lat", "lon", "height_m")) for row in rows if row["lat"]]
    assert placed[0] == pytest.approx(first, abs=1e-7, nan_ok=True) if first else not placed
    assert (np.diff([float(row["time_s"]) for row in rows]) >= 0).all()


def test_real_angles_focal_lengths_and_a_photo(shared):
    def first(name):
        return telemetry.read(shared / "dji/srt" / name).at(0)

    assert (first("p4_rtk.SRT").pitch_deg, first("p4_rtk.SRT").yaw_deg) == (-24.4, 110.4)
    assert (first("Avata360_clip.SRT").yaw_deg, first("air2s.srt").focal_mm) == (-162.8, 24)
    fix = photos.describe(shared / "dji/photos/DJI_0024.JPG").fix
    assert (fix.lat, fix.lon) == pytest.approx((46.842865, -91.993697), abs=1e-6)
    assert (fix.height_m, fix.yaw_deg, fix.pitch_deg) == pytest.approx((39.9, -140, -89.9), abs=0.05)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("", (NAN, NAN, NAN)),
        ("RTK (120.083799, 30.213635, 28), H 7.5m", (30.213635, 120.083799, 7.5)),
        ("HOME(1,2) GPS(10.5,20.5,9) Hb:1.9", (20.5, 10.5, 1.9)),
        ("GPS(10.5,20.5,0.0M) BAROMETER:1.9M", (10.5, 20.5, 1.9)),
        ("[latitude : 1.5]\n\n0\n[longtitude:2.5] [abs_alt: 80]", (1.5, 2.5, NAN)),
        ("[latitude: 0.000000] [longitude: 0.000000] [rel_alt: 3 abs_alt: 9]", (NAN, NAN, 3)),
        ("[latitude: 95.0] [longitude: 2.5]", (NAN, NAN, NAN)),
        ("[latitude: 25,31] [longitude: 102,92]", (NAN, NAN, NAN)),
        ("[latitude: 25.3] [longitude: 10", (NAN, NAN, NAN)),
    ],
)
def test_dialects(body, wanted):
    assert tuple(read(body).records[0, 1:4]) == pytest.approx(wanted, nan_ok=True)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("[focal_len: 24.00] [dzoom_ratio: 1.00], [rel_alt: 3]", (NAN, NAN, 24)),
        ("[focal_len: 24.00] [dzoom_ratio: 2.50], [rel_alt: 3]", (NAN, NAN, 60)),
        ("[focal_len : 240] [dzoom_ratio: 20000, delta:0],[rel_alt: 3]", (NAN, NAN, 48)),
        ("[focal_len : 280] [dzoom_ratio: 0, delta:0]", (NAN, NAN, 28)),
        ("[dzoom_ratio: 2.00]", (NAN, NAN, 48)),
        ("[gb_yaw: -140.0 gb_pitch: -90.0 gb_roll: 180.0]", (40, -90, NAN)),
        ("G.PRY (-90.0°, 180.0°, -140.0°)", (40, -90, NAN)),
        ("[gb_yaw: 0.0 gb_pitch: 0.0 gb_roll: 0.0]", (NAN, NAN, NAN)),
    ],
)
def test_angles_and_zoom(body, wanted):
    assert tuple(read(body).records[0, 4:]) == pytest.approx(wanted, nan_ok=True)


def test_headings_cross_south_and_records_do_not_reach_far():
    track = read("[gb_yaw: 170.0] [rel_alt: 2]", "[gb_yaw: -170.0] [rel_alt: 4]")
    assert (track.at(0.5).yaw_deg, track.at(0.5).height_m) == (180, 3) and np.isnan(track.at(9).height_m)


def test_time_that_restarts_continues():
    assert telemetry.parse((time, "") for time in (0, 1, 2, 3, 0, 1)).records[:, 0].tolist() == [0, 1, 2, 3, 4, 5]


def test_mangled_files_never_crash_or_leave_the_earth():
    clean = SAMPLE.with_suffix(".SRT").read_text(encoding="utf-8")[:1500]
    for seed in range(400):
        rng, text = np.random.default_rng(seed), list(clean)
        for place in rng.integers(len(text), size=rng.integers(1, 40)):
            text[place] = rng.choice(["", "9" * 30, "-", ".", ",", "\n", ":", "(", "GPS(", "é", "\0", "-->"])
        track = telemetry.parse(telemetry.cues("".join(text)))
        assert not (abs(track.records[:, 1:3]) > (90, 180)).any() and (np.diff(track.records[:, 0]) >= 0).all()
        track.at(0.3)


def test_telemetry_is_found_in_any_case_or_inside_the_video(tmp_path):
    wanted = Video(SAMPLE).telemetry[0].records
    ffmpeg("-i", SAMPLE, "-i", SAMPLE.with_suffix(".SRT"), "-c:v", "copy", "-c:s", "mov_text", "inside.mp4")
    (tmp_path / "Beside.MP4").write_bytes(SAMPLE.read_bytes())
    (tmp_path / "beside.sRt").write_bytes(
        b"\xef\xbb\xbf" + SAMPLE.with_suffix(".SRT").read_bytes().replace(b"\n", b"\r\n")
    )
    for name in ("inside.mp4", "Beside.MP4"):
        assert Video(tmp_path / name).telemetry[0].records[: len(wanted)] == pytest.approx(wanted)


def test_an_oversize_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.srt").open("wb") as file:
        file.truncate(limits.TELEMETRY_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        telemetry.read(tmp_path / "huge.srt")
