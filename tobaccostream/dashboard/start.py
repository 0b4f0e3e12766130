"""The first screen: choose what to count."""

import json
import re
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tobaccostream.dashboard import batches, choice, links, live_form, option_fields, uploads, watch
from tobaccostream.dashboard.text import open_run, plain
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.sources import addresses
from tobaccostream.support.storage import bundled, typed_path

SAMPLE, PATH, UPLOAD, PULL, PUSH = KINDS = (
    "Sample flight",
    "File or folder",
    "Small upload",
    "Live address",
    "Drone pushes to me",
)
STARTING = "starting"
PATH_HELP = (
    "To copy a path on Windows, right-click the files and choose “Copy as path”. On a Mac, press Option-Command-C."
    " Put each of several paths in quotes."
)
_QUOTED_PATHS = re.compile(r'(\s*"[^"]+"\s*)+')


def show() -> None:
    if choice.is_open():
        choice.show()
        return
    st.title("Count tobacco plants", anchor=False)
    st.write("Each plant once, from drone video, photos, an orthomosaic or a live feed. Nothing leaves this computer.")
    _under_way()
    if "kind" not in st.session_state:  # the form is new, so no earlier press is meant for it
        st.session_state[STARTING] = False

    with st.container(border=True):
        kind = st.radio("What to count", KINDS, horizontal=True, key="kind")
        pushed = live_form.push() if kind == PUSH else None  # outside the form, as its address follows each field
        # A form's button waits for the uploads in it and takes its fields as typed, so none is left out or stale.
        with st.form("start", border=False, enter_to_submit=False):
            source, record = pushed or _source(kind)
            label = "A short video with its .SRT, photos or an orthomosaic, and any boundary"
            files = st.file_uploader(label, accept_multiple_files=True) if kind == UPLOAD else []
            fields = option_fields.show(
                live=kind in (PULL, PUSH), expected=_sample_plants() if kind == SAMPLE else None
            )
            pressed = st.form_submit_button("Start counting", type="primary", on_click=_note_the_press)
    if pressed or st.session_state.get(STARTING):
        try:
            with st.spinner("Opening the footage…"):
                _start(kind, source, files, replace(fields.options(), listen=kind == PUSH, record=record))
        except Exception:
            st.session_state[STARTING] = False
            raise


def _note_the_press() -> None:
    """Any click while the footage is being opened runs the page afresh, and that run must go on with the start."""
    st.session_state[STARTING] = True


def _under_way() -> None:
    counting = [(each.name, each.key) for each in watch.under_way()]
    for name, key in counting + [(f"the batch {out.name}", links.key(out)) for out in batches.under_way()]:
        if st.button(plain(f"Still counting {name}: watch it"), key=key):
            open_run(key)


def _source(kind: str) -> tuple[str, bool]:
    """Return the path or address, and whether to record it."""
    if kind == SAMPLE:
        st.write(f"A short rendered flight over {_sample_plants()} plants, to see how it works.")
        return str(bundled("samples") / "sample.mp4"), False
    if kind == PATH:
        typed = st.text_input("Path of a video, a photo, an orthomosaic or a folder", help=PATH_HELP)
        st.caption("The .SRT with a video's name is used too. A folder may hold one flight, or a whole season.")
        return typed, False
    return live_form.pull() if kind == PULL else ("", False)


def _start(kind: str, source: str, uploaded: list[UploadedFile], options: Options) -> None:
    if kind in (PULL, PUSH):
        if not addresses.is_address(source):
            raise InputError("A live address starts with rtsp:// or rtmp://.")
        open_run(watch.start([source], options).key)
    if addresses.is_address(source):
        raise InputError(f"That is a live feed's address. Give it under “{PULL}”.")
    if kind == UPLOAD:
        files = uploads.keep((file.name, file.getvalue()) for file in uploaded)
    else:
        files = uploads.named(typed_paths(source))
    if not files.footage:
        raise InputError("There is no video, photo or orthomosaic to count. Give one too.")
    choice.count(files.footage, replace(options, boundary=uploads.one_boundary(options.boundary, files.boundary)))


def typed_paths(typed: str) -> list[Path]:
    if not typed.strip(' "'):
        raise InputError("Give the path of a video, a photo, an orthomosaic or a folder.")
    several = re.findall(r'"([^"]+)"', typed) if _QUOTED_PATHS.fullmatch(typed) else [typed]
    return [typed_path(each) for each in several]


def _sample_plants() -> int:
    return int(json.loads((bundled("samples") / "sample.json").read_bytes())["plants"])
