import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tobaccostream
from tobaccostream.support.storage import bundled

SHARED = Path(__file__).parents[2] / "shared" / "data"
SAMPLE = bundled("samples") / "sample.mp4"
SAMPLE_PLANTS = json.loads(SAMPLE.with_suffix(".json").read_bytes())["plants"]
COMMAND = [sys.executable, "-m", "tobaccostream"]


def lacking(what):
    """Skip on a user's machine. CI installs everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or lacking(f"the program {name}")


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def summary_in(folder):
    return json.loads((folder / "summary.json").read_bytes())


@pytest.fixture(scope="session")
def shared():
    return SHARED if SHARED.is_dir() else lacking("the real imagery in ../shared/data")


@pytest.fixture(scope="session")
def counted(tmp_path_factory):
    """The sample's survey, and the folder that it was written to."""
    folder = tmp_path_factory.mktemp("sample")
    return tobaccostream.count(SAMPLE, folder), folder


@pytest.fixture(scope="session")
def blind(tmp_path_factory):
    """The checked survey of a video that the model is blind to, and that video, with the result beside it."""
    from tests import lessons

    return lessons.blind(tmp_path_factory.mktemp("negative"))


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def spawn():
    """Start processes that are killed when the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen(list(map(str, arguments)), stdin=subprocess.DEVNULL, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
