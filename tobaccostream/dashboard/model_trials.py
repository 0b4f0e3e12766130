"""Try the models on pictures of your own: score them, train them, and see where they look."""

from pathlib import Path
from typing import Any

import streamlit as st

from tobaccostream.dashboard import model_work, tasks
from tobaccostream.dashboard.model_facts import Scores
from tobaccostream.dashboard.remedies import CHECK_AND_TEACH
from tobaccostream.dashboard.text import plain
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.support.storage import typed_path

TRAINING = "training on labels"
# OpenCV's inferno, which Grad-CAM lays over the picture.
COLOUR_KEY = """<div class="colour-key" role="img" aria-label="Colour key">
<span style="background: linear-gradient(90deg, #000004, #57106e, #bc3754, #f98e09, #fcffa4)"></span>
<small>Dark: nothing like a plant</small><small>Yellow: most like a plant</small></div>"""


def scoring(titles: dict[str, str]) -> dict[str, Scores] | None:
    """Every press reads the labels afresh. Return the scores of the last, once it has ended."""
    with st.form("scoring"):
        path, classes = _labelled_pictures()
        chosen = _models(st, titles, list(titles))
        altered = st.checkbox("Also under glare, fog, blur, tilt and height, which takes about 20 times as long")
        if st.form_submit_button("Score", type="primary"):
            _begin("scoring", model_work.score, _required(path), classes, _weights(chosen), altered)
    if not (scored := _outcome(_own_task("scoring"))):
        return None
    st.caption(f"Scored on {scored.pictures}, as they were at {scored.at:%H:%M:%S}. After a change, score again.")
    for warning in scored.warnings:
        st.warning(plain(warning))
    return {name: {"your pictures": result} for name, result in scored.results.items()}


def training(titles: dict[str, str]) -> None:
    """It takes minutes, so it belongs to the server and not to the tab, and only one runs at a time."""
    st.write(f"For pictures that were labelled in another program. Without any, open a run and use {CHECK_AND_TEACH}.")
    with st.form("training"):
        path, classes = _labelled_pictures()
        left, right = st.columns(2)
        base = left.selectbox("Start from", titles, format_func=titles.__getitem__)
        minutes = right.number_input("Minutes", value=10.0, step=1.0, format="%g")
        if st.form_submit_button("Train", type="primary"):
            asked = _required(path), classes, catalogue.locate(base), minutes
            tasks.start(model_work.fine_tune, *asked, name="a training", same=TRAINING)
    if not (state := _outcome(tasks.latest(TRAINING))):
        return
    if state.get("kept_old"):
        st.warning("Training made it no better. Check the labels, add more, or train longer.")
    else:
        st.success(plain(f"It is trained. Choose {state['folder'].name} on the Count page to count with it."))
    if "before" in state:
        errors = f"{state['before']['relative_error']:+.1%} before, and {state['relative_error']:+.1%} after"
        st.write(f"On the pictures that it did not train on, the count was off by {errors}.")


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
    if drawn := _outcome(_own_task("grad_cam")):
        st.html(COLOUR_KEY)
        st.caption("Each picture has its own scale, so even one with no plants has a brightest part.")
        columns = st.columns(min(len(drawn), 2))
        for number, (name, image) in enumerate(drawn.items()):
            columns[number % 2].image(image, plain(f"Grad-CAM of {name}"), width="stretch")


def _labelled_pictures() -> tuple[str, list[str]]:
    left, right = st.columns([3, 2])
    path = left.text_input("Path of a folder of pictures with YOLO, VOC or COCO labels, or of a dataset YAML")
    classes = right.text_input("Classes that are tobacco, if the labels have several", placeholder="tobacco, seedling")
    return path, [each.strip() for each in classes.split(",") if each.strip()]


def _required(path: str) -> Path:
    if not path.strip():
        raise InputError("Give the path of the labelled pictures.")
    return typed_path(path)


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
    if earlier := _own_task(slot):
        earlier.stop()
    st.session_state[f"{slot}_task"] = tasks.start(work, *arguments, name="a trial of the models").key


def _own_task(slot: str) -> tasks.Task | None:
    return tasks.find(st.session_state.get(f"{slot}_task"))


def _outcome(task: tasks.Task | None) -> Any:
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
