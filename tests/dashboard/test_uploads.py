"""Uploaded files find their use, whatever comes with the footage."""

from pathlib import Path

import pytest

from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.dashboard import start, uploads
from tobaccostream.errors import InputError

FILM, CUES = SAMPLE.read_bytes(), SAMPLE.with_suffix(".SRT").read_bytes()


def kept(*names):
    return uploads.keep((name, b'{"coordinates": []}') for name in names)


@pytest.mark.parametrize(
    "boundary",
    [["p.kml"], ["p.KMZ"], ["p.geojson"], ["p.json"], ["p.gpkg"], ["p.zip"], ["p.shp", "p.shx", "p.dbf", "p.prj"]],
)
def test_a_boundary_is_not_footage(boundary):
    uploaded = kept("b.JPG", *boundary, "a.JPG", "a.MRK", "Thumbs.db", "._a.JPG")
    assert [each.name for each in uploaded.footage] == ["a.JPG", "b.JPG"] and uploaded.boundary.name == boundary[0]


def test_an_orthomosaic_keeps_its_world_file_beside_it_and_other_json_is_no_boundary():
    uploaded = uploads.keep([("C:\\maps\\f.tif", b"1"), ("f.tfw", b"2"), ("f.prj", b"3"), ("notes.json", b"{}")])
    (raster,) = uploaded.footage
    assert raster.with_name("f.tfw").read_bytes() == b"2" and uploaded.boundary is None
    assert raster.is_relative_to(Path.cwd() / uploads.FOLDER)


def test_pasted_paths_are_sorted_as_uploads_are():
    video, cues, boundary, stray = paths = [Path(name) for name in ("a.mp4", "A.srt", "p.kml", "b.srt")]
    for path in paths:
        path.touch()
    assert uploads.named([cues, boundary, video]) == uploads.Sorted([video], boundary.resolve())
    with pytest.raises(InputError, match=r"b\.srt is not beside a video of its name"):
        uploads.named([video, stray])


def test_the_same_files_are_kept_once_and_others_never_replace_them():
    first, again, other = (uploads.keep([("a.mp4", data)]).footage[0] for data in (b"1", b"1", b"2"))
    assert first == again != other and first.read_bytes() == b"1"


def test_telemetry_of_other_names_goes_to_the_video_of_its_length():
    ffmpeg("-i", SAMPLE, "-t", 1, "-c", "copy", "short.mp4")
    short_cues = CUES[: CUES.index(b"00:00:01,")]
    files = [("a.mp4", Path("short.mp4").read_bytes()), ("b.mp4", FILM), ("1.srt", CUES), ("2.srt", short_cues)]
    assert [each.with_suffix(".SRT").read_bytes() for each in uploads.keep(files).footage] == [short_cues, CUES]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([("a.mp4", FILM), ("b.mp4", FILM), ("1.srt", CUES)], "which video 1.srt belongs to"),
        ([("a.mp4", FILM), ("a.srt", CUES), ("b.srt", CUES)], "which video b.srt belongs to"),
        ([("a.jpg", b"1"), ("a.jpg", b"2")], "Two different files are named a.jpg"),
        ([("a.jpg", b"1"), ("A.JPG", b"2")], "Two different files are named A.JPG"),
        ([("a.kml", b"1"), ("b.kml", b"2")], "a.kml and b.kml are each a boundary"),
    ],
    ids=range(5),
)
def test_what_cannot_be_known_is_not_guessed(files, cause):
    with pytest.raises(InputError, match=cause):
        uploads.keep(files)


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        ("my flight.mp4", ["my flight.mp4"]),
        (' "a b.mp4" ', ["a b.mp4"]),
        ('"a b.mp4" "c.mp4""d"', ["a b.mp4", "c.mp4", "d"]),
    ],
)
def test_paths_are_read_as_they_are_pasted(typed, paths):
    assert start.typed_paths(typed) == [Path(each) for each in paths]
