"""Start a count of files. Where they are several surveys, ask: one of them, or all as a batch?"""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import batches, links, watch
from tobaccostream.dashboard.text import open_run, plain
from tobaccostream.options import Options
from tobaccostream.outputs import wording

PARAMETER = "choose"


@dataclass(frozen=True)
class Offer:
    title: str
    paths: list[Path]
    lacking: list[str]  # its files that cannot be read


@dataclass(frozen=True)
class Choice:
    paths: list[Path]
    options: Options
    offers: list[Offer]
    unread: list[str]
    one_visit: bool  # only the user's folders part them, so they can be counted as one too


def count(paths: list[Path], options: Options) -> None:
    from tobaccostream.pipeline import batch_plan
    from tobaccostream.sources import grouping

    found = grouping.gather(paths)
    surveys = batch_plan.apart(found) if len(found.surveys) > 1 or len(paths) == 1 else []
    if len(surveys) < 2:
        open_run(watch.start([*paths], options).key)
    offers = [
        Offer(found.describe(files), [each.path for each in files], [each.name for each in lacking])
        for files, lacking in surveys
    ]
    unread = [each.name for each in found.unread]
    st.session_state["choice"] = Choice(paths, options, offers, unread, len(found.surveys) == 1)
    st.query_params[PARAMETER] = "survey"
    st.rerun()


def is_open() -> bool:
    return PARAMETER in st.query_params and "choice" in st.session_state


def show() -> None:
    choice: Choice = st.session_state["choice"]
    st.button("Back", on_click=st.query_params.clear)
    st.title(f"These are {len(choice.offers)} surveys", anchor=False)
    if choice.one_visit:
        st.write("They were flown at one time and place, but lie in separate folders or exports.")
    else:
        st.write("Nothing shows that they share a time and place, so they are not summed.")
    with st.container(horizontal=True):
        as_batch = st.button("Count all as a batch", type="primary")
        as_one = choice.one_visit and st.button("Count them together, as one field")
    st.caption(_what_a_batch_gives(choice))
    if as_batch:
        open_run(links.key(batches.start(choice.paths, choice.options)))
    if as_one:
        open_run(watch.start([*choice.paths], choice.options).key)

    st.subheader("Or choose one", anchor=False)
    for number, offer in enumerate(choice.offers):
        left, right = st.container(border=True).columns([4, 1], vertical_alignment="center")
        left.write(plain(offer.title))
        if offer.lacking:
            left.caption(plain(f"{offer.lacking[0]} cannot be read. The batch counts the rest of it, and marks it."))
        if right.button("Count this one", key=f"offer{number}", disabled=bool(offer.lacking), width="stretch"):
            open_run(watch.start([*offer.paths], choice.options).key)


def _what_a_batch_gives(choice: Choice) -> str:
    plots = "and one table of all your plots." if choice.options.boundary else "and with a boundary, a table of plots."
    ground_count = " The ground count is left out, as it is of one field." if choice.options.expected else ""
    unread = (
        f" It lists the {wording.counted(len(choice.unread), 'file')} that cannot be read." if choice.unread else ""
    )
    return f"A batch gives each survey its own result, {plots}{ground_count}{unread}"
