"""Nothing leaves the machine, and nothing of the caller's is changed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import SAMPLE, lacking, program
from tests.training.test_training import pictures, saved  # noqa: F401

EVERYTHING = """
import subprocess, sys, time, urllib.request
from tobaccostream.cli import main
from websockets.sync.client import connect

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
for call in (["sample", "--video"], ["train", "data", "--steps", "2", "--arch", "yolo11n"], ["evaluate", "data"]):
    assert main(call) == 0
dashboard = subprocess.Popen([sys.executable, "-m", "tobaccostream", "dashboard", "--no-browser"])
try:
    for _ in range(600):
        try:
            urllib.request.urlopen("http://127.0.0.1:8501/")
            break
        except OSError:
            time.sleep(0.1)
    from streamlit.proto.BackMsg_pb2 import BackMsg
    with connect("ws://127.0.0.1:8501/_stcore/stream") as page:
        page.send(BackMsg(rerun_script={}).SerializeToString())
        while b"Start counting" not in page.recv(60):
            pass
finally:
    dashboard.kill()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs network namespaces")
def test_counting_training_evaluating_and_the_dashboard_call_nobody(pictures, tmp_path):  # noqa: F811
    alone = [program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*alone, program("ip"), "link"], capture_output=True).returncode:
        lacking("leave to make a network namespace")
    saved(pictures[:2])
    plain = {key: value for key, value in os.environ.items() if key != "CI" and "proxy" not in key.lower()}
    traced = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=connect,sendto,sendmmsg,bind",
        "-o",
        "calls",
    ]
    subprocess.run([*alone, *traced, sys.executable, "-c", EVERYTHING], env=plain | {"HOME": str(tmp_path)}, check=True)
    calls = Path("calls").read_text()
    places = set(re.findall(r'sin6?_port=htons\((\d+)\)[^}]*?"([^"]+)"', calls))
    assert ("8501", "127.0.0.1") in places
    assert not {(port, host) for port, host in places if port == "53" or host not in ("127.0.0.1", "::1")}


def test_the_package_changes_no_setting_of_its_caller_and_counts_without_torch():
    script = f"""
import os, signal, sys, warnings, cv2, numpy as np
def settings():
    return dict(os.environ), cv2.getNumThreads(), np.get_printoptions(), signal.getsignal(signal.SIGINT), os.getcwd()
before, filters = settings(), list(warnings.filters)
import tobaccostream
assert warnings.filters == filters
tobaccostream.count({str(SAMPLE)!r}, device="cpu")
assert settings() == before and not {{"torch", "ultralytics", "supervision", "openvino_telemetry"}} & set(sys.modules)
import torch
before, threads = settings(), torch.get_num_threads()
import tobaccostream.networks.yolo
assert (settings(), torch.get_num_threads()) == (before, threads)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
