"""A finished run: its figures, report, downloads and review."""

import mimetypes
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from tobaccostream.agronomy import corrections
from tobaccostream.dashboard import text
from tobaccostream.dashboard.text import plain
from tobaccostream.dashboard.watch import Watch
from tobaccostream.errors import InputError
from tobaccostream.outputs import archive, gallery, maps, tables, wording
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline import editing, stored
from tobaccostream.records import Listed, Run, Survey
from tobaccostream.support.storage import typed_path

DOWNLOADS = (
    *("report.html", "crew.html", "plots.csv", "plants.csv", "gaps.csv", "gaps.kml", "gaps.gpx"),
    *("plots.geojson", "plants.geojson", "gaps.geojson", "summary.json", "map.jpg"),
)
REVIEW_COLUMNS = 6
_correcting = threading.Lock()  # two tabs may review one run


def show_ended(current: Watch) -> None:
    st.button("Count another", on_click=st.query_params.clear)
    if current.error:
        raise InputError(current.error)
    show(current.folder)


def show_earlier() -> None:
    stored = sorted([*Path.cwd().glob(f"*/{archive.NAME}"), *Path.cwd().glob(f"*/*/{archive.NAME}")], key=_changed)
    names = [str(path.parent.relative_to(Path.cwd())) for path in reversed(stored)]
    chosen = st.selectbox("A run in this folder, or the path of another", names, accept_new_options=True)
    if chosen:
        show(typed_path(chosen))
    else:
        st.info("No run has been saved here yet.")


def _changed(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def show(folder: Path) -> None:
    survey = editing.editor(folder).current().survey
    summary = survey.summary
    st.title(plain(wording.headline(summary)), anchor=False)
    st.caption(plain(f"{summary['sources'][0]}, saved in {folder.name}. {wording.occasion(summary)}"))
    for warning in summary["warnings"]:
        (st.error if warning in summary["unreliable_because"] else st.info)(plain(warning))
    if problem := st.session_state.pop("problem", None):
        st.error(plain(problem))
    with st.container(horizontal=True):
        for name in DOWNLOADS:
            if (folder / name).exists():
                kind = mimetypes.guess_type(name)[0]
                st.download_button(name, (folder / name).read_bytes, name, kind, on_click="ignore")

    views: dict[str, Callable[[Path, Survey], None]] = {"Overview": _overview, "Review": _review, "Report": _report}
    view = st.segmented_control("View", list(views), default="Overview", label_visibility="collapsed")
    views[view or "Overview"](folder, survey)


def _report(folder: Path, survey: Survey) -> None:
    if (folder / "report.html").exists():
        st.iframe((folder / "report.html").read_text(encoding="utf-8"), height=900)


def _overview(folder: Path, survey: Survey) -> None:
    summary = survey.summary
    left, right = st.columns(2)
    left.table({plain(label): plain(value) for label, value in wording.facts(summary)}, border="horizontal")
    left.caption(plain(wording.model_error(summary)))
    right.image(jpeg(maps.plant_map(survey)), "Blue: plants. Orange: empty places.")
    if summary["plots"]:
        st.dataframe(tables.plot_rows(summary), hide_index=True)
    st.subheader("Robustness by condition", anchor=False)
    text.conditions(summary["conditions"])


def _review(folder: Path, survey: Survey) -> None:
    def change(amend: Callable[[Survey], Run]) -> None:
        try:
            with _correcting:
                latest = stored.reopen(folder)
                if latest.run.corrections != survey.run.corrections:
                    raise InputError("This run was just corrected elsewhere. Here it is afresh; nothing was changed.")
                stored.correct(folder, latest, amend(latest))
        except InputError as error:
            st.session_state["problem"] = str(error)

    def cards(title: str, places: Listed, action: str, amend: Callable[[Survey, int], Run]) -> None:
        st.subheader(title, anchor=False)
        pictured = gallery.pictured(survey.gallery, places)
        if not pictured:
            st.write("None to show.")
        for index, (place, crop) in enumerate(pictured):
            if index % REVIEW_COLUMNS == 0:
                columns = st.columns(REVIEW_COLUMNS)
            column, number = columns[index % REVIEW_COLUMNS], int(place.id[0])
            sure = f", confidence {place.confidence[0]:.2f}" if place.sightings[0] else ""
            column.image(crop, f"No. {number}{sure}", width="stretch")
            amendment = (lambda latest, number=number: amend(latest, number),)
            column.button(action, key=f"{action}{number}", on_click=change, args=amendment, width="stretch")

    if made := survey.run.corrections:
        st.button(f"Undo the last of {len(made)} corrections", on_click=change, args=(corrections.undoing,))
    _bare_areas(survey, change)
    cards("The least certain plants", gallery.least_certain(survey), "Not a plant", corrections.rejecting)
    cards("Empty places", survey.gaps, "This is a plant", corrections.filling)
    if len(survey.green):
        cards("Green places with no counted plant", survey.green, "This is a plant", corrections.filling)


def _bare_areas(survey: Survey, change: Callable[[Callable[[Survey], Run]], None]) -> None:
    if not survey.bare_areas:
        return
    st.subheader("Bare areas", anchor=False)
    left, right = st.columns(2)
    left.image(jpeg(maps.plant_map(survey)))
    for area in survey.summary["bare_areas"]:
        line = right.container(horizontal=True, vertical_alignment="center")
        line.write(plain(wording.bare_area(area)))
        for kind, amend in (("track", corrections.marking_track), ("loss", corrections.marking_loss)):
            if kind != area["kind"]:
                amendment = (partial(amend, area_id=area["id"]),)
                line.button(f"This is a {kind}", key=f"{kind}{area['id']}", on_click=change, args=amendment)
