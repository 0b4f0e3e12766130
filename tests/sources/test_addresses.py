"""A live address is used whole, and shown without its secrets, in whatever form it holds them."""

import random
import subprocess
from pathlib import Path, PureWindowsPath

import pytest

from tests.conftest import COMMAND, free_port, wait_for
from tests.streams import PASSWORD, mediamtx, push
from tobaccostream.cli import main
from tobaccostream.errors import InputError
from tobaccostream.sources.addresses import Address, without_secrets
from tobaccostream.sources.feed.gate import Gate

FORMS = [
    "rtsp://me:{}@HOST/live/1",
    "rtsp://HOST/user=admin_password={}_channel=1_stream=0.sdp",
    "rtsp://HOST/user=admin&password={}&channel=1&stream=0.sdp?real_stream",
    "rtsp://me:pw@HOST/cam/realmonitor?channel=1&token={}",
    "rtsp://HOST/live;pwd={}",
    "rtmp://HOST/live?user=me&pass={}/stream",
]
TOKEN_FORMS = ["rtsps://HOST/{}?enableSrtp", "rtsp://HOST/live/admin/{}/1", "rtmp://HOST/{}/one", "rtmp://HOST/live/{}"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://me:p@ss/w#rd@10.0.0.2:8554/live/1", "rtsp://10.0.0.2:8554/live/1"),
        ("rtsp://me:12/34@host/Streaming/Channels/101", "rtsp://host/Streaming/Channels/101"),
        (' "RTSP://host/a?token=secret" ', "rtsp://host/a"),
        ("rtsp://[::1]:554/user=admin_password=P@ss_channel=1.sdp", "rtsp://[::1]:554/***"),
        ("rtmp://host:1935/live/secret", "rtmp://host:1935/live"),
        ("rtmp://host:1935/live/secret/", "rtmp://host:1935/live"),
    ],
)
def test_an_address_is_shown_without_its_secrets(text, shown):
    assert Address(text).shown == shown
    assert without_secrets(f"No feed at {shown}: wait.") == f"No feed at {shown}: wait."


@pytest.mark.parametrize("form", FORMS + TOKEN_FORMS)
def test_no_part_of_a_secret_is_shown_and_the_host_is_still_found(form):
    chance = random.Random(1)
    for _ in range(200):
        signs = "-_." if form in TOKEN_FORMS else "@:/#!$-_."
        secret = "Zq" + "".join(chance.choice(signs) + "Zq" for _ in range(chance.randrange(4)))
        host, port = chance.choice(["127.0.0.1", "camera.test"]), chance.choice(["", ":8554"])
        text = form.replace("HOST", host + port).format(secret)
        assert Address(text).host == host, text
        assert "Zq" not in Address(text).shown, text
        for written in (text, Path(text), PureWindowsPath(text)):
            assert "Zq" not in without_secrets(f"{written} does not exist."), written


def test_a_password_is_in_no_error(capsys):
    mistyped = "http://me:secret@127.0.0.1/a", "rtsp://me:secret@:x/a", "rtsp:/me:secret@127.0.0.1/a"
    misplaced = [[command, "rtsp://127.0.0.1/pw=secret"] for command in ("sample", "batch", "remap", "telemetry")]
    for arguments in (*([each] for each in mistyped), ["sample", "rtsp://me:se cret@a/b"], *misplaced):
        assert main(arguments) == 2 and "cret" not in capsys.readouterr().err


def test_a_secret_in_the_path_is_in_no_file_name_or_log(spawn):
    port, path = free_port(), "admin_Zq7hush_1.sdp"
    mediamtx(spawn, port)
    push(spawn, f"rtsp://127.0.0.1:{port}/{path}", before=("-stream_loop", -1))
    call = [*COMMAND, f"rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/{path}", "--duration", "2", "--record", "--verbose"]
    done = wait_for(lambda: (ran := subprocess.run(call, capture_output=True)).returncode == 0 and ran)
    written = [each for folder in Path().glob("live-*") for each in folder.iterdir()]
    assert b"look 0: rtsp://127.0.0.1" in done.stderr and len(written) > 5
    assert b"Zq7hush" not in b"".join([done.stdout, done.stderr, *map(bytes, written), *map(Path.read_bytes, written)])


@pytest.mark.parametrize("key", ["my key", "a#b", "field.flv"])
def test_a_key_that_no_app_can_send_is_refused(key):
    with pytest.raises(InputError, match="Use letters and digits"):
        Gate(Address(f"rtmp://127.0.0.1:{free_port()}/live/{key}"))
