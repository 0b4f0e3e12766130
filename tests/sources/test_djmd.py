import json
import shutil
import subprocess
from dataclasses import astuple

import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, lacking, program
from tests.dji import message, with_djmd
from tobaccostream.records import NAN, Fix
from tobaccostream.simulation import sample
from tobaccostream.sources import djmd
from tobaccostream.sources.video import Video

FIX = Fix(-17.824858, 31.053028, 12.5, -140.2, -89.9)
READ = {  # height, yaw, pitch, focal length at a zoom of 2
    "wm265e": (12.5, -140.2, -89.9, 48),
    "pm320": (12.5, -140.2, -89.9, 48),
    **dict.fromkeys(("Mini4_Pro", "Air3", "Air3s", "wm261", "wa345e"), (12.5, -140.2, -89.9, NAN)),
    "Mavic4": (12.5, -137.2, NAN, NAN),
    "AVATA2": (12.5, -137.2, NAN, NAN),
    "dji_neo": (NAN, -137.2, NAN, NAN),
    "Mini5Pro": (NAN, NAN, NAN, NAN),
}


@pytest.mark.parametrize("schema", READ)
def test_each_schema(tmp_path, schema):
    found, fault = Video(with_djmd(tmp_path / "a.mp4", [message(schema, FIX, zoom=2)])).telemetry
    assert not fault and astuple(found.at(0)) == pytest.approx((FIX.lat, FIX.lon, *READ[schema]), abs=1e-7, nan_ok=True)


def test_exiftool_reads_the_same_from_these_files():
    exiftool = program("exiftool")
    if float(subprocess.check_output([exiftool, "-ver"])) < 13.54:
        lacking("ExifTool 13.54 or later")
    paths = [with_djmd(f"{schema}.mp4", [message(schema, FIX, zoom=2)]) for schema in READ]
    for schema, tags in zip(READ, json.loads(subprocess.check_output([exiftool, "-ee", "-n", "-j", *paths]))):
        yaw = tags.get("GimbalYaw", tags.get("DroneYaw", NAN))
        rest = tags.get("RelativeAltitude", NAN), yaw, tags.get("GimbalPitch", NAN), tags.get("DigitalZoom", NAN) * 24
        assert (tags["GPSLatitude"], tags["GPSLongitude"]) == pytest.approx((FIX.lat, FIX.lon), abs=1e-7), schema
        assert rest == pytest.approx(READ[schema], nan_ok=True), schema


def test_a_flight_needs_no_srt(counted):
    flight, clean = sample.FLIGHT, counted[0]
    with_djmd("DJI_0001.MP4", [message("wm265e", flight.fix(n), first=not n) for n in range(len(flight))])
    survey = tobaccostream.count("DJI_0001.MP4")
    assert survey.count == clean.count and survey.reliable and survey.run.warnings == clean.run.warnings
    assert survey.summary["plants_per_ha"] == pytest.approx(clean.summary["plants_per_ha"], rel=0.02)
    assert np.median(survey.plants.degrees, 0) == pytest.approx(np.median(clean.plants.degrees, 0), abs=3e-6)


def test_the_srt_comes_first_unless_it_is_of_no_use(tmp_path):
    path = with_djmd(tmp_path / "a.mp4", [message("wm265e", FIX)])
    shutil.copy(SAMPLE.with_suffix(".SRT"), "a.SRT")
    assert Video(path).telemetry[0].at(0).lat == pytest.approx(25.3, abs=0.001)
    (tmp_path / "a.SRT").write_bytes(b"\0" * 50)
    assert Video(path).telemetry[0].at(0).lat == pytest.approx(FIX.lat)


def test_zeros_are_no_position_but_are_a_height_and_a_heading():
    found = djmd.parse([(0, message("wm265e", Fix(0.0, 0.0, 0, 0, -90)))])
    assert astuple(found.at(0)) == pytest.approx((NAN, NAN, 0, 0, -90, NAN), nan_ok=True)


def test_mangled_messages_never_crash_or_leave_the_earth():
    first, clean = message("wm265e", FIX), np.frombuffer(message("wm265e", FIX, first=False), np.uint8)
    rng, mangled = np.random.default_rng(0), []
    for _ in range(1000):
        data = np.where(rng.random(len(clean)) < 0.03, rng.integers(256, size=len(clean)), clean).astype(np.uint8)
        mangled.append(data[: rng.choice([None, rng.integers(len(data))])].tobytes())
    records = djmd.parse(enumerate([first, *mangled])).records
    assert len(records) > 100 and not np.isinf(records).any() and not (abs(records[:, 1:3]) > (90, 180)).any()
