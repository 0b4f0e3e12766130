"""Which model to choose and why, how high to fly, and what each finds in hard conditions."""

from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import model_facts, model_trials, tables
from tobaccostream.dashboard.model_facts import Scores, Tally
from tobaccostream.dashboard.remedies import CHECK_AND_TEACH
from tobaccostream.dashboard.tables import Cell
from tobaccostream.dashboard.text import plain
from tobaccostream.detection import catalogue
from tobaccostream.records import USUAL_FOCAL_MM
from tobaccostream.training import shelf

VIEWS = ("Which to choose", "Hard conditions", "Score on your labels", "Train on your labels", "Where it looks")
DETECTOR_FIGURES = {"map50": "mAP50", "map50_95": "mAP50-95", "precision": "Precision", "recall": "Recall"}


def show() -> None:
    st.title("Models", anchor=False)
    view = st.radio("View", VIEWS, horizontal=True, label_visibility="collapsed", key="view", bind="query-params")
    titles = model_facts.choices(Path.cwd())
    scored = {name: scores for name in catalogue.shipped() if (scores := catalogue.scores(catalogue.locate(name)))}
    if view == VIEWS[0]:
        _compared(scored)
        st.caption(
            "From real photos that no model trained on. “Another farm” is the best guide to yours. A photo's edge cuts"
            " plants, which a flight sees whole in the next picture. No real drone video of tobacco has been scored."
        )
        _taught()
        _heights()
        _for_specialists(scored)
    elif view == VIEWS[1]:
        _conditions(scored)
    elif view == VIEWS[2]:
        if own := model_trials.scoring(titles):
            _compared(own)
            _conditions(own)
            _for_specialists(own)
    elif view == VIEWS[3]:
        model_trials.training(titles)
    else:
        model_trials.grad_cam(titles)


def _compared(scored: dict[str, Scores]) -> None:
    verdict, *reasons = model_facts.advice(scored)
    st.success(f"**{plain(verdict)}** {plain(' '.join(reasons))}" if len(scored) > 1 else plain(" ".join(reasons)))
    rows = []
    for name, scores in scored.items():
        tally = Tally.of(scores.values())
        row: dict[str, Cell | str] = {
            "Model": Cell(name, "the default" if name == catalogue.DEFAULT else ""),
            "Finds, of 100 plants": Cell(f"{100 * tally.found:.0f} ± {100 * tally.margin:.0f}", bar=tally.found),
            "False finds for each 100": f"{100 * tally.false_share:.0f}",
        }
        for title, each in scores.items():
            error = Cell(_off_by(each["relative_error"]), f"{each['count']:,} for {each['plants']:,}")
            row[f"Count on {model_facts.plain_set(title)}"] = error
        rows.append(row | {"Speed": f"{model_facts.speed(scores):.0f} photos a second"})
    tables.show("Models", rows)
    devices = dict.fromkeys(each["device"] for scores in scored.values() for each in scores.values())
    st.caption(plain(f"Speeds are of these photos, on: {', '.join(devices)}."))


def _off_by(error: float) -> str:
    return "right" if abs(error) < 0.005 else f"{abs(error):.0%} too {'high' if error > 0 else 'low'}"


def _taught() -> None:
    st.subheader("On a field of your own", anchor=False)
    st.write(
        f"Where a count is marked or looks wrong, open it and use {CHECK_AND_TEACH}. That measures the error on your"
        " field, and teaches a model for it. Choose that model on the Count page for fields that look the same."
    )
    kept = shelf.kept(Path.cwd())
    rows = [
        {
            "Your model": each.folder.name,
            "Taught on": each.taught_on or "labelled pictures",
            "On": f"{each.at:%Y-%m-%d %H:%M}",
        }
        for each in kept
    ]
    tables.show("Your models", rows)
    for each in kept:
        _kept_scores(each.folder)


def _kept_scores(folder: Path) -> None:
    """The user writes this file, so it may be in any state."""
    try:
        if scores := catalogue.scores(folder / shelf.MODEL):
            with st.expander(plain(f"The scores kept with {folder.name}")):
                _compared({folder.name: scores})
                _conditions({folder.name: scores})
    except (ValueError, LookupError, TypeError):
        st.warning(plain(f"The model.json in {folder.name} does not hold scores by the name of their set."))


def _heights() -> None:
    st.subheader("How high to fly", anchor=False)
    rows = []
    for stage, width_m in model_facts.PLANTS_M.items():
        heights = {
            camera: Cell(f"up to {int(model_facts.height_m(width_m, model_facts.ADVISED_PLANT_PX, side_px))} m")
            for camera, side_px in model_facts.CAMERAS_PX.items()
        }
        rows.append({"Crop": Cell(stage, f"{100 * width_m:.0f} cm wide"), **heights})
    tables.show("Heights", rows)
    st.caption(
        f"Above the crop, with a drone's usual {USUAL_FOCAL_MM} mm lens, for any of the models. A plant is then"
        f" {model_facts.ADVISED_PLANT_PX} pixels wide. From higher, the smallest plants are the first to be missed."
    )


def _conditions(scored: dict[str, Scores]) -> None:
    st.subheader("By condition", anchor=False)
    st.write(
        "Plants found of 100, on bars from 0 to 100. Rows marked “real” are the photos as taken, sorted by condition."
        " In the others a program has altered the same photos, which is kinder than real weather or video."
    )
    tallies = {name: model_facts.by_condition(scores) for name, scores in scored.items()}
    conditions = dict.fromkeys(condition for each in tallies.values() for condition in each)
    ordered = sorted(conditions, key=lambda condition: condition.endswith("(real)"))
    rows = [{"Condition": Cell(each), **{name: _found(own, each) for name, own in tallies.items()}} for each in ordered]
    tables.show("By condition", rows)
    st.caption("A difference smaller than the ± may be chance.")


def _found(tallies: dict[str, Tally], condition: str) -> Cell:
    tally = tallies.get(condition)
    if not tally or not tally.plants:
        return Cell("–")
    worse = "; clearly worse than as photographed" * tallies[model_facts.AS_TAKEN].beats(tally)
    found = f"{100 * tally.found:.0f} ± {100 * tally.margin:.0f}"
    return Cell(found, f"{100 * tally.false_share:.0f} false{worse}", bar=tally.found)


def _for_specialists(scored: dict[str, Scores]) -> None:
    rows = [
        {"Model": name, "Pictures": title}
        | {heading: tables.figure(each[key], ".3f") for key, heading in DETECTOR_FIGURES.items()}
        | {"Count accuracy": tables.figure(each["count_accuracy"], ".3f")}
        | {"Parameters": tables.figure(each["parameters"]), "GFLOPs": tables.figure(each["gflops"])}
        for name, scores in scored.items()
        for title, each in scores.items()
    ]
    with st.expander("The detectors' figures, for specialists"):
        tables.show("Detectors", rows)
