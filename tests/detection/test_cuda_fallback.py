"""The choice between CPU and card, and the capture of CUDA graphs, against stand-ins for a card."""

import contextlib
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.conftest import SAMPLE
from tobaccostream.detection import card, catalogue, runtimes, switching
from tobaccostream.detection.cuda import CudaRuntime
from tobaccostream.errors import InputError
from tobaccostream.sources.video import Video

WEIGHTS = catalogue.locate(None)
NO_KERNEL = RuntimeError("CUDA error: no kernel image is available for execution on the device\nCompile with...")
NO_MEMORY = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")


@pytest.fixture(scope="module")
def tiles():
    return next(Video(SAMPLE).frames()).render((640, 352))[None]


class Card:
    """Answers as the CPU does, changed by `fault`. By the test's clock the CPU takes a second, and this `seconds`."""

    device, advice = "GPU", None

    def __init__(self):
        self.fault, self.seconds, self.opened, self.now = (lambda found: found), 0.1, 0, 0.0
        self.cpu = runtimes.open_runtime(WEIGHTS, "cpu")

    def __call__(self, tiles, least):
        self.now += self.seconds - 1
        return [self.fault(found) for found in self.cpu(tiles, least)]

    def open(self, *_):
        self.opened += 1
        return self

    def clock(self):
        self.now += 1
        return self.now


@pytest.fixture
def fake(monkeypatch):
    fake = Card()
    monkeypatch.setattr(card, "present", lambda: True)
    monkeypatch.setattr(card, "objection", lambda number: None)
    monkeypatch.setattr(switching, "_on_card", fake.open)
    monkeypatch.setattr(switching, "time", SimpleNamespace(perf_counter=fake.clock))
    return fake


def raising(error):
    def fault(*_, **__):
        raise error

    return fault


def after_two_pictures(tiles, done=0.01, wanted="auto"):
    runtime = runtimes.open_runtime(WEIGHTS, runtimes.check_device(wanted), lambda: done)
    runtime(tiles, 0.5), runtime(tiles, 0.5)
    for thread in threading.enumerate():
        if thread.name == "tobaccostream-card":
            thread.join()
    return runtime


@pytest.mark.parametrize(
    ("done", "device"), [(0.5, "CPU"), (0.01, "GPU"), (None, "GPU")], ids=["short", "long", "live"]
)
def test_the_card_is_started_only_for_a_long_job(fake, tiles, done, device):
    runtime = after_two_pictures(tiles, done)
    assert runtime.device.startswith(device) and fake.opened == (device == "GPU") and runtime.advice is None


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (raising(NO_KERNEL), "it is older than this torch supports"),
        (raising(NO_MEMORY), "its memory ran out"),
        (raising(OSError("cudnn64_9.dll is missing")), "it failed (cudnn64_9.dll is missing)"),
        (lambda found: found[:0], "it does not find the plants"),
        (lambda found: found * np.nan, "it does not find the plants"),
        (lambda found: found[::2], "it does not find the plants"),
        (lambda found: np.r_[found, found + np.array([9, 9, 0, 0, 0])], "it does not find the plants"),
    ],
)
def test_a_card_that_fails_its_trial_is_left_with_one_line(fake, tiles, fault, cause):
    fake.fault = fault
    runtime = after_two_pictures(tiles)
    assert cause in runtime.advice and "\n" not in runtime.advice and runtime.device.startswith("CPU")
    assert len(runtime(tiles, 0.5)[0]) > 30 and fake.opened == 1


def test_a_slow_card_is_used_only_when_asked_for(fake, tiles):
    fake.seconds = 2
    assert "slower than the CPU" in after_two_pictures(tiles).advice
    assert after_two_pictures(tiles, done=0.5, wanted="cuda").device == "GPU"


def test_the_picture_on_which_memory_runs_out_is_done_on_the_cpu(fake, tiles):
    runtime = after_two_pictures(tiles)
    wanted, fake.fault = runtime(tiles, 0.5)[0], raising(NO_MEMORY)
    assert runtime.device == "GPU" and np.array_equal(runtime(tiles, 0.5)[0], wanted)
    assert runtime.device.startswith("CPU") and "memory ran out" in runtime.advice


@pytest.mark.parametrize("name", catalogue.shipped())
def test_another_runtimes_rounding_passes_the_trial(fake, monkeypatch, name):
    monkeypatch.setattr(switching, "_on_card", lambda weights, _: CudaRuntime(weights, "cpu"))
    monkeypatch.setattr(switching, "SETTINGS", switching.Settings(trial_runs=1))
    assert runtimes.open_runtime(catalogue.locate(name), "cuda:0").device == "CPU (torch, f32)"


def test_a_card_that_torch_cannot_use_is_never_chosen(monkeypatch):
    monkeypatch.setattr(card, "present", lambda: True)
    monkeypatch.setattr(torch.version, "cuda", None)
    assert runtimes.choose_device(None) == ("cpu", card.CUDA_REMEDY)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", raising(NO_KERNEL))
    assert runtimes.choose_device(None) == ("cpu", "The NVIDIA card is not used: it is older than this torch supports.")
    for wanted, cause in (("cuda", "older than"), ("cuda:1", "has no cuda:1"), ("tpu", "no device tpu")):
        with pytest.raises(InputError, match=cause):
            runtimes.check_device(wanted)


def test_graphs_are_captured_one_at_a_time_and_replay_new_pictures(monkeypatch, tiles):
    capturing, real_run = [], CudaRuntime._run

    @contextlib.contextmanager
    def capture(graph, **_):
        capturing.append(graph)
        time.sleep(0.2)  # lets the other count run into it
        assert len(capturing) == 1
        yield
        capturing.clear()

    def run(self, batch):
        found = real_run(self, batch)
        if capturing:
            capturing[0].replay = lambda: found.copy_(real_run(self, batch))
        return found

    monkeypatch.setattr(torch.cuda, "CUDAGraph", SimpleNamespace)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    monkeypatch.setattr(CudaRuntime, "_run", run)
    pictures = [tiles[:, :height, start : start + 160].copy() for start in (0, 160, 320) for height in (96, 128)]
    plain, *counts = (CudaRuntime(WEIGHTS, "cpu") for _ in range(3))
    wanted = [plain(each, 0.3)[0] for each in pictures]

    def count(runtime):
        runtime.captures = True
        return [runtime(each, 0.3)[0] for each in pictures]

    with ThreadPoolExecutor(2) as pool:
        for found, same in zip(itertools.chain(*pool.map(count, counts)), wanted * 2, strict=True):
            assert len(found) and found == pytest.approx(same, abs=1e-3)
    assert [each.replayed for each in (plain, *counts)] == [0, 4, 4]
