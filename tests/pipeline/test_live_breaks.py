"""A feed that breaks, stalls or outruns the computer: nothing that arrived is lost, and the rest is reported."""

import math
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg, free_port, summary_in, wait_for
from tests.streams import PASSWORD, REFRESH, Sender, mediamtx, packets_in, push, tags
from tobaccostream.detection.detector import Detector
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.job import Job
from tobaccostream.sources.feed.settings import SETTINGS

SAMPLE_FRAMES = 271


class Running:
    """A recorded live count in a thread."""

    def __init__(self, pool, url):
        self.url = url or f"rtmp://127.0.0.1:{free_port()}/live/key"
        self.counting = Counting(self.url, Options(listen=not url, record=True))
        self.live, self.updates = self.counting.footage, []
        self._done = pool.submit(self.updates.extend, Job(self.counting, "out").updates())

    def wait_until(self, words):
        wait_for(lambda: words in self.live.link)

    def ended(self):
        self.counting.stop()
        self._done.result(60)
        return self.updates[-1].survey


@pytest.fixture
def start():
    started = []
    with ThreadPoolExecutor() as pool:
        yield lambda url=None: started.append(Running(pool, url)) or started[-1]
        for each in started:
            each.counting.stop()


@pytest.fixture
def flight():
    """The sample's tags: its parameter sets, a picture each with a key frame every second, and an ending."""
    return tags("-i", SAMPLE, "-c", "copy")


@pytest.fixture
def busy(monkeypatch):
    """Holds the detector up until it is set."""
    free, detect = threading.Event(), Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *arguments: free.wait(60) and detect(*arguments))
    yield free
    free.set()


def breaks(survey):
    return " ".join(each for each in survey.summary["warnings"] if each.startswith("Breaks"))


def marks(survey):
    return " ".join(survey.summary["unreliable_because"])


def spans(running):
    return [pytest.approx((each.start_s, each.end_s), abs=0.05) for each in running.live.outages()]


def test_a_slow_computer_counts_everything_after_the_stop_and_shows_its_true_delay(start, flight, busy, counted):
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight[:30])
        wait_for(lambda: running.live.frames)
        first_sent = time.monotonic()
        sender.send(flight[30:])
    running.wait_until("finished")
    assert packets_in("out/recording-001.ts") == SAMPLE_FRAMES > running.live.frames and running.live.behind_s > 0
    running.counting.stop()
    time.sleep(1)
    held_s = time.monotonic() - first_sent
    busy.set()
    survey = running.ended()
    assert survey.count == pytest.approx(counted[0].count, rel=0.02) and survey.reliable and not breaks(survey)
    assert running.live.frames == SAMPLE_FRAMES and max(each.delay_s or 0 for each in running.updates) > held_s


def test_what_memory_cannot_hold_is_recorded_and_reported(start, flight, busy, monkeypatch):
    monkeypatch.setattr("tobaccostream.sources.feed.backlog.SETTINGS", replace(SETTINGS, backlog_bytes=150_000))
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight)
    running.wait_until("finished")
    busy.set()
    assert "from 0:0" in (listed := breaks(running.ended())) and "fell too far behind" in listed
    # A count that starts late takes its first frames late, which makes room for the last few.
    assert running.live.outages()[-1].end_s > 5 and packets_in("out/recording-001.ts") == SAMPLE_FRAMES


def test_a_sender_that_vanishes_leaves_a_break_to_the_end(start, flight):
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight[:62])
        wait_for(lambda: running.live.frames == 61)
        sender.process.kill()
    running.wait_until("link lost")
    survey = running.ended()
    assert breaks(survey) == "Breaks in the link: to the end from 0:02 (the link was lost)."
    assert spans(running) == [(2, math.inf)] and "The link was lost from 0:02 on." in marks(survey)
    assert "The link was lost from 0:02 on." in marks(tobaccostream.count("out/recording-001.ts"))


@pytest.mark.parametrize("flown_again", [True, False])
def test_a_break_marks_the_count_only_if_its_ground_is_not_flown_again(start, flight, counted, flown_again):
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight[:32])
        wait_for(lambda: running.live.frames == 31)
        sender.process.kill()
    time.sleep(2)
    with Sender(running.url) as sender:
        sender.send(flight if flown_again else flight[:1] + flight[211:])
    running.wait_until("finished")
    survey = running.ended()
    assert "from 0:01 (the link was down)" in breaks(survey) and survey.reliable == flown_again
    assert (survey.count == pytest.approx(counted[0].count, rel=0.02)) == flown_again
    assert flown_again or "The link was down from 0:01 to" in marks(survey)


