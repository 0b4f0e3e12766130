"""Tables with real links, whose text wraps and is never cut off. On a phone each row becomes a card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import jinja2
import streamlit as st

Tone = Literal["good", "bad", "doubt"]


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # a smaller line below
    link: str = ""
    tone: Tone | None = None  # shows the text as a badge
    bar: float | None = None  # from 0 to 1


def figure(value: float | None, form: str = ",", unit: str = "") -> str:
    return "–" if value is None else f"{value:{form}}{unit}"


def show(label: str, rows: Sequence[Mapping[str, Cell | str]]) -> None:
    """Draw rows that have the same keys, which head the columns. All text stays text."""
    if rows:
        cells = [{title: Cell(each) if isinstance(each, str) else each for title, each in row.items()} for row in rows]
        page = _template().render(label=label, rows=cells)
        st.html(page.encode(errors="replace").decode())  # a file's name need not be valid Unicode


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("tobaccostream.dashboard", "."), autoescape=True)
    return pages.get_template("table.html")
