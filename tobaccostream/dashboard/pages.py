"""The dashboard's frame: its pages, and errors as plain sentences."""

from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import links, run_page, start
from tobaccostream.dashboard.text import plain
from tobaccostream.pipeline.failures import explained

STYLE, MENU = (Path(__file__).with_name(name) for name in ("style.css", "menu.html"))


def count() -> None:
    if key := st.query_params.get(links.PARAMETER):
        run_page.show(key)
    else:
        start.show()


def earlier() -> None:
    from tobaccostream.dashboard import earlier

    earlier.show()


def compare() -> None:
    from tobaccostream.dashboard import compare_page

    compare_page.show()


def models() -> None:
    from tobaccostream.dashboard import model_page

    model_page.show()


def show() -> None:
    st.set_page_config("tobaccostream", layout="wide")
    st.html(STYLE)
    st.html(MENU, unsafe_allow_javascript=True)
    pages = [
        st.Page(count, title="Count"),
        st.Page(earlier, title="Earlier runs"),
        st.Page(compare, title="Compare"),
        st.Page(models, title="Models"),
    ]
    try:
        st.navigation(pages, position="top").run()
    except Exception as error:
        if not (message := explained(error)):
            raise
        st.error(plain(message))
