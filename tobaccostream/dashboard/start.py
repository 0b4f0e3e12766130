"""The first screen: choose what to count."""

import json
import secrets
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import streamlit as st

from tobaccostream.dashboard import watch
from tobaccostream.dashboard.text import plain
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike
from tobaccostream.sources import addresses
from tobaccostream.support.storage import bundled

SAMPLE, PATH, UPLOAD, PULL, PUSH = (
    "Sample flight",
    "File or folder",
    "Small upload",
    "Live address",
    "Drone pushes to me",
)


def show() -> None:
    st.title("Count tobacco plants")
    st.write("Each plant once, from drone video, photos or a live feed. Nothing leaves this computer.")
    for other in watch.under_way():
        if st.button(plain(f"Still counting {other.name}: watch it"), key=other.key):
            _open(other)

    with st.container(border=True):
        kind = st.radio("What to count", [SAMPLE, PATH, UPLOAD, PULL, PUSH], horizontal=True)
        source, files, truth = "", [], None
        if kind == SAMPLE:
            source, truth = str(bundled("samples") / "sample.mp4"), _sample_plants()
            st.write(f"A short rendered flight over {truth} plants, to see how it works.")
        elif kind == PATH:
            source = st.text_input("Path of a video, a photo or a folder", help="The .SRT beside a video is used too.")
        elif kind == UPLOAD:
            files = st.file_uploader("A short video with its .SRT, or some photos", accept_multiple_files=True)
        elif kind == PULL:
            hint = "rtsp://user:password@192.168.1.20:8554/streaming/live/1"
            source = st.text_input("Live address", type="password", placeholder=hint, autocomplete="off")
        else:
            source = _push_address()
        live = kind in (PULL, PUSH)
        record = live and st.checkbox("Record the feed")
        with st.expander("Boundary, scale, model and device (none is needed)"):
            left, middle, right = st.columns(3)
            boundary = left.text_input("Boundary file (Shapefile, GeoPackage, KML, KMZ or GeoJSON)", disabled=live)
            expected = left.number_input("Ground count to compare with", 1, value=truth)
            height = middle.number_input("Height above the crop, m", 0.5, value=None)
            row_spacing = middle.number_input("Row spacing, m", 0.1, value=None)
            model = right.selectbox("Model, or a training folder's path", catalogue.shipped(), accept_new_options=True)
            device = right.selectbox("Device", ["auto", "cpu", "cuda"])
        if not st.button("Start counting", type="primary"):
            return

    options = Options(
        model=model, device=device, boundary=None if live else boundary or None, expected=expected, height=height,
        row_spacing=row_spacing, listen=kind == PUSH, record=record,
    )  # fmt: skip
    if kind == PULL and not addresses.is_address(source):
        raise InputError("A live address starts with rtsp:// or rtmp://.")
    if kind != UPLOAD:
        _open(watch.start([source], options))
    uploads = TemporaryDirectory()
    sources: list[PathLike] = []
    for file in files:
        path = Path(uploads.name, Path(file.name.replace("\\", "/")).name)
        try:
            path.write_bytes(file.getvalue())
        except OSError as error:
            uploads.cleanup()
            raise InputError(
                f"The upload cannot be kept in {gettempdir()}: {error.strerror}. Give its path."
            ) from error
        sources += [path] * (path.suffix.lower() != ".srt")
    _open(watch.start(sources, options, uploads))


def _sample_plants() -> int:
    return int(json.loads((bundled("samples") / "sample.json").read_bytes())["plants"])


def _push_address() -> str:
    left, middle, right = st.columns(3)
    host = left.selectbox("Listen on this computer's address", [*addresses.own_hosts(), "127.0.0.1"])
    port = middle.number_input("Port", 1, 65535, 1935)
    key = right.text_input("Stream key", st.session_state.setdefault("stream_key", secrets.token_hex(4)))
    st.write("After starting, type this into the drone's app:")
    address = f"rtmp://{host}:{port}/live/{key}"
    st.code(address, None)
    return address


def _open(current: watch.Watch) -> None:
    st.query_params["run"] = current.key
    st.rerun()
