"""The parts of a live feed that need no network."""

import io
import struct
from contextlib import suppress

import av
import numpy as np
import pytest

from tests.conftest import SAMPLE, ffmpeg
from tests.streams import REFRESH
from tobaccostream.sources.feed import rtmp, units
from tobaccostream.sources.feed.backlog import Piece
from tobaccostream.sources.feed.clock import Clock
from tobaccostream.sources.feed.decoding import Decoder

X265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=0:keyint=30:open-gop=0"]


def parsed(data):
    stream, found = io.BytesIO(data), []

    def read(count):
        if len(taken := stream.read(count)) < count:
            raise EOFError
        return taken

    with suppress(EOFError):
        found.extend(rtmp.messages(read))
    return found


def chunks(channel, message, before, size):
    """Write a message with the shortest header that RTMP allows after `before`."""
    form = 0 if before is None else 2 if (before.kind, len(before.body)) == (message.kind, len(message.body)) else 1
    step = message.stamp_ms - (before.stamp_ms if form else 0)
    extension = step.to_bytes(4) if step >= 0xFFFFFF else b""
    header = min(step, 0xFFFFFF).to_bytes(3) + len(message.body).to_bytes(3) + bytes([message.kind]) + bytes(4)

    def lead(form):
        return bytes([form << 6 | channel]) if channel < 64 else bytes([form << 6, channel - 64])

    parts = [message.body[at : at + size] for at in range(0, len(message.body), size)]
    first = lead(form) + header[: (11, 7, 3)[form]] + extension + parts[0]
    return [first, *(lead(3) + extension + part for part in parts[1:])]


@pytest.mark.parametrize("seed", range(20))
def test_interleaved_chunks_give_back_their_messages(seed):
    random = np.random.default_rng(seed)
    size = int(random.choice([1, 128, 4096]))
    sent, waiting = {}, {}
    for channel, kind in ((4, rtmp.AUDIO), (100, rtmp.VIDEO)):
        stamps = np.cumsum(random.choice([0, 33, 2**24 + 5], 12)).tolist()
        sent[kind] = [rtmp.Message(kind, each, random.bytes(random.choice([1, 128, 700]))) for each in stamps]
        pairs = zip(sent[kind], [None, *sent[kind]])
        waiting[kind] = [chunk for message, before in pairs for chunk in chunks(channel, message, before, size)]
    turns = random.permutation([kind for kind, own in waiting.items() for _ in own])
    opening = chunks(2, rtmp.Message(rtmp.CHUNK_SIZE, 0, size.to_bytes(4)), None, 128)[0]
    found = parsed(opening + b"".join(waiting[kind].pop(0) for kind in turns))
    assert {kind: [each for each in found if each.kind == kind] for kind in sent} == sent


def test_an_aggregate_gives_its_members():
    body = b"".join(b"\x09\0\0\2" + ms.to_bytes(3) + bytes(4) + b"ab" + struct.pack(">I", 13) for ms in (500, 533))
    data = chunks(6, rtmp.Message(rtmp.AGGREGATE, 1000, body), None, 128)[0]
    assert parsed(data) == [(rtmp.VIDEO, 1000, b"ab"), (rtmp.VIDEO, 1033, b"ab")]


def test_garbage_gives_no_command_and_no_error():
    for seed in range(300):
        random = np.random.default_rng(seed)
        assert not any(b"publish" in each.body for each in parsed(random.bytes(600)))
        for codec in units.SYNTAXES:
            mended = units.Units(codec, b"\1" + random.bytes(seed % 40)).mended(random.bytes(seed), is_key=True)
            assert not mended or mended.startswith(units.START)


@pytest.mark.parametrize("length_bytes", [None, 2, 4])
def test_empty_units_are_left_out_wherever_they_stand(length_bytes):
    for seed in range(100):
        random = np.random.default_rng(seed)
        sent = [random.integers(1, 256, size, np.uint8).tobytes() for size in random.choice([0, 1, 9, 300], 5)]
        data = b"".join((len(unit).to_bytes(length_bytes) if length_bytes else units.START) + unit for unit in sent)
        assert units.split(data, length_bytes) == [unit for unit in sent if unit]


