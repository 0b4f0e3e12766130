"""The screen's place on the result page. The browser draws it, and talks to `routes` without a rerun."""

from pathlib import Path

import streamlit as st

from tobaccostream.dashboard import links, web

MOUNT = f"""
export default function (component) {{
  import(location.origin + "{web.ROOT}/assets/checking/main.js").then((main) => main.mount(component));
}}"""


def show(folder: Path) -> None:
    key = links.key(folder)
    data = {"address": f"{web.ROOT}/check/{key}", "assets": f"{web.ROOT}/assets/checking"}
    st.components.v2.component("checking", js=MOUNT)(key=f"checking-{key}", data=data)
