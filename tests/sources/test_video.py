"""Decoding, on videos whose pixels hold the frame's number."""

import threading

import av
import cv2
import numpy as np
import pytest

from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.simulation.camera import encode
from tobaccostream.sources.video import Video
from tobaccostream.sources.video_decoding import Reader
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
        ("open.avi", {"bf": "3", "b_strategy": "0", "x264-params": "open-gop=1"}),
        ("mpeg-4.avi", {"codec": "mpeg4", "bf": "2"}),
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


@pytest.mark.parametrize(
    "options",
    [{"g": "30"}, {"intra-refresh": "1"}, {"codec": "mpeg2video"}],
    ids=["key frames", "intra refresh", "MPEG-2"],
)
def test_a_recording_that_begins_between_key_frames_is_not_damaged(tmp_path, options):
    whole = numbered(tmp_path / "whole.ts", **options).path
    with av.open(whole) as container:
        start = [packet.pos for packet in container.demux()][10]
    (tmp_path / "late.ts").write_bytes(whole.read_bytes()[start:])
    video = Video(tmp_path / "late.ts")
    shown = [(frame.shot.index + 10, number(frame)) for span in video.spans() for frame in span.walk()]
    assert len(shown) > 20 and all(index == drawn for index, drawn in shown)
    assert video.damage is None and video.outages() == []


def test_damage_after_a_late_start_is_still_damage(tmp_path):
    whole = numbered(tmp_path / "whole.ts", **{"intra-refresh": "1"}).path
    with av.open(whole) as container:
        starts = [packet.pos for packet in container.demux()]
    data = whole.read_bytes()
    slice_start = data.index(b"\0\0\1\x41", starts[85]) + 4
    (tmp_path / "late.ts").write_bytes(data[starts[10] : slice_start] + b"\0\0\3\0" + data[slice_start + 4 :])
    video = Video(tmp_path / "late.ts")
    assert len(list(video.frames())) > 20 and "damaged near" in video.damage


def test_a_hole_in_time_is_an_outage_and_a_slow_rate_is_none(tmp_path):
    whole = numbered(tmp_path / "whole.mp4").path
    for name, kept, holes in (("hole.ts", "not(between(n,31,59))", [1, 2]), ("slow.ts", "not(mod(n,30))", [])):
        ffmpeg("-i", whole, "-vf", f"select='{kept}'", "-fps_mode", "passthrough", name)
        video = Video(tmp_path / name)
        list(video.spans())
        assert [time_s for each in video.outages() for time_s in (each.start_s, each.end_s)] == pytest.approx(holes)


def first_frames(path):
    video = Video(path)
    return next(video.frames()), next(video.spans()).key


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
@pytest.mark.parametrize(
    ("stored", "container"),
    [
        ("scale=960:720,setdar=16/9", []),
        ("scale=1280:540,setdar=16/9", []),
        ("scale=960:720,setsar=1", ["-aspect", "16:9"]),
    ],
    ids=["narrow", "flat", "only the container knows"],
)
def test_squeezed_pixels_are_given_as_they_are_shown(tmp_path, suffix, stored, container):
    ffmpeg("-i", SAMPLE, "-frames:v", 2, "-vf", stored, "-preset", "ultrafast", "stored.mp4")
    ffmpeg("-i", "stored.mp4", "-c", "copy", *container, f"squeezed.{suffix}")
    assert [frame.shot.size for frame in first_frames(tmp_path / f"squeezed.{suffix}")] == [(1280, 720)] * 2


def test_a_part_joined_on_keeps_its_own_pixel_shape(tmp_path):
    ffmpeg("-i", SAMPLE, "-frames:v", 3, "-vf", "scale=240:180,setdar=16/9", "-bf", 0, "first.ts")
    ffmpeg("-i", SAMPLE, "-frames:v", 3, "-vf", "scale=320:180", "-bf", 0, "-output_ts_offset", 0.1, "second.ts")
    (tmp_path / "both.ts").write_bytes(b"".join((tmp_path / name).read_bytes() for name in ("first.ts", "second.ts")))
    assert {frame.shot.size for frame in Video(tmp_path / "both.ts").frames()} == {(320, 180)}


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_squeezed_turned_and_mirrored_video_is_shown_as_ffmpeg_shows_it(tmp_path, degrees, mirrored):
    ffmpeg("-i", SAMPLE, "-frames:v", 2, "-vf", "scale=240:180,setdar=16/9", "stored.mp4")
    with av.open("stored.mp4") as stored, av.open("flagged.mp4", "w") as flagged:
        stream = flagged.add_stream_from_template(stored.streams.video[0])
        stream.set_display_rotation(degrees, hflip=mirrored)
        for packet in stored.demux():
            if packet.size:
                packet.stream = stream
                flagged.mux(packet)
    width, height = size = (180, 320) if degrees % 180 else (320, 180)
    ffmpeg("-i", "flagged.mp4", "-frames:v", 1, "-s", f"{width}x{height}", "shown.png")
    for frame in first_frames(tmp_path / "flagged.mp4"):
        assert frame.shot.size == size and cv2.absdiff(frame.render(size), cv2.imread("shown.png")).mean() < 4


def test_a_cards_decoder_that_fails_midway_loses_no_frame(tmp_path, monkeypatch):
    class Failing:
        is_hwaccel, left = True, 40

        def __init__(self, decoder):
            self.flush_buffers, self.working = decoder.flush_buffers, decoder.decode

        def decode(self, packet):
            self.left -= 1
            if self.left < 0:
                raise av.error.MemoryError(12, "Cannot allocate memory")
            return self.working(packet)

    real, video = Reader._decoder, numbered(tmp_path / "plain.mp4")
    monkeypatch.setattr(Reader, "_decoder", lambda self, cuda=False: Failing(real(self)) if cuda else real(self))
    assert [number(frame) for span in video.spans(cuda=True) for frame in span.walk()] == list(range(100))
    assert video.damage is None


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


@pytest.mark.parametrize(
    ("name", "options"),
    [("plain.mp4", {"bf": "0"}), ("b.mp4", {"bf": "3"}), ("b.mkv", {"bf": "3"}), ("plain.avi", {"bf": "0"})],
)
def test_spans_can_be_walked_alone_in_any_order(tmp_path, name, options):
    spans = list(numbered(tmp_path / name, g="25", sc_threshold="0", **options).spans())
    in_order = [[(frame.shot.index, number(frame)) for frame in span.walk()] for span in spans]
    alone = [[(frame.shot.index, number(frame)) for frame in span.walk_alone()] for span in spans[::-1]]
    assert len(spans) == 4 and alone[::-1] == in_order


@pytest.mark.parametrize("walk", ["walk", "walk_alone"])
def test_a_damaged_key_frame_counts_as_damage_when_it_is_needed_and_not_when_it_is_decoded_ahead(tmp_path, walk):
    with av.open(SAMPLE) as container:
        start = [packet.pos for packet in container.demux(video=0) if packet.is_keyframe][2] + 5000
    data = SAMPLE.read_bytes()
    (tmp_path / "hit.mp4").write_bytes(data[:start] + np.random.default_rng(0).bytes(3000) + data[start + 3000 :])
    video = Video(tmp_path / "hit.mp4")
    span = list(video.spans())[2]
    assert span.key is None and video.damage is None
    list(getattr(span, walk)())
    assert video.damage == "hit.mp4 is damaged near 2 s."
