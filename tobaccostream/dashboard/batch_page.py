"""A batch, under way or ended: its plots and its surveys."""

from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import batches, links, saved, tables
from tobaccostream.dashboard.earlier import trust_cell
from tobaccostream.dashboard.saved import Trust
from tobaccostream.dashboard.tables import Cell
from tobaccostream.dashboard.text import plain
from tobaccostream.errors import InputError
from tobaccostream.outputs import wording
from tobaccostream.pipeline import batch_tables
from tobaccostream.pipeline.batch import PENDING
from tobaccostream.pipeline.batch_tables import Row, Tables

REFRESH_S = 1.5


def show(out: Path) -> None:
    st.title(plain(f"Batch {out.name}"), anchor=False)
    task = batches.latest(out)
    if task and task.running:
        st.button("Stopping…" if task.stopping else "Stop", type="primary", on_click=task.stop, disabled=task.stopping)
        _under_way(out)
        return
    if task and task.error and not task.stopping:
        st.error(plain(task.error))
    made = _tables(out)
    state = _state(out, made)
    {"good": st.success, "doubt": st.warning, "bad": st.error}[state.tone](f"**{state.word}.** {state.why}")
    batch_tables.catch_up(out)
    with st.container(horizontal=True):
        if batches.request(out):
            label = "Count new and changed flights" if _is_finished(made.surveys) else "Go on counting"
            st.button(
                label,
                on_click=batches.go_on,
                args=(out,),
                type="secondary" if _is_finished(made.surveys) else "primary",
            )
        for name, data in made.files().items():
            st.download_button(
                name, data, f"{out.name}-{name}", "text/csv", on_click="ignore", icon=":material/download:"
            )
    _show(out, made)


def listed(out: Path) -> dict[str, Cell | str]:
    """Return its row among the earlier runs."""
    try:
        made = batch_tables.listing(out)["surveys"] if (out / batch_tables.LISTING).exists() else []
        state = _progress(out, made)
    except (InputError, OSError) as error:
        made, state = [], Trust("Damaged", "bad", str(error))
    days = sorted({row["flown_on"] for row in made if "flown_on" in row})
    return {
        "Batch": Cell(out.name, link=links.address(out)),
        "Flown": " to ".join(dict.fromkeys(days[:1] + days[-1:])) or "–",
        "State": trust_cell(state),
    }


@st.fragment(run_every=REFRESH_S)
def _under_way(out: Path) -> None:
    if not batches.running(out):
        st.rerun()
    made = _tables(out)
    ended = [row["notes"] != PENDING for row in _surveys(made.surveys)]
    st.progress(sum(ended) / max(len(ended), 1), _progress(out, made.surveys).why)
    st.caption("You can close this tab. Stopping loses only the surveys that are under way.")
    _show(out, made)


def _tables(out: Path) -> Tables:
    return batch_tables.read(out) if (out / batch_tables.LISTING).exists() else Tables([], [], [])


def _is_finished(rows: list[Row]) -> bool:
    return bool(rows) and all(row["notes"] != PENDING for row in rows)


def _surveys(rows: list[Row]) -> list[Row]:
    """The other rows are of files that cannot be read."""
    return [row for row in rows if "from_folder" in row]


def _progress(out: Path, rows: list[Row]) -> Trust:
    surveys = _surveys(rows)
    counted = f"{sum('folder' in row for row in surveys):,} of {wording.counted(len(surveys), 'survey')} counted."
    if unread := len(rows) - len(surveys):
        counted += f" {wording.counted(unread, 'file')} could not be read."
    if batches.running(out):
        return Trust("Counting now", "doubt", counted if rows else "Reading the files.")
    if not _is_finished(rows):
        return Trust("Not finished", "bad", counted if rows else "No survey was counted.")
    return Trust("Finished", "good" if all("folder" in row for row in rows) else "doubt", counted)


def _state(out: Path, made: Tables) -> Trust:
    progress = _progress(out, made.surveys)
    if marked := sum("folder" in row and not row.get("reliable") for row in made.surveys):
        tone = "doubt" if progress.tone == "good" else progress.tone
        return Trust(progress.word, tone, f"{progress.why} {wording.counted(marked, 'result')} cannot be relied on.")
    return progress


def _show(out: Path, made: Tables) -> None:
    for note in made.notes:
        st.info(plain(note))
    if made.plots:
        st.subheader("Plots", anchor=False)
        st.caption(batch_tables.about_plots(made.plots)[0])
        tables.show("Plots", [_plot_row(out, row) for row in made.plots])
    if made.surveys:
        st.subheader("Surveys", anchor=False)
        tables.show("Surveys", [_survey_row(out, row) for row in made.surveys])


def _plot_row(out: Path, row: Row) -> dict[str, Cell | str]:
    result, others = row.get("result_folder"), row["other_surveys"]
    if not result:
        waits = row["unreliable_because"] == PENDING
        trust = (
            Trust("Not counted yet", "doubt") if waits else Trust("Not surveyed", "doubt", row["unreliable_because"])
        )
    else:
        trust = (
            Trust("Reliable", "good") if row["reliable"] else Trust("Not reliable", "bad", row["unreliable_because"])
        )
    audit = {key: row[f"audit_{key}"] for key in ("estimate", "low", "high")}
    return {
        "Plot": row["plot_name"],
        "Area": tables.figure(row["area_ha"], ".3f", "\u00a0ha"),
        "Plants": Cell(tables.figure(row["count"]), f"audited: {wording.audited(audit)}" if audit["high"] else ""),
        "Missing": Cell(
            tables.figure(row["missing_plants"]),
            f"and {row['bare_places']:,} in bare areas" if row["bare_places"] else "",
        ),
        "Stand": tables.figure(row["stand_percent"], ".1f", "%"),
        "Per hectare": tables.figure(row["plants_per_ha"]),
        "Trust": trust_cell(trust),
        "From": Cell(result, others and f"also in {others}", links.address(out / result)) if result else "–",
    }


def _survey_row(out: Path, row: Row) -> dict[str, Cell | str]:
    run = saved.describe(out / row["folder"]) if "count" in row else None
    if run:
        trust = run.trust
    else:
        trust = (
            Trust("Not counted yet", "doubt") if row["notes"] == PENDING else Trust("Not counted", "bad", row["notes"])
        )
    return {
        "Survey": Cell(row["folder"], run.footage, links.address(run.folder)) if run else row["survey"],
        "Flown": f"{row.get('flown_on', '–')} {row.get('flown_time', '')}",
        "Place": wording.degrees(row["lat"], row["lon"], 4) if "lat" in row else "–",
        "Plants": Cell(tables.figure(row.get("count")), run.checked if run else ""),
        "Stand": tables.figure(row.get("stand_percent"), ".1f", "%"),
        "Trust": trust_cell(trust),
    }
