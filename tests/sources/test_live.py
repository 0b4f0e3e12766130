import csv
import signal
import socket
import sys
import threading
from pathlib import Path

import pytest

import tobaccostream
from tests.conftest import COMMAND, SAMPLE, ffmpeg, free_port, summary_in, wait_for
from tests.streams import PASSWORD, REFRESH, Sender, mediamtx, packets_in, push, tags
from tobaccostream.cli import main
from tobaccostream.errors import InputError
from tobaccostream.sources import addresses

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
SAMPLE_FRAMES = 271


def log():
    return Path("log").read_text()


def counting(spawn, *arguments):
    with Path("log").open("w") as file:
        process = spawn(*COMMAND, *arguments, "--out", "out", stdout=file, stderr=file)
    wait_for(lambda: "Counting on" in log() or process.poll() is not None)
    return process


def ended(process):
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0, log()
    return summary_in(Path("out"))


def listener(spawn, *arguments):
    url = f"rtmp://127.0.0.1:{free_port()}/live/key42"
    process = counting(spawn, url, "--listen", *arguments)
    assert f"stream to {url}" in log()
    return process, url


def test_a_push_counts_as_its_file_does_and_only_with_the_key(spawn, counted):
    process, url = listener(spawn, "--record")
    assert push(spawn, url.replace("key42", "key43")).wait(60) != 0
    wait_for(lambda: "stream key is wrong. It sent “key43”" in log())
    with socket.create_connection(("127.0.0.1", addresses.Address(url).port)):  # an idle stranger blocks nobody
        assert push(spawn, url, speed=20).wait(60) == 0
    wait_for(lambda: "the sender has finished" in log())
    summary = ended(process)
    assert summary["count"] == pytest.approx(counted[0].count, rel=0.02) and summary["reliable"]
    assert "link" not in log() and packets_in("out/recording-001.ts") == SAMPLE_FRAMES
    assert "The feed is recorded in recording-001.ts, beside this result." in summary["warnings"]
    assert "key42" not in str(summary) and tobaccostream.count("out/recording-001.ts").count == counted[0].count


def test_a_stall_a_restart_a_new_resolution_and_no_key_frames_keep_the_same_plants(spawn, counted):
    ffmpeg("-ss", 3, "-i", SAMPLE, "-vf", "scale=960:540", *REFRESH, "second.flv")
    process, url = listener(spawn)
    with Sender(url) as first:
        first.send(tags("-t", 4.5, "-i", SAMPLE, "-c", "copy")[:-1])
        wait_for(lambda: "Feed: connected\n" in log())
        assert push(spawn, url, "second.flv", speed=20).wait(60) == 0
        wait_for(lambda: "the sender has finished" in log())
    summary = ended(process)
    assert summary["count"] == pytest.approx(counted[0].count, rel=0.02) and summary["stretches"] == 1


def test_broken_packets_backward_time_and_phantom_audio(spawn, counted):
    sent = tags("-i", SAMPLE, *REFRESH)
    sent[150:] = [tag._replace(time_s=tag.time_s - 4) for tag in sent[150:]]
    for number in range(67, len(sent), 70):
        body = sent[number].body
        sent[number] = sent[number]._replace(body=body[: len(body) // 2].ljust(len(body), b"\0"))
    process, url = listener(spawn)
    with Sender(url) as sender:
        sender.send(sent)
    wait_for(lambda: "the sender has finished" in log())
    assert ended(process)["count"] == pytest.approx(counted[0].count, rel=0.04) and "Breaks" not in log()


def test_a_paused_process_loses_nothing_and_a_closed_terminal_saves_it(spawn):
    sent = tags("-i", SAMPLE, "-frames:v", 105, "-c", "copy")
    process, url = listener(spawn, "--record")
    with Sender(url) as sender:
        sender.send(sent[:15], speed=1)
        wait_for(lambda: "Feed: connected\n" in log())
        process.send_signal(signal.SIGSTOP)
        waking = threading.Timer(3.5, lambda: [process.send_signal(each) for each in (signal.SIGHUP, signal.SIGCONT)])
        waking.start()
        sender.send(sent[15:], speed=1)
    assert process.wait(60) == 0, log()
    summary = summary_in(Path("out"))
    assert summary["count"] == pytest.approx(tobaccostream.count("tags.flv").count, rel=0.02) and summary["reliable"]
    assert packets_in("out/recording-001.ts") == 105


def test_a_push_as_dji_fly_makes_it(spawn, shared):
    ffmpeg("-t", 2, "-i", SAMPLE, "-c", "copy", "short.mp4")
    process, url = listener(spawn, "--record")
    habits = [addresses.Address(url).port, "key42", "--late", 1.5, "--empty-units"]
    assert spawn(sys.executable, shared.parent / "exam" / "push.py", "short.mp4", *habits).wait(60) == 0
    summary, whole = ended(process), tobaccostream.count("short.mp4").count
    assert summary["count"] == pytest.approx(whole, rel=0.02) and "link" not in log() and "firewall" not in log()
    assert tobaccostream.count("out/recording-001.ts").count == pytest.approx(whole, rel=0.02)


def test_kill_9_leaves_a_recent_whole_result(spawn):
    process, url = listener(spawn)
    push(spawn, url)
    wait_for(lambda: Path("out/summary.json").exists() and summary_in(Path("out"))["count"] > 150)
    process.kill()
    process.wait()
    with Path("out/plants.csv").open(newline="") as file:
        assert len(list(csv.DictReader(file))) > 150
    assert not tobaccostream.reopen("out").complete


def test_rtsp_with_a_password_through_a_server_that_is_killed_mid_flight(spawn, counted):
    port = free_port()
    server, url = mediamtx(spawn, port), f"rtsp://127.0.0.1:{port}/streaming/live/1"
    ffmpeg(
        "-i", SAMPLE, "-vf", "tpad=3:start_mode=clone:start_duration=3", "-preset", "ultrafast", "-g", 30, "hover.mp4"
    )
    sender = push(spawn, url, "hover.mp4", before=("-stream_loop", 0))
    with pytest.raises(InputError, match="password was refused") as refusal:
        tobaccostream.count(url.replace("//", "//pilot:wrong-secret@"))
    assert "wrong-secret" not in str(refusal.value)
    sender.kill()

    process = counting(spawn, url.replace("//", f"//pilot:{PASSWORD}@"))
    push(spawn, url, "hover.mp4")
    wait_for(lambda: Path("out/summary.json").exists() and summary_in(Path("out"))["count"] > 150)
    server.kill()
    wait_for(lambda: "the server ended the feed" in log())
    mediamtx(spawn, port)
    push(spawn, url, "hover.mp4", before=("-ss", 2), speed=2.5).wait(60)
    summary = ended(process)
    assert summary["count"] == pytest.approx(counted[0].count, rel=0.02) and "Breaks in the link" in log()
    assert not any(b"very-secret" in path.read_bytes() for path in (Path("log"), *Path("out").iterdir()))


def test_a_duration_with_no_sender_writes_nothing(capsys):
    assert main([f"rtmp://127.0.0.1:{free_port()}/live/key", "--listen", "--duration", "0.5"]) == 2
    assert "No picture arrived" in capsys.readouterr().err and not list(Path().iterdir())