@pytest.mark.parametrize(
    ("stamps", "arrivals", "times"),
    [
        ([7, 7.1, 7.2, 7.3], [0, 0.1, 9, 9], [0, 0.1, 0.2, 0.3]),
        ([7, 7.1, 17.1, 17.2], [0, 0.1, 10.1, 10.2], [0, 0.1, 10.1, 10.2]),
        ([7, 7.1, 3, 3.1], [0, 0.1, 0.2, 0.3], [0, 0.1, 0.2, 0.3]),
        ([7, 7.1, 3, 7.3], [0, 0.1, 0.2, 0.3], [0, 0.1, 0.2, 0.3]),
        ([7, 7.1, 0, 0.1], [0, 0.1, 5.1, 5.2], [0, 0.1, 5.1, 5.2]),
        ([7, 7.1, None, 4e6], [0, 0.1, 0.2, 0.3], [0, 0.1, 0.2, 0.3]),
        ([7, 7.1, 607.2, 607.3], [0, 0.1, 0.2, 0.3], [0, 0.1, 0.2, 0.3]),
        ([7, 7.1, 607.2, 607.3], [0, 0.1, 600.2, 600.3], [0, 0.1, 600.2, 600.3]),
    ],
    ids=["held up", "dropped", "backwards", "one stamp backwards", "restarted", "nonsense", "set on", "long drop"],
)
def test_the_clock_keeps_the_time_of_the_flight(stamps, arrivals, times):
    clock, told = Clock(), []
    for stamp, arrived in zip(stamps, arrivals):
        (clock.advance if told else clock.begin)(stamp, 100 + arrived)
        told.append(clock.time_s)
    assert told == pytest.approx(times) and clock.due == pytest.approx(100 + times[-1])


def test_a_break_after_a_stall_lasts_from_when_the_last_picture_was_taken():
    clock = Clock()
    clock.begin(0, 100)
    clock.advance(0.1, 120)
    clock.begin(0, 121)
    assert clock.time_s == pytest.approx(21) and [(each.lasted_s, each.made_up) for each in clock.stalls] == [
        (20, False)
    ]


@pytest.mark.parametrize(
    ("coding", "whole_from"),
    [
        (["-preset", "ultrafast", "-g", 30, "-sc_threshold", 0], 30),
        (["-preset", "veryfast", "-g", 30, "-sc_threshold", 0], 30),
        (X265, 30),
        (["-c:v", "mpeg2video", "-g", 30, "-sc_threshold", 10**9], 30),
        (["-c:v", "mpeg4", "-g", 30, "-sc_threshold", 10**9], 30),
        (REFRESH, 60),
        ([*REFRESH, "-bsf:v", "filter_units=remove_types=6"], 60),
    ],
    ids=["key frames", "B frames", "hevc", "mpeg-2", "mpeg-4", "refresh", "refresh with no recovery point"],
)
def test_a_stream_joined_anywhere_gives_only_whole_pictures(coding, whole_from):
    ffmpeg("-t", 2.5, "-i", SAMPLE, "-vf", "scale=480:270", *coding, "small.mp4")
    with av.open("small.mp4") as container:
        true = {each.pts: each.to_ndarray(format="gray").astype(int) for each in container.decode(video=0)}
    with av.open("small.mp4") as container:
        source = container.streams.video[0].codec_context
        stream, shown = units.Units(source.name, source.extradata), []
        decoder = Decoder(stream.codec, stream.header)
        for packet in list(container.demux(video=0))[10:-1]:
            data = stream.mended(bytes(packet), packet.is_keyframe)
            mended = Piece(data, stream.codec, stream.header, packet.is_keyframe, 0, 0, 0).packet()
            mended.pts = packet.pts
            shown += decoder.decode(mended)
        shown += decoder.decode(None)
    assert len(shown) >= len(true) - whole_from
    assert all(abs(each.to_ndarray(format="gray") - true[each.pts]).mean() < 0.5 for each in shown)
