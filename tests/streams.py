"""Real senders and a real server, on loopback."""

import io
import math
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import av

from tests.conftest import SAMPLE, ffmpeg, listening, program, wait_for

PASSWORD = "very-secret#t@pw"
AUDIO, VIDEO = 8, 9
REFRESH = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-intra-refresh", 1, "-g", 30]


def push(spawn, url, source=SAMPLE, before=(), after=("-c", "copy"), speed=1):
    form = ["-f", "flv"] if url.startswith("rtmp") else ["-f", "rtsp", "-rtsp_transport", "tcp"]
    return spawn(program("ffmpeg"), "-v", "quiet", "-readrate", speed, *before, "-i", source, *after, *form, url)


class Tag(NamedTuple):
    """A part of an FLV file, which is what RTMP carries."""

    kind: int
    time_s: float
    body: bytes

    @property
    def is_picture(self):
        return self.kind == VIDEO and self.body[1] == 1


def tags(*arguments):
    """Return the sound and pictures of the FLV file that ffmpeg makes from these arguments."""
    ffmpeg(*arguments, "tags.flv")
    flv, found = io.BytesIO(Path("tags.flv").read_bytes()[13:]), []
    while header := flv.read(11):
        found.append(Tag(header[0], int.from_bytes(header[4:7]) / 1000, flv.read(int.from_bytes(header[1:4]) + 4)[:-4]))
    return [tag for tag in found if tag.kind in (AUDIO, VIDEO)]


class Sender:
    """FFmpeg's RTMP client, given tags to send as they are and when the test likes."""

    def __init__(self, url):
        raw = ["-f", "data", "-raw_packet_size", "65536", "-i", "-", "-map", "0", "-c", "copy", "-flush_packets", "1"]
        call = [program("ffmpeg"), "-v", "quiet", "-probesize", "32", *raw, "-f", "data", url]
        self.process = subprocess.Popen(call, stdin=subprocess.PIPE, bufsize=0)
        self.process.stdin.write(b"FLV\1\5\0\0\0\x09\0\0\0\0")  # announces sound, whether or not any comes

    def send(self, sent, speed=math.inf):
        for before, tag in zip([sent[0], *sent], sent):
            time.sleep(min(max(tag.time_s - before.time_s, 0), 0.1) / speed)
            header = bytes([tag.kind]) + len(tag.body).to_bytes(3) + round(tag.time_s * 1000).to_bytes(3) + bytes(4)
            self.process.stdin.write(header + tag.body + (11 + len(tag.body)).to_bytes(4))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Say goodbye, unless the test has killed the sender."""
        self.process.stdin.close()
        self.process.wait(60)


def packets_in(path):
    with av.open(str(path)) as container:
        return sum(bool(packet.size) for packet in container.demux(video=0))


def mediamtx(spawn, port):
    """Serve RTSP, where anyone may publish and reading needs the password."""
    Path("mediamtx.yml").write_text(
        f"""
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - {{user: any, permissions: [{{action: publish}}]}}
  - {{user: pilot, pass: "{PASSWORD}", permissions: [{{action: read}}]}}
paths: {{all_others: {{}}}}
"""
    )
    server = spawn(program("mediamtx"), "mediamtx.yml", stdout=subprocess.DEVNULL)
    wait_for(lambda: listening(port))
    return server
