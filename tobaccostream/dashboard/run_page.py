"""What a run's address shows: the count under way, its result, its batch, or what became of it."""

from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import links, saved, watch
from tobaccostream.dashboard.text import open_run, plain
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.sources.finding import from_a_feed

NO_RUN = "There is no run at this address. If its folder was moved or renamed, look for it under “Earlier runs”."
SALVAGED = ("report.html", "plots.csv", "plants.csv", "gaps.csv", "summary.json")


def show(key: str) -> None:
    current = watch.find(key)
    if current and current.running:
        from tobaccostream.dashboard import running

        running.show(current)
        return
    if current and not current.error and key != links.key(current.folder):
        open_run(links.key(current.folder))

    st.button("Count another", on_click=st.query_params.clear, type="tertiary", icon=":material/add:")
    folder = links.folder(links.key(current.folder) if current else key)
    failure = current.error if current else None
    if not folder:
        raise InputError(failure or NO_RUN)
    if links.is_batch(folder):
        from tobaccostream.dashboard import batch_page

        batch_page.show(folder)
    elif (run := saved.describe(folder)).opens:
        from tobaccostream.dashboard import result

        if failure:
            st.error(plain(failure))
        result.show(folder)
    else:
        st.title(plain(f"{run.trust.word}: {run.name}"), anchor=False)
        st.error(plain(failure or run.trust.why))
        _what_is_left(folder)


def _what_is_left(folder: Path) -> None:
    with st.container(horizontal=True):
        for path in filter(Path.is_file, (folder / name for name in SALVAGED)):
            st.download_button(path.name, path.read_bytes, f"{folder.name}-{path.name}", on_click="ignore")
        recordings = sorted(filter(from_a_feed, folder.iterdir()))
        if recordings and st.button("Count its recording", type="primary"):
            open_run(watch.start([*recordings], Options()).key)
