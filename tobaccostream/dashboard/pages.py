"""The dashboard's frame: its three pages, and errors as plain sentences."""

import streamlit as st

from tobaccostream.dashboard import start, watch
from tobaccostream.dashboard.text import plain
from tobaccostream.errors import InputError

STYLE = """<style>
.stMainBlockContainer { padding-top: 4.2rem; max-width: 88rem; }
[data-testid=stMetricValue] { font-weight: 700; }
[data-testid=stCaptionContainer] { opacity: 1; color: #333d33; }
</style>"""


def count() -> None:
    current = watch.find(st.query_params.get("run"))
    if current is None:
        start.show()
    elif current.running:
        from tobaccostream.dashboard import running

        running.show(current)
    else:
        from tobaccostream.dashboard import result

        result.show_ended(current)


def earlier() -> None:
    from tobaccostream.dashboard import result

    result.show_earlier()


def models() -> None:
    from tobaccostream.dashboard import model_page

    model_page.show()


def show() -> None:
    st.set_page_config("tobaccostream", layout="wide")
    st.html(STYLE)
    pages = [st.Page(count, title="Count"), st.Page(earlier, title="Earlier runs"), st.Page(models, title="Models")]
    try:
        st.navigation(pages, position="top").run()
    except InputError as error:
        st.error(plain(str(error)))
    except OSError as error:
        st.error(plain(f"{error.filename or 'A file'} cannot be used: {error.strerror}."))
