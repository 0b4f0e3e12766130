import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.conftest import SAMPLE
from tobaccostream import cli
from tobaccostream.detection import catalogue, compiled, cpu
from tobaccostream.errors import InputError
from tobaccostream.sources.video import Video

GRAPH = catalogue.graph(catalogue.locate(None))


@pytest.fixture(scope="module")
def picture():
    return next(Video(SAMPLE).frames()).render((640, 352))[None]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache" / f"{GRAPH.name}.compiled"


def found(picture, graph=GRAPH):
    return cpu.CpuRuntime(graph)(picture, 0.2)[0]


def test_a_cached_model_is_not_compiled_again_and_finds_the_same(cache, picture, monkeypatch):
    fresh = found(picture)
    monkeypatch.setattr(cpu, "_read", None)
    assert len(fresh) > 20 and np.array_equal(found(picture), fresh)


@pytest.mark.parametrize("fault", ["weights", "cut", "empty", "folder", "unwritable"])
def test_a_bad_cache_changes_nothing(cache, picture, fault):
    fresh, stored = found(picture), cache.read_bytes()
    half = len(stored) // 2
    cache.unlink()
    if fault == "folder":
        cache.mkdir()
    elif fault == "unwritable":
        cache.parent.rmdir()
        cache.parent.touch()
    else:
        spoilt = {"weights": stored[:half] + bytes(5000) + stored[half + 5000 :], "cut": stored[:half], "empty": b""}
        cache.write_bytes(spoilt[fault])
    assert np.array_equal(found(picture), fresh)


def test_a_cache_of_another_graph_or_machine_is_not_used(cache):
    compiled.Cache("graph", b"one origin").write(b"compiled")
    assert compiled.Cache("graph", b"one origin").read() == b"compiled"
    assert compiled.Cache("graph", b"another").read() is None


def test_the_remedy_for_a_damaged_graph_mends_it(cache, picture, tmp_path):
    weights = tmp_path / "my model" / "model.safetensors"
    weights.parent.mkdir()
    shutil.copy(catalogue.locate(None), weights)
    for suffix in (".onnx", catalogue.INT8_SUFFIX):
        weights.with_suffix(suffix).write_bytes(GRAPH.read_bytes()[:1000])
    with pytest.raises(InputError, match="damaged") as refusal:
        found(picture, catalogue.graph(weights))
    assert cli.main(shlex.split(re.search("`tobaccostream (.*)`", str(refusal.value))[1])) == 0
    assert len(found(picture, catalogue.graph(weights))) > 20
    assert len(found(picture, weights.with_suffix(".onnx"))) > 20 and not cache.parent.exists()


def test_threads_that_first_use_openvino_together_do_not_wait_for_each_other():
    program = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from tobaccostream.detection.cpu import openvino
sys.setswitchinterval(1e-6)
together = threading.Barrier(4)
print(*ThreadPoolExecutor(4).map(lambda _: (together.wait(), openvino.Type.u8.to_dtype())[1], range(4)))
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert ended.stdout.split() == ["uint8"] * 4
