"""Try the models on pictures of your own: their scores, and Grad-CAM."""

from pathlib import Path
from typing import Any

import streamlit as st

from tobaccostream.dashboard import model_work, tasks
from tobaccostream.dashboard.model_facts import Scores
from tobaccostream.dashboard.text import plain
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.support.storage import typed_path

# OpenCV's inferno, which Grad-CAM lays over the picture.
COLOUR_KEY = """<div class="colour-key" role="img" aria-label="Colour key">
<span style="background: linear-gradient(90deg, #000004, #57106e, #bc3754, #f98e09, #fcffa4)"></span>
<small>Dark: nothing like a plant</small><small>Yellow: most like a plant</small></div>"""


def scoring(titles: dict[str, str]) -> dict[str, Scores] | None:
    """Every press reads the labels afresh. Return the scores of the last, once it has ended."""
    with st.form("scoring"):
        data = st.text_input("Path of a folder of pictures with YOLO, VOC or COCO labels, or of a dataset YAML")
        left, right = st.columns(2)
        chosen = _models(left, titles, list(titles))
        classes = right.text_input(
            "Classes that are tobacco, if the labels have several", placeholder="tobacco, seedling"
        )
        altered = st.checkbox("Also under glare, fog, blur, tilt and height, which takes about 20 times as long")
        if st.form_submit_button("Score", type="primary"):
            if not data.strip():
                raise InputError("Give the path of the labelled pictures.")
            picked = [each.strip() for each in classes.split(",") if each.strip()]
            _begin("scoring", model_work.score, typed_path(data), picked, _weights(chosen), altered)
    if not (scored := _outcome("scoring")):
        return None
    st.caption(f"Scored on {scored.pictures}, as they were at {scored.at:%H:%M:%S}. After a change, score again.")
    for warning in scored.warnings:
        st.warning(plain(warning))
    return {name: {"your pictures": result} for name, result in scored.results.items()}


def grad_cam(titles: dict[str, str]) -> None:
    st.write(
        "Grad-CAM colours the parts of a picture that make a model see plants. The bright parts should lie on your"
        " tobacco, and not on weeds, film or shadows."
    )
    with st.form("grad_cam"):
        left, right = st.columns(2)
        file = left.file_uploader("Upload a photo, or none for a frame of the sample")
        path = right.text_input("Or the photo's path")
        chosen = _models(right, titles, [catalogue.DEFAULT])
        if st.form_submit_button("Show Grad-CAM", type="primary"):
            picture = (file.name, file.getvalue()) if file else typed_path(path) if path.strip() else None
            _begin("grad_cam", model_work.explain, picture, _weights(chosen))
    if drawn := _outcome("grad_cam"):
        st.html(COLOUR_KEY)
        st.caption("Each picture has its own scale, so even one with no plants has a brightest part.")
        columns = st.columns(2)
        for number, (name, image) in enumerate(drawn.items()):
            columns[number % 2].image(image, plain(f"Grad-CAM of {name}"))


def _models(where: Any, titles: dict[str, str], default: list[str]) -> list[str]:
    def title(model: str) -> str:
        return titles.get(model, model)

    return list(where.multiselect("Models", titles, default, format_func=title, accept_new_options=True))


def _weights(chosen: list[str]) -> dict[str, Path]:
    """Name each by its folder, or by its whole path where two folders have one name."""
    if not chosen:
        raise InputError("Choose a model.")
    names = [Path(each).name for each in chosen]
    return {name if names.count(name) == 1 else each: catalogue.locate(each) for name, each in zip(names, chosen)}


def _begin(slot: str, work: Any, *arguments: Any) -> None:
    if earlier := tasks.find(st.session_state.get(f"{slot}_task")):
        earlier.stop()
    st.session_state[f"{slot}_task"] = tasks.start(work, *arguments, name="Trying the models").key


def _outcome(slot: str) -> Any:
    task = tasks.find(st.session_state.get(f"{slot}_task"))
    if task and task.running:
        _waiting(task)
        return None
    if task and task.error and not task.stopping:
        raise InputError(task.error)
    return task and task.result


@st.fragment(run_every=0.5)
def _waiting(task: tasks.Task) -> None:
    if not task.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(plain("Stopping…" if task.stopping else task.state or "Starting…"), icon="spinner")
        st.button("Stop", on_click=task.stop)
