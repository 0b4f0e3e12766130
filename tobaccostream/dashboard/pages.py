"""The dashboard's frame: its three pages, and errors as plain sentences."""

import streamlit as st

from tobaccostream.dashboard import links, start, watch
from tobaccostream.dashboard.text import plain
from tobaccostream.errors import InputError

STYLE = """<style>
.stMainBlockContainer { padding-top: 4.2rem; max-width: 88rem; }
[data-testid=stMetricValue] { font-weight: 700; }
[data-testid=stCaptionContainer] { opacity: 1; color: #333d33; }
</style>"""


def count() -> None:
    """The form, or the run that the address names: under way, or as it was saved."""
    key = st.query_params.get(links.PARAMETER)
    current = watch.find(key)
    if not key:
        start.show()
    elif current and current.running:
        from tobaccostream.dashboard import running

        running.show(current)
    elif current and not current.error and key != links.key(current.folder):
        st.query_params[links.PARAMETER] = links.key(current.folder)
        st.rerun()
    else:
        from tobaccostream.dashboard import result

        st.button("Count another", on_click=st.query_params.clear)
        if current and current.error:
            raise InputError(current.error)
        if not (folder := links.folder(key)):
            raise InputError("There is no run at this address. If its folder was moved, open it under Earlier runs.")
        result.show(folder)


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
