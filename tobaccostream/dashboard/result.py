"""A finished run's page: its heading, one of its views, and its files."""

from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from tobaccostream.dashboard import links, text, web
from tobaccostream.dashboard.checking import screen
from tobaccostream.dashboard.text import plain
from tobaccostream.outputs import archive, wording
from tobaccostream.records import Survey

if TYPE_CHECKING:
    from tobaccostream.pipeline.editing import Version

VIEWS = {"map": "Map", "check": "Check and teach", "figures": "Figures"}
# The heading, the map and the files are drawn in the browser from one state, which it keeps up to date by itself.
MOUNT = f"""
export default function (component) {{
  const mounted = import(location.origin + "{web.ROOT}/assets/workbench/main.js").then((main) => main.mount(component));
  return () => mounted.then((unmount) => unmount());
}}"""


def show(folder: Path) -> None:
    archive.stamp(folder)  # refuses a folder that holds no result
    component, key = st.components.v2.component("workbench", js=MOUNT, isolate_styles=False), links.key(folder)

    def part(name: str, revision: str = "") -> None:
        data = {"part": name, "revision": revision, "address": f"{web.ROOT}/result/{key}"}
        component(key=f"{name}-{key}", data=data, on_revision_change=lambda: None)

    def choose() -> None:
        st.query_params["view"] = st.session_state[f"view-{key}"]

    part("heading")
    view = asked if (asked := st.query_params.get("view", "")) in VIEWS else "map"
    st.session_state[f"view-{key}"] = view
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = {"format_func": VIEWS.get, "required": True, "label_visibility": "collapsed"}
        st.segmented_control("View", VIEWS, key=f"view-{key}", on_change=choose, **shown)  # type: ignore[call-overload]
        part("pages")
    if view == "map":
        part("map")
    elif view == "check":
        screen.show(folder)
    else:
        version = _latest(folder)
        _figures(version.survey)
        part("rerun", version.revision)
    part("files")


def _latest(folder: Path) -> "Version":
    from tobaccostream.pipeline import editing

    return editing.editor(folder).current()


def _figures(survey: Survey) -> None:
    from tobaccostream.outputs import tables

    summary = survey.summary
    st.table({plain(label): plain(value) for label, value in wording.facts(summary)}, border="horizontal")
    st.caption(plain(wording.model_error(summary)))
    if summary["plots"]:
        st.subheader("Plots", anchor=False)
        st.dataframe(tables.plot_rows(summary), hide_index=True)
    if summary["conditions"]:
        st.subheader("Robustness by condition", anchor=False)
        text.conditions(summary["conditions"])
