"""The earlier runs, as a table of links."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import links, saved, tables, watch
from tobaccostream.dashboard.remedies import reworded
from tobaccostream.dashboard.saved import Saved, Trust
from tobaccostream.dashboard.tables import Cell
from tobaccostream.dashboard.text import plain
from tobaccostream.errors import InputError
from tobaccostream.outputs import wording
from tobaccostream.support.storage import typed_path

RUNS_A_PAGE = 50
ORDERS = {
    "Last counted": lambda runs: runs,
    "Last flown": lambda runs: sorted(runs, key=lambda run: run.flown, reverse=True),
    "Name": lambda runs: sorted(runs, key=lambda run: run.name.casefold()),
    "Lowest stand": lambda runs: sorted(runs, key=lambda run: (run.stand_percent is None, run.stand_percent)),
}


def show() -> None:
    st.title("Earlier runs", anchor=False)
    _add_a_folder()
    folders = links.known()
    batches = [each for each in folders if links.is_batch(each)]
    if batches:
        from tobaccostream.dashboard import batch_page

        tables.show("Batches", [batch_page.listed(each) for each in batches])
    if runs := saved.newest_first([each for each in folders if each not in batches]):
        _table(runs)
    elif not batches:
        st.info("No run has been saved here yet.")
    st.caption(plain(f"Runs are saved in {Path.cwd()}. To rename or remove one, rename or remove its folder."))


def trust_cell(trust: Trust) -> Cell:
    return Cell(trust.word, reworded(trust.why), tone=trust.tone)


def _add_a_folder() -> None:
    with st.expander("Runs in another folder"), st.form("elsewhere", border=False, clear_on_submit=True):
        typed = st.text_input("Path of a run, or of a folder of runs")
        if st.form_submit_button("Add to the list") and typed.strip():
            try:
                links.remember(_runs_at(typed_path(typed)))
            except InputError as error:
                st.error(plain(str(error)))


def _runs_at(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if found := list(links.runs_in(path if path.is_dir() else path.parent)):
        return found
    raise InputError(f"{path} holds no run. A run's folder has a {saved.ARCHIVE} in it.")


def _table(runs: list[Saved]) -> None:
    counting = {each.folder.resolve() for each in watch.under_way()}
    now = Trust("Counting now", "doubt")
    runs = [replace(run, trust=now, count=None, stand_percent=None) if run.folder in counting else run for run in runs]
    left, right = st.columns([3, 1])
    words = left.text_input("Find by name, date, plot, place or trust", key="find", bind="query-params", live=True)
    order = right.selectbox("Order", ORDERS, key="order", bind="query-params")
    found = ORDERS[order]([run for run in runs if _has(run, words)])
    pages = -(-len(found) // RUNS_A_PAGE)
    listing = st.container()
    first = RUNS_A_PAGE * (st.pagination(pages) - 1 if pages > 1 else 0)
    with listing:
        st.caption(f"{len(found):,} of " * (len(found) < len(runs)) + wording.counted(len(runs), "run"))
        tables.show("Runs", [_row(run) for run in found[first : first + RUNS_A_PAGE]])


def _has(run: Saved, words: str) -> bool:
    said = " ".join([run.name, run.footage, run.flown, run.counted, run.place, run.trust.word, *run.plots]).casefold()
    return all(word in said for word in words.casefold().split())


def _row(run: Saved) -> dict[str, Cell | str]:
    return {
        "Run": Cell(run.name, run.footage, link=links.address(run.folder)),
        "Flown": Cell(run.flown or "–", f"counted {run.counted}"),
        "Place": Cell(run.place or "–", run.plot_names),
        "Plants": Cell(tables.figure(run.count), run.checked),
        "Stand": tables.figure(run.stand_percent, ".1f", "%"),
        "Trust": trust_cell(run.trust),
    }
