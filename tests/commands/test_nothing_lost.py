"""A count survives its terminal, its temp folder and its neighbours, or says that it did not."""

import errno
import io
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest

import tobaccostream
from tests.conftest import COMMAND, SAMPLE, ffmpeg, summary_in, wait_for
from tobaccostream.cli import main
from tobaccostream.options import Options
from tobaccostream.outputs import folder
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.job import Job

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def test_a_folder_takes_one_run_at_a_time(capsys, counted):
    first = Job(Counting(SAMPLE, Options()), "out")
    assert main([str(SAMPLE), "--out", "out"]) == 2 and "being written by another run" in capsys.readouterr().err
    assert list(first.updates())[-1].count == summary_in(Path("out"))["count"] == counted[0].count


@posix
@pytest.mark.parametrize("redirection", ["2>&1 | true", ">&- 2>&-"])
def test_a_count_that_nobody_reads_is_still_written(counted, redirection):
    subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, SAMPLE, "--out", "out"], check=True)
    assert summary_in(Path("out"))["count"] == counted[0].count


def test_there_is_no_bar_where_there_is_no_terminal(capsys):
    assert main([str(SAMPLE), "--device", "cpu"]) == 0
    said = capsys.readouterr().err
    assert said.startswith("Counting on") and said.endswith("\n") and not {"\r", "%"} & set(said)


@pytest.mark.parametrize("room", [0, 400_000])
def test_a_full_temp_folder_costs_nothing_and_is_named(caplog, monkeypatch, counted, room):
    class Cramped(io.FileIO):
        def write(self, data):
            if self.tell() >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(data[: room - self.tell()])

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Cramped("temp", "w+"))
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    survey = tobaccostream.count(SAMPLE)
    assert survey.count == counted[0].count and survey.gallery.mosaic == counted[0].gallery.mosaic
    assert f"{Path.cwd()} cannot be used (No space left" in caplog.text


@posix
def test_a_closed_terminal_saves_what_was_counted(spawn):
    ffmpeg("-stream_loop", 40, "-i", SAMPLE, "-c", "copy", "long.mp4")
    terminal, its_end = os.openpty()
    process, said = spawn(*COMMAND, "long.mp4", "--out", "out", stdout=its_end, stderr=its_end), b""
    os.close(its_end)
    while b"Counting on" not in said:
        said += os.read(terminal, 4096)
    os.close(terminal)
    process.send_signal(signal.SIGHUP)
    assert process.wait(60) == 3 and not summary_in(Path("out"))["complete"]


@posix
def test_a_video_that_was_not_finished_is_not_called_a_success(spawn):
    process = spawn(*COMMAND, SAMPLE, "--video", "--out", "out", stderr=subprocess.PIPE, text=True)
    wait_for(Path("out/summary.json").exists)
    process.terminate()
    assert "footage was not finished" in process.communicate(timeout=60)[1] and process.returncode == 3
    assert summary_in(Path("out"))["complete"] and not list(Path("out").glob("*.mp4"))


@pytest.mark.skipif(sys.maxsize < 2**40, reason="needs 64-bit sizes")
@pytest.mark.parametrize(
    "greedy",
    [lambda: np.empty(2**60, np.uint8), lambda: cv2.resize(np.zeros((2, 2, 4)), (2**27, 2**27))],
    ids=["numpy", "opencv"],
)
def test_running_out_of_memory_gives_one_line(capsys, monkeypatch, greedy):
    monkeypatch.setattr("tobaccostream.detection.detector.Detector.__call__", lambda *_: greedy())
    assert main([str(SAMPLE)]) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("tobaccostream: Memory ran out.")


@posix
def test_results_are_staged_in_a_folder_with_ordinary_permissions(monkeypatch, counted):
    """On Windows, a file that is moved keeps the permissions of the folder in which it was made."""
    modes, write = set(), Path.write_bytes
    monkeypatch.setattr(
        Path, "write_bytes", lambda path, data: (modes.add(path.parent.stat().st_mode), write(path, data))
    )
    Path("out").mkdir()
    folder.write(counted[0], Path("out"))
    assert modes == {Path("out").stat().st_mode} and not list(Path("out").glob(".*"))
