"""The one port: who may ask, and which files are given."""

import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from starlette.exceptions import HTTPException

from tests.conftest import free_port, listening, wait_for
from tobaccostream.dashboard import web
from tobaccostream.outputs import archive
from tobaccostream.support.storage import bundled


def status(url, **headers):
    try:
        return urlopen(Request(url, headers=headers), timeout=60).status
    except HTTPError as error:
        return error.code


def test_streamlit_run_serves_the_routes_to_its_own_pages_only(spawn):
    port, app = free_port(), bundled(".streamlit").parent / "app.py"
    flags = ["--server.port", port, "--server.headless", "true"]
    spawn(sys.executable, "-m", "streamlit", "run", app, *flags, stdout=subprocess.DEVNULL)
    wait_for(lambda: listening(port))
    home = f"http://127.0.0.1:{port}"
    asset = f"{home}/api/assets/running-map.js"
    assert status(home) == status(asset) == status(asset, Origin=home) == 200
    assert status(f"{home}/api/assets/absent.js") == 404
    assert status(home, Host="other.example") == status(asset, Host="other.example") == 400
    assert status(asset, Origin="http://other.example") == status(asset, **{"Sec-Fetch-Site": "cross-site"}) == 403


@pytest.mark.parametrize("folder, name", [("run", "../diary.txt"), ("run", "a\0"), ("run", ""), (".", "diary.txt")])
def test_only_the_files_of_a_result_are_given(folder, name):
    Path("run").mkdir()
    Path("run", archive.NAME).touch()
    Path("diary.txt").touch()
    assert web.result_file(Path("run"), archive.NAME).status_code == 200
    with pytest.raises(HTTPException):
        web.result_file(Path(folder), name)