@pytest.mark.parametrize(("resumed_at", "whole_s"), [(130, 5), (39, 2)])
def test_dropped_packets_are_a_break_until_the_next_whole_picture(start, flight, resumed_at, whole_s):
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight[:32] + flight[resumed_at:160])
    running.wait_until("finished")
    listed = f"Breaks in the link: for {whole_s - 1}.0 s from 0:01 (pictures were dropped on the way)."
    assert breaks(running.ended()) == listed and spans(running) == [(1, whole_s)]


@pytest.mark.parametrize("resumed_at", [211, 200], ids=["at a key frame", "between key frames"])
def test_a_sender_whose_stamps_hide_what_it_dropped_is_marked(start, flight, counted, resumed_at):
    sent = [tag._replace(time_s=number / 30) for number, tag in enumerate(flight[:32] + flight[resumed_at:])]
    running = start()
    with Sender(running.url) as sender:
        sender.send(sent[:32])
        wait_for(lambda: running.live.frames == 31)
        running.live.receiver.clock.arrived -= 6  # as if it had been silent for that long
        sender.send(sent[32:])
    running.wait_until("finished")
    survey = running.ended()
    assert survey.count < 0.9 * counted[0].count and "from 0:01 to 0:0" in marks(survey)


def test_pictures_skipped_before_encoding_cost_no_more_than_themselves(start):
    skipping = ["-vf", "select='not(between(n,31,59))'", "-vsync", "vfr", "-preset", "ultrafast", "-g", 999]
    sent = tags("-t", 3, "-i", SAMPLE, *skipping, "-c:v", "libx264")
    running = start()
    with Sender(running.url) as sender:
        sender.send(sent)
    running.wait_until("finished")
    running.ended()
    assert spans(running) == [(1, 2)]


@pytest.mark.parametrize("flew_on", [True, False], ids=["freeze", "hover"])
def test_a_still_picture_is_a_break_only_if_the_next_is_elsewhere(start, flew_on):
    still = "select='not(between(n,10,99))',fps=30" if flew_on else "loop=90:1:10,setpts=N/30/TB"
    sent = tags("-i", SAMPLE, "-vf", still, "-t", 4, "-c:v", "libx264", "-preset", "ultrafast", "-g", 30)
    running = start()
    with Sender(running.url) as sender:
        sender.send(sent)
    running.wait_until("finished")
    assert ("(the picture froze)" in breaks(running.ended())) == flew_on
    assert [(each.start_s, each.end_s) for each in running.live.outages()] == [
        pytest.approx((0.3, 3.4), abs=0.2)
    ] * flew_on


def test_a_silent_sender_is_waited_for_and_the_pilot_is_told(start, flight, counted):
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight[:20])
        wait_for(lambda: running.live.frames == 19)
        time.sleep(10)
        assert "hover" in running.live.link
        sender.send(flight[20:])
    running.wait_until("finished")
    survey = running.ended()
    assert sender.process.returncode == 0 and packets_in("out/recording-001.ts") == SAMPLE_FRAMES
    assert survey.count == pytest.approx(counted[0].count, rel=0.02) and survey.reliable
    assert re.search(r"for 1\d\.\d s from 0:01 \(pictures were held up\)", breaks(survey))


def test_a_second_sender_takes_over_only_from_one_that_is_silent(start, flight):
    running = start()
    with Sender(running.url) as first:
        first.send(flight[:30])
        wait_for(lambda: running.live.frames)
        with Sender(running.url) as second:
            second.send(flight[:15])
            first.send(flight[30:], speed=1.5)
        wait_for(lambda: running.live.frames == SAMPLE_FRAMES)
        with Sender(running.url) as third:
            third.send(flight[:31])
        running.wait_until("finished")
    assert "from 0:09 (the link was down)" in breaks(running.ended())
    assert [packets_in(each) for each in sorted(Path("out").glob("*.ts"))] == [SAMPLE_FRAMES, 30]


