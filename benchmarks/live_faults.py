"""Stream a video in real time through each fault of a link: `python benchmarks/live_faults.py VIDEO [FAULT...]`.

Each count should be within 2% of the file's, or be marked. The video should last over 20 s. Needs ffmpeg, and with
`--relay`, mediamtx, from which the feed is then read.
"""

import argparse
import json
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import av

import tobaccostream

FAULT_AT_S, FAULT_S = 8, 10
FAULTS = ("none", "drop", "killed", "stall", "pause", "late")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def packets(path: Path) -> int:
    with av.open(str(path)) as container:
        return sum(bool(packet.size) for packet in container.demux(video=0))


def sending(video: str, port: int, from_s: float) -> list[str]:
    skip = ["-ss", str(from_s)] if from_s else []
    url = f"rtmp://127.0.0.1:{port}/live/key"
    return ["ffmpeg", "-v", "quiet", "-nostdin", "-re", *skip, "-i", video, "-c", "copy", "-f", "flv", url]


def fly(video: str, fault: str, relay: str | None, folder: Path) -> None:
    """Count the feed into `folder`/out."""
    with ExitStack() as stack:

        def start(*call: str) -> subprocess.Popen[bytes]:
            quiet = subprocess.DEVNULL
            process = stack.enter_context(subprocess.Popen(call, cwd=folder, stdout=quiet, stderr=quiet))
            stack.callback(process.kill)
            return process

        port, rtsp_port = free_port(), free_port()
        source = [f"rtmp://127.0.0.1:{port}/live/key", *["--listen"] * (not relay)]
        if relay:
            places = {"rtmpAddress": f"127.0.0.1:{port}", "rtspAddress": f"127.0.0.1:{rtsp_port}"}
            settings = places | {"rtspTransports": ["tcp"], "hls": False, "webrtc": False, "srt": False}
            (folder / "mediamtx.yml").write_text(json.dumps(settings | {"paths": {"all_others": {}}}))
            start("mediamtx", "mediamtx.yml")
            time.sleep(1)
            source = [f"rtsp://127.0.0.1:{rtsp_port}/live/key"] if relay == "rtsp" else source
        if fault == "late" and relay:
            sender = start(*sending(video, port, 0))
            time.sleep(FAULT_AT_S)
        counter = start(sys.executable, "-m", "tobaccostream", *source, "--record", "--out", "out")
        if fault != "late" or not relay:
            time.sleep(4)
            sender = start(*sending(video, port, 0))
            time.sleep(FAULT_AT_S)
        if fault in ("drop", "killed"):
            sender.kill()
        if fault == "drop":
            time.sleep(FAULT_S)
            sender = start(*sending(video, port, FAULT_AT_S + FAULT_S))
        if stopped := {"stall": sender, "pause": counter}.get(fault):
            stopped.send_signal(signal.SIGSTOP)
            time.sleep(FAULT_S * (2 if fault == "pause" else 1.2))
            stopped.send_signal(signal.SIGCONT)
        sender.wait()
        time.sleep(1)
        counter.send_signal(signal.SIGINT)
        counter.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=lambda text: Path(text).resolve())
    parser.add_argument("faults", nargs="*", default=FAULTS, help=f"of {', '.join(FAULTS)} (default: all)")
    parser.add_argument("--relay", choices=["rtsp", "rtmp"])
    arguments = parser.parse_args()
    print(f"file: {tobaccostream.count(arguments.video).count} plants, {packets(arguments.video)} packets")
    for fault in arguments.faults:
        if fault == "late" and not arguments.relay:
            continue  # a push starts only when it is listened to
        with tempfile.TemporaryDirectory() as scratch:
            fly(str(arguments.video), fault, arguments.relay, Path(scratch))
            live, recordings = tobaccostream.reopen(Path(scratch, "out")), sorted(Path(scratch, "out").glob("*.ts"))
            again = tobaccostream.count(recordings)
            print(
                f"{fault}: {live.count} plants{'' if live.reliable else ' (marked)'};"
                f" {sum(map(packets, recordings))} packets recorded, which count"
                f" {again.count}{'' if again.reliable else ' (marked)'}"
            )
            for note in live.summary["unreliable_because"] + live.summary["warnings"][1:]:
                print(f"  {note}", flush=True)


if __name__ == "__main__":
    main()
