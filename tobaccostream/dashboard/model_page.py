"""Models side by side, their results by condition, and Grad-CAM."""

from pathlib import Path
from typing import Any

import streamlit as st

from tobaccostream.dashboard.text import plain
from tobaccostream.detection import catalogue
from tobaccostream.support.storage import bundled, typed_path

FIGURES = {
    "map50": "mAP50", "map50_95": "mAP50-95", "precision": "Precision", "recall": "Recall",
    "count_accuracy": "Count accuracy", "missed": "Missed", "false": "False",
}  # fmt: skip


def show() -> None:
    st.title("Models", anchor=False)
    shipped = catalogue.shipped()
    names = st.multiselect("Models, or training folders' paths", shipped, shipped, accept_new_options=True)
    weights = {name: catalogue.locate(name) for name in names}
    data = st.text_input("Score them on labelled pictures of your own: the path of a dataset YAML or folder")
    if data:
        scores = {name: {Path(data).name: _evaluated(typed_path(data), path)} for name, path in weights.items()}
    else:
        scores = {name: catalogue.scores(path) for name, path in weights.items()}
    rows = [
        {"Model": name, "Pictures": title, **_figures(each), "Parameters": each["parameters"], "GFLOPs": each["gflops"]}
        for name, sets in scores.items()
        for title, each in sets.items()
    ]
    if rows:
        st.dataframe(rows, hide_index=True)
        _by_condition(scores)
    if weights:
        _grad_cam(weights)


def _figures(result: dict[str, Any]) -> dict[str, Any]:
    return {title: result[key] for key, title in FIGURES.items()}


@st.cache_data(show_spinner="Scoring…", ttl=600)
def _evaluated(data: Path, weights: Path) -> dict[str, Any]:
    from tobaccostream.detection.runtimes import choose_device
    from tobaccostream.training import datasets, evaluation

    return evaluation.evaluate(datasets.for_scoring(data), weights, choose_device(None)[0], robustness=True)


def _by_condition(scores: dict[str, dict[str, Any]]) -> None:
    st.subheader("By condition", anchor=False)
    title = st.selectbox("Pictures", list(dict.fromkeys(title for sets in scores.values() for title in sets)))
    rows = [
        {"Condition": "{kind}: {condition} ({pictures})".format(**each), "Model": name, **_figures(each)}
        for name, sets in scores.items()
        for each in sets.get(title, {}).get("conditions", [])
    ]
    st.caption("Real: the pictures as taken, sorted by condition. Synthetic: the same pictures, altered by a program.")
    left, right = st.columns(2)
    left.dataframe(sorted(rows, key=lambda row: row["Condition"]), hide_index=True, height=560)
    encoding = {
        "y": {"field": "Condition", "type": "nominal", "title": None, "axis": {"labelLimit": 320}},
        "x": {"field": "mAP50", "type": "quantitative", "scale": {"zero": False}},
        "color": {"field": "Model", "legend": {"orient": "top"}},
        "shape": {"field": "Model"},
    }
    right.vega_lite_chart(
        rows, {"mark": {"type": "point", "size": 90, "filled": True}, "encoding": encoding}, height=560
    )


def _grad_cam(weights: dict[str, Path]) -> None:
    st.subheader("Where a model looks (Grad-CAM)", anchor=False)
    picture = st.text_input("Path of a picture, or none for a frame of the sample")
    if not st.button("Show Grad-CAM"):
        return
    from tobaccostream.outputs.album import jpeg
    from tobaccostream.sources.photos import read_pixels
    from tobaccostream.sources.video import Video
    from tobaccostream.training.explanation import grad_cam

    if picture:
        image = read_pixels(typed_path(picture))
    else:
        frame = next(Video(bundled("samples") / "sample.mp4").frames())
        image = frame.render(frame.shot.size)
    for column, (name, path) in zip(st.columns(len(weights)), weights.items()):
        column.image(jpeg(grad_cam(image, path)), plain(f"Grad-CAM of {name}"))
