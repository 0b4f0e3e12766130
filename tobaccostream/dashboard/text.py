"""Text and tables that several pages show."""

import re
from typing import Any, NoReturn

import streamlit as st

from tobaccostream.dashboard import links
from tobaccostream.dashboard.remedies import reworded
from tobaccostream.sources.addresses import without_secrets

GREEN = "#14632d"


def plain(text: str) -> str:
    """Escape Markdown, so that a file's or plot's name stays text and fetches nothing."""
    said = reworded(without_secrets(text)).encode(errors="replace").decode()  # a name need not be valid Unicode
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", said).replace("\n", "  \n")


def open_run(key: str) -> NoReturn:
    """Go to a run's address, from the Count page."""
    st.query_params.from_dict({links.PARAMETER: key})
    st.rerun()


def conditions(rows: list[dict[str, Any]]) -> None:
    table = [
        {
            "Condition": f"{row['kind']}: {row['condition']}",
            "Looks": row["looks"],
            "Plants": row["plants"],
            "Confidence": row["mean_confidence"],
            "Found again, %": None if row["redetection_rate"] is None else round(100 * row["redetection_rate"], 1),
        }
        for row in rows
    ]
    if not table:
        return
    left, right = st.columns([3, 2])
    left.dataframe(table, hide_index=True)
    bars = {
        "mark": {"type": "bar", "color": GREEN},
        "encoding": {
            "y": {"field": "Condition", "type": "nominal", "sort": None, "title": None, "axis": {"labelLimit": 240}},
            "x": {"field": "Found again, %", "type": "quantitative", "scale": {"domain": [0, 100]}},
        },
    }
    right.vega_lite_chart(table, bars, height=36 * len(table) + 60)
    st.caption("Found again: how often a plant that other looks confirm was detected when in view. It is not accuracy.")
