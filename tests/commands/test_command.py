"""The command's contract: what it writes, and how it fails."""

import csv
import errno
import logging
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.conftest import COMMAND, SAMPLE, SAMPLE_PLANTS, ffmpeg, summary_in, wait_for
from tobaccostream.cli import main
from tobaccostream.simulation import camera, sample
from tobaccostream.sources.video import Video

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def refusal(capsys, *arguments):
    before = set(Path().rglob("*"))
    assert main(list(map(str, arguments))) == 2
    output = capsys.readouterr()
    assert not output.out and set(Path().rglob("*")) == before
    return output.err.rpartition("tobaccostream: ")[2]


def test_results_go_to_a_new_folder_each_time(capsys):
    assert main(["sample"]) == 0 and main([str(SAMPLE), "--video"]) == 0
    summary, output = summary_in(Path("sample-count")), capsys.readouterr()
    assert output.out.startswith(f"{summary['count']} tobacco plants\n") and "Counting on" in output.err
    assert summary["expected"] == SAMPLE_PLANTS and summary_in(Path("sample-count-2"))["expected"] is None
    with Path("sample-count/plants.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len({row["id"] for row in rows}) == len(rows) == summary["count"] and all(row["lat"] for row in rows)
    frames = [frame.render((1280, 720)) for frame in Video(Path("sample-count-2/annotated.mp4")).frames()]
    assert len(frames) == len(sample.FLIGHT)
    for image in frames:
        blue, yellow = (
            cv2.transform(cv2.absdiff(image[::2, ::2], colour), np.ones((1, 3))) < 90
            for colour in ((255, 184, 92, 0), (0, 212, 255, 0))
        )
        assert (blue | yellow).sum() > 500 and image[:6, :100].max() < 40
    assert "never overwritten" in refusal(capsys, SAMPLE, "--out", "sample-count")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("absent.mp4", None, "does not exist"),
        ("empty.mp4", b"", "is empty"),
        ("notes.mp4", b"not a film" * 99, "is not a video"),
        ("notes.jpg", b"not a photo" * 99, "is not a picture"),
        ("power-lost.mp4", SAMPLE.read_bytes()[:400_000], "has no index"),
    ],
    ids=["absent", "empty", "text", "text as photo", "no index"],
)
def test_unusable_files_give_one_line(capsys, name, data, cause):
    if data is not None:
        Path(name).write_bytes(data)
    message = refusal(capsys, name)
    assert name in message and cause in message and message.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "best.pt"], "pickle"),
        (["--model", "nothing"], "no model nothing"),
        (["--height", "-3"], "above zero"),
        (["--height", "3,5"], "invalid float"),
        (["--boundary", "absent.kml"], "cannot be opened"),
        (["--record"], "live address"),
        (["--out", SAMPLE / "inside"], "cannot be written"),
    ],
)
def test_unusable_calls(capsys, arguments, cause):
    assert cause in refusal(capsys, SAMPLE, *arguments)


def test_a_playlist_opens_no_other_file_or_address(capsys):
    shutil.copy(SAMPLE, "other.mp4")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{url}\n",
            "ffconcat version 1.0\nfile other.mp4\n",
        ):
            Path("list.mp4").write_text(text)
            assert "is not a video" in refusal(capsys, "list.mp4")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@posix
@pytest.mark.parametrize("side", [13_000, 60_000])
def test_an_oversize_picture_is_refused_under_a_memory_cap(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    Path("huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0" * 999)))
    capped = ["sh", "-c", 'ulimit -d 480000; ulimit -t 20; exec "$@"', "sh", *COMMAND, "huge.png"]
    result = subprocess.run(capped, capture_output=True, text=True)
    assert result.returncode == 2 and "over the limit" in result.stderr


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("harm", ["cut", "zeroed"])
def test_a_broken_file_gives_the_partial_count_marked_incomplete(capsys, counted, suffix, harm):
    path = Path(f"flight.{suffix}")
    ffmpeg("-i", SAMPLE, "-c", "copy", *["-movflags", "faststart"] * (suffix == "mp4"), path)
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[: third + 77] if harm == "cut" else data[:third] + bytes(third) + data[2 * third :])
    assert main([str(path), "--out", "out"]) == 3
    summary = summary_in(Path("out"))
    assert not summary["complete"] and not summary["reliable"]
    # The first third of the file shows 180 plants. Its last third can add the rest, and none twice.
    assert 180 * 0.98 <= summary["count"] <= (180 * 1.02 if harm == "cut" else counted[0].count)
    assert "NOT RELIABLE" in capsys.readouterr().out and path.name in " ".join(summary["warnings"])


