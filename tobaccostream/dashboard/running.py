"""A count under way. The screen fetches its own figures, as Streamlit's reruns are far too slow to carry video."""

import streamlit as st

from tobaccostream.dashboard import web
from tobaccostream.dashboard.watch import Watch

# The screen says itself when the server has gone. Streamlit's own dialog would cover that, and blame the internet.
NO_DIALOG = "<style>[data-testid=stDialog] { display: none; }</style>"


def show(current: Watch) -> None:
    st.html(NO_DIALOG)
    parts = {kind: (web.ASSETS / f"running.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")}
    screen = st.components.v2.component("running_count", html=parts["html"], css=parts["css"], js=parts["js"])
    screen(key=f"running-{current.key}", data={"key": current.key}, on_ended_change=lambda: None)
