"""Real senders and a real server, on loopback."""

import subprocess
from pathlib import Path

from tests.conftest import SAMPLE, listening, program, wait_for

PASSWORD = "very-secret#t@pw"


def push(spawn, url, source=SAMPLE, before=(), after=("-c", "copy")):
    form = ["-f", "flv"] if url.startswith("rtmp") else ["-f", "rtsp", "-rtsp_transport", "tcp"]
    return spawn(program("ffmpeg"), "-v", "quiet", "-re", *before, "-i", source, *after, *form, url)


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