@pytest.mark.parametrize("text", ["", "garbage", "1\n00:00:00,000 --> 00:00:01,000\n[latitude: N/A]"])
def test_broken_telemetry_still_counts_and_says_what_was_lost(counted, text):
    shutil.copy(SAMPLE, "flight.mp4")
    Path("flight.SRT").write_text(text)
    assert main(["flight.mp4"]) == 0
    summary = summary_in(Path("flight-count"))
    assert summary["count"] == counted[0].count and summary["plants_per_ha"] is None
    assert "flight.SRT holds no GPS position. So the plants have no latitude" in summary["warnings"][0]


@pytest.mark.parametrize(("shift_m", "days"), [(900, 0), (0, 2)])
def test_different_fields_or_days_are_never_summed(capsys, shift_m, days):
    other = camera.subtitles(replace(sample.FLIGHT, gps_shift_m=(shift_m, 0)), start=camera.TAKE_OFF + timedelta(days))
    for name, text in (("a", camera.subtitles(sample.FLIGHT)), ("b", other)):
        shutil.copy(SAMPLE, f"{name}.mp4")
        Path(f"{name}.SRT").write_text(text)
    message = refusal(capsys, ".")
    assert "2 surveys" in message and "batch" in message and "\n  a.mp4" in message and "\n  b.mp4" in message


@posix
@pytest.mark.parametrize("number", ["SIGINT", "SIGKILL"])
def test_an_interrupted_count_leaves_a_whole_result_or_none(spawn, number):
    ffmpeg("-stream_loop", 40, "-i", SAMPLE, "-c", "copy", "long.mp4")
    with Path("log").open("w") as log:
        process = spawn(*COMMAND, "long.mp4", "--out", "out", stderr=log, stdout=log)
    wait_for(lambda: "Counting on" in Path("log").read_text())
    process.send_signal(getattr(signal, number))
    if number == "SIGKILL":
        assert process.wait(60) < 0 and not list(Path("out").iterdir())
    else:
        assert process.wait(60) == 3 and not summary_in(Path("out"))["complete"]
    assert "Traceback" not in Path("log").read_text()


def test_too_many_plants_are_refused(capsys, monkeypatch):
    monkeypatch.setattr("tobaccostream.support.limits.PLANTS", 20)
    assert "over the limit of 20 plants" in refusal(capsys, SAMPLE)


def test_a_photo_cut_short_makes_the_count_incomplete():
    ffmpeg("-i", SAMPLE, "-vf", "fps=1", "-frames:v", 3, "-q:v", 2, "%d.jpg")
    Path("2.jpg").write_bytes(Path("2.jpg").read_bytes()[:30_000])
    assert main([".", "--out", "out"]) == 3 and "2.jpg" in " ".join(summary_in(Path("out"))["warnings"])


def test_a_full_disk_leaves_nothing_half_written(capsys, monkeypatch):
    write = Path.write_bytes

    def until_full(path, data):
        if path.name == "report.html":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    message = refusal(capsys, SAMPLE)
    assert "plants were counted" in message and "No space left" in message


def test_a_gbk_console_survives_any_name():
    shutil.copy(SAMPLE, "田🌱.mp4")
    result = subprocess.run([*COMMAND, "田🌱.mp4"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "gbk"})
    assert result.returncode == 0 and "田?-count" in result.stdout.decode("gbk")


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit) as ended:
        main(["--version"])
    assert ended.value.code == 0 and capsys.readouterr().out == f"tobaccostream {version('tobaccostream')}\n"


@pytest.mark.parametrize("verbose", [True, False])
def test_the_log_is_shown_only_when_asked_for_and_holds_no_secret(capsys, monkeypatch, verbose):
    def run(_arguments):
        logging.getLogger("tobaccostream.mapping").info("Opened %s", "rtsp://me:secret@127.0.0.1/a")
        return 0

    monkeypatch.setattr("tobaccostream.commands.count.run", run)
    assert main(["flight.mp4", "--debug", *["--verbose"] * verbose]) == 0
    assert capsys.readouterr().err == "Opened rtsp://***@127.0.0.1/a\n" * verbose
