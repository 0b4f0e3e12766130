"""Decoding, on videos whose pixels hold the frame's number."""

import threading

import numpy as np
import pytest

from tobaccostream.simulation.camera import encode
from tobaccostream.sources.video import Video
from tobaccostream.support.threads import threaded

QUIET = {"x265-params": "log-level=none"}


def numbered(path, **options):
    bits = ((np.arange(100)[:, None] >> np.arange(8) & 1) * 255).astype(np.uint8)
    encode((np.tile(np.repeat(row, 16)[:, None], (64, 1, 3)) for row in bits), path, 30, **options)
    return Video(path)


def number(frame):
    return int((frame.render((128, 64))[32, 8::16, 1] > 127) @ (1 << np.arange(8)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {}),
        ("b-frames.mkv", {"bf": "3", "b_strategy": "0"}),
        ("open.ts", {"bf": "3", "b_strategy": "0", "x264-params": "open-gop=1"}),
        ("plain.avi", {}),
        ("b-frames.avi", {"bf": "3", "b_strategy": "0"}),
        ("refresh.mp4", {"intra-refresh": "1"}),
        ("intra.mov", {"g": "1"}),
        ("hevc.mp4", {"codec": "libx265", "bf": "3", **QUIET}),
        ("ten-bit.mp4", {"codec": "libx265", "pixels": "yuv420p10le", **QUIET}),
    ],
)
def test_a_frames_index_is_its_place_in_display_order(tmp_path, name, options):
    video = numbered(tmp_path / name, **options)
    assert [(frame.shot.index, number(frame)) for frame in video.frames()] == [(n, n) for n in range(100)]
    frames = [frame for span in video.spans() for frame in (span.key, *span.walk()) if frame]
    assert len(frames) > 20 and all(frame.shot.index == number(frame) for frame in frames)
    assert all(frame.shot.time_s == pytest.approx(frame.shot.index / 30, abs=0.002) for frame in frames)
    assert video.damage is None


def test_hardware_decoding_is_used_where_it_exists_and_changes_no_frame(tmp_path):
    frames = [frame for span in numbered(tmp_path / "plain.mp4").spans(cuda=True) for frame in span.walk()]
    assert [number(frame) for frame in frames] == list(range(100))


def test_a_threads_error_reaches_the_caller():
    def failing():
        yield 1
        raise KeyError("broken")

    with pytest.raises(KeyError, match="broken"):
        list(threaded(failing(), 2, "test"))


def test_the_queue_is_bounded_and_closing_ends_the_thread():
    made = []
    items = threaded((made.append(n) or n for n in range(1000)), 3, "test")
    assert next(items) == 0
    items.close()
    assert len(made) <= 6 and "tobaccostream-test" not in {thread.name for thread in threading.enumerate()}
