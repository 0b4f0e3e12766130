"""The fields of a live count. Those of a push are kept between visits, as the drone's app keeps the address too."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import platformdirs
import streamlit as st

from tobaccostream.dashboard.text import plain
from tobaccostream.errors import InputError
from tobaccostream.sources import addresses
from tobaccostream.support.storage import replacing

LOOPBACK = "127.0.0.1"
RECORD = "Record the feed"
GOOD_KEY = re.compile(r"[A-Za-z0-9_-]{1,64}")  # every app sends these as they were typed
BAD_KEY = "A stream key is 1 to 64 letters (A to Z), digits, - or _, with no spaces. Apps do not send others as typed."


@dataclass(frozen=True)
class Push:
    host: str = ""
    port: int = addresses.PORTS["rtmp"]
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    record: bool = False


def pull() -> tuple[str, bool]:
    """Return the address, which is kept nowhere as it may hold a password, and whether to record."""
    hint = "rtsp://user:password@192.168.1.20:8554/streaming/live/1"
    address = st.text_input("Live address", type="password", placeholder=hint, autocomplete="off")
    return address, st.checkbox(RECORD)


def push() -> tuple[str, bool]:
    """Return the address to listen on, and whether to record. Raise InputError for a key that cannot work."""
    kept, networks = _kept(), addresses.own_hosts()
    before, hosts = kept or Push(), [*networks, LOOPBACK]
    if before.host and before.host not in hosts:
        st.session_state["host_in_the_app"] = before.host
    for name, value in asdict(before).items():
        st.session_state.setdefault(f"push_{name}", value)
    if st.session_state["push_host"] not in hosts:
        st.session_state["push_host"] = hosts[0]
    left, middle, right = st.columns(3)
    chosen = Push(
        left.selectbox("Listen on this computer's address", hosts, key="push_host"),
        middle.number_input("Port", 1, 65535, key="push_port"),
        right.text_input("Stream key", key="push_key").strip(),
        st.checkbox(RECORD, key="push_record"),
    )
    if not GOOD_KEY.fullmatch(chosen.key):
        raise InputError(BAD_KEY)
    if not networks:
        st.warning("This computer is on no network, so no drone can reach it. Join the controller's Wi-Fi, and reload.")
    elif (in_the_app := st.session_state.get("host_in_the_app", chosen.host)) != chosen.host:
        st.warning(plain(f"This computer's address is no longer {in_the_app}. Change it in the drone's app too."))
    lasting = chosen if networks else replace(chosen, host=before.host)  # loopback was no choice
    if lasting != kept:
        _keep(lasting)
    address = f"rtmp://{chosen.host}:{chosen.port}/live/{chosen.key}"
    st.write("Type this into the drone's app. It stays the same next time.")
    st.code(address, None, wrap_lines=True)
    return address, chosen.record


def _file() -> Path:
    return platformdirs.user_config_path("tobaccostream") / "push.json"


def _kept() -> Push | None:
    """Return None if the file is missing or spoilt."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        saved = json.loads(_file().read_bytes())
        if 0 < saved["port"] < 65536:
            return Push(str(saved["host"]), int(saved["port"]), str(saved["key"]), bool(saved["record"]))
    return None


def _keep(settings: Push) -> None:
    try:
        _file().parent.mkdir(parents=True, exist_ok=True)
        with replacing(_file()) as partial:
            partial.touch(0o600)
            partial.write_text(json.dumps(asdict(settings)))
    except OSError as error:
        st.warning(plain(f"These settings cannot be kept for next time in {_file().parent}: {error.strerror}."))