def test_joining_a_running_stream_counts_no_grey_picture_and_its_recording_counts_again(start, spawn):
    there_and_back = "fps=15,scale=960:540,split[a][b];[b]reverse[c];[a][c]concat"
    ffmpeg("-i", SAMPLE, "-filter_complex", there_and_back, *REFRESH, "loop.mp4")
    mediamtx(spawn, port := free_port())
    push(spawn, f"rtsp://127.0.0.1:{port}/live", "loop.mp4", before=("-stream_loop", -1), speed=3)
    time.sleep(1.3)
    running = start(f"rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/live")
    wait_for(lambda: running.live.frames > SAMPLE_FRAMES + 60)
    survey, whole = running.ended(), tobaccostream.count("loop.mp4").count
    assert survey.count == pytest.approx(whole, rel=0.02) and survey.summary["stretches"] == 1 and not breaks(survey)
    assert not any(each.advice for each in running.updates)
    assert packets_in("out/recording-001.ts") == running.live.frames
    assert tobaccostream.count("out/recording-001.ts").count == pytest.approx(whole, rel=0.02)


@pytest.mark.parametrize("hovers", [True, False])
def test_a_servers_feed_is_marked_only_if_it_begins_or_ends_on_the_move(start, spawn, hovers):
    shape = "tpad=240:45:clone:clone" if hovers else "setpts=2*PTS"
    ffmpeg(
        "-t", 2, "-i", SAMPLE, "-vf", f"scale=960:540,{shape}", "-r", 30, "-preset", "ultrafast", "-g", 15, "leg.mp4"
    )
    mediamtx(spawn, port := free_port())
    running = start(f"rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/live")
    push(spawn, f"rtsp://127.0.0.1:{port}/live", "leg.mp4", speed=3 if hovers else 1)
    running.wait_until("the server ended the feed")
    survey = running.ended()
    assert survey.reliable == hovers and not breaks(survey)
    assert hovers or "The server sent nothing from 0:0" in marks(survey)


def test_a_feed_that_never_gives_a_whole_picture_says_so(start, flight):
    running = start()
    with Sender(running.url) as sender:
        sender.send(flight[:1] + flight[3:30])
        running.wait_until("waiting for a whole picture")
    survey = running.ended()
    assert survey.count == 0 and "never gave a whole picture" in survey.summary["unreliable_because"][0]


@pytest.mark.parametrize(
    ("scheme", "server", "words"),
    [
        ("rtsp", "closed", "nothing listens on port"),
        ("rtmp", "closed", "add --listen"),
        ("rtmp", "mute", "nothing answered within"),
        ("rtsp", "mute", "Check the"),
        ("rtsp", "empty", "no stream by that name"),
    ],
)
def test_a_dead_address_says_what_happened_and_what_to_check(monkeypatch, spawn, scheme, server, words):
    monkeypatch.setattr("tobaccostream.sources.feed.puller.SETTINGS", replace(SETTINGS, open_s=0.5, first_contact_s=0))
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        port = own.getsockname()[1]
        if server == "mute":
            own.listen()
        elif server == "empty":
            monkeypatch.setattr("tobaccostream.sources.feed.puller.SETTINGS", replace(SETTINGS, first_contact_s=0))
            mediamtx(spawn, port := free_port())
        with pytest.raises(InputError, match=words) as refusal:
            tobaccostream.count(f"{scheme}://pilot:{PASSWORD}@127.0.0.1:{port}/live/a")
    assert not re.search("secret|immediate exit|invalid data", str(refusal.value), re.IGNORECASE)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_failed_interim_save_and_a_full_disk_under_the_recording_do_not_end_the_count(start, flight, monkeypatch):
    tried = threading.Event()

    def broken():
        tried.set()
        raise IndexError

    monkeypatch.setattr(Counting, "snapshot", lambda _: broken)
    running = start()
    Path("out/recording-001.ts").symlink_to("/dev/full")
    with Sender(running.url) as sender:
        sender.send(flight[:60])
        assert tried.wait(60)
        sender.send(flight[60:])
    running.wait_until("finished")
    survey = running.ended()
    assert summary_in(Path("out"))["count"] == survey.count > 200 and Path("out/report.html").exists()
    assert "recording-001.ts stopped early: No space left" in " ".join(survey.summary["warnings"])
