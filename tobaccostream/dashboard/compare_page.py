"""Choose runs of one field, and see what changed between them."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import streamlit as st

from tobaccostream.dashboard import compare_work, earlier, saved, tables, tasks
from tobaccostream.dashboard.saved import Saved, Trust
from tobaccostream.dashboard.tables import Cell, figure
from tobaccostream.dashboard.text import plain
from tobaccostream.errors import InputError
from tobaccostream.outputs.change import pictures, wording
from tobaccostream.support.storage import unused_folder

PARAMETER, TASK = "changes", "comparing"  # in the address: a comparison's folder, and one that is under way
DOWNLOADS = {
    "report.html": "Report, with close-ups",
    "crew.html": "Replanting sheet",
    "changes.csv": "Places (CSV)",
    "changes.geojson": "Places (GeoJSON)",
    "plots.csv": "Plots (CSV)",
    "stand.csv": "Stand over time (CSV)",
}


def show() -> None:
    made = {path.parent.name: path.parent for path in Path.cwd().glob("*/changes.csv")}
    if task := tasks.find(st.query_params.get(TASK)):
        if task.running:
            _waiting(task)
            return
        st.query_params.from_dict({PARAMETER: task.result.name} if task.result else {})
        if task.error and not task.stopping:
            st.error(plain(task.error))
    if (name := st.query_params.get(PARAMETER)) in made:
        _comparison(made[name])
        return
    st.title("Compare two days", anchor=False)
    if name:
        st.error("That comparison is no longer in the dashboard's folder.")
    _choose()
    _list(sorted(made.values(), key=lambda each: -each.stat().st_mtime))


def _choose() -> None:
    runs = {run.name: run for run in saved.all_runs() if run.opens}
    if len(runs) < 2:
        st.info("Count the field on two days first. Runs from elsewhere are added under “Earlier runs”.")
        return
    st.write("See which plants died, and which gaps were replanted. More than two days also give the stand over time.")
    names = st.multiselect("Runs of one field, the earliest first", runs, format_func=lambda name: _label(runs[name]))
    chosen = [runs[name] for name in names]
    if all(run.flown for run in chosen):
        chosen.sort(key=lambda run: run.flown)
    if len(chosen) > 1:
        st.caption(plain("In this order: " + ", then ".join(run.name for run in chosen)))
    if st.button("Compare", type="primary", disabled=len(chosen) < 2):
        folders = [run.folder for run in chosen]
        out = unused_folder(Path.cwd() / f"{folders[-1].name}-changes")
        task = tasks.start(compare_work.compare, folders, out, name="the comparison", same=("compare", *folders))
        st.query_params.from_dict({TASK: task.key})
        st.rerun()


def _label(run: Saved) -> str:
    return f"{run.name}, flown {run.flown[:10]}" if run.flown else run.name


@st.fragment(run_every=0.5)
def _waiting(task: tasks.Task) -> None:
    if not task.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info("Stopping…" if task.stopping else "Matching the plants of each day…", icon="spinner")
        st.button("Stop", on_click=task.stop)


def _summary(folder: Path) -> dict[str, Any]:
    try:
        summary = json.loads((folder / saved.SUMMARY).read_bytes())
        wording.closing(summary)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"The {saved.SUMMARY} of {folder.name} cannot be read. Compare its runs again.") from error
    return dict(summary)


def _trust(said: dict[str, Any]) -> Cell:
    why = " ".join(said["unreliable_because"])
    return earlier.trust_cell(Trust("Reliable", "good") if said["reliable"] else Trust("Not reliable", "bad", why))


def _list(folders: list[Path]) -> None:
    rows: list[dict[str, Cell | str]] = []
    for folder in folders:
        try:
            summary = _summary(folder)
        except InputError:
            continue  # another program's changes.csv, or a comparison that is still being written
        link = f"./compare?{PARAMETER}={quote(folder.name, errors='replace')}"
        rows.append({"Comparison": Cell(folder.name, wording.occasion(summary), link), **_figures(summary)})
    if rows:
        st.subheader("Earlier comparisons", anchor=False)
        tables.show("Comparisons", rows)


def _figures(said: dict[str, Any]) -> dict[str, Cell | str]:
    return {
        "Survival": figure(said["survival_percent"], unit="%"),
        "Died": figure(said["died"]),
        "New": figure(said["new"]),
        "Replanted": figure(said["replanted_percent"], unit="%"),
        "Stunted": figure(said["stunted"]),
        "Trust": _trust(said),
    }


def _comparison(folder: Path) -> None:
    summary = _summary(folder)
    st.title(plain(wording.headline(summary)), anchor=False)
    st.caption(plain(f"{wording.occasion(summary)} Saved in {folder}."))
    for warning in summary["warnings"]:
        (st.error if warning in summary["unreliable_because"] else st.info)(plain(warning))
    left, right = st.columns([2, 3])
    with left:
        st.markdown("  \n".join(f"**{label}:** {plain(value)}" for label, value in wording.facts(summary)))
        for name, label in DOWNLOADS.items():
            if (folder / name).is_file():
                st.download_button(label, (folder / name).read_bytes, f"{folder.name}-{name}", on_click="ignore")
        st.button("Compare other runs", on_click=st.query_params.clear)
    if (folder / "map.jpg").is_file():
        right.image((folder / "map.jpg").read_bytes())
        right.html(" &nbsp; ".join(_key(kind) for kind in reversed(pictures.SIGNS)))

    tables.show("Plots", [{"Plot": plot["name"], **_figures(plot)} for plot in summary["plots"]])
    tables.show("The stand over time", [_date(row, bool(summary["plots"])) for row in summary["stand_over_time"]])


def _key(kind: str) -> str:
    sign = {"dot": "●", "ring": "○", "area": "■"}[pictures.SIGNS[kind][1]]
    return f'<span style="color:{pictures.web_colour(kind)}">{sign}</span>&nbsp;{kind}'


def _date(row: dict[str, Any], has_plots: bool) -> dict[str, Cell | str]:
    return {
        "Run": Cell(row["result"], row["flown_on"] or ""),
        **({"Plot": row["plot"] or "All"} if has_plots else {}),
        "Standing": f"{row['standing']:,} of {row['places']:,}",
        "Stand": figure(row["stand_percent"], unit="%"),
        "Died since": figure(row["died"]),
        "New since": figure(row["new"]),
        "Trust": _trust(row | {"unreliable_because": []}),
    }
