"""A count under way: the picture, the figures, the curve and the growing map."""

import html
from urllib.parse import urlsplit

import streamlit as st

from tobaccostream.dashboard import preview, text
from tobaccostream.dashboard.text import plain
from tobaccostream.dashboard.watch import Watch
from tobaccostream.outputs import maps
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline.live import Live
from tobaccostream.sources import addresses


def show(current: Watch) -> None:
    title, button = st.columns([5, 1], vertical_alignment="center")
    title.subheader(plain(f"Counting {current.name}"), anchor=False)
    button.button("Stop", type="primary", on_click=current.stop, width="stretch")
    _figures(current)
    left, right = st.columns([3, 2])
    with left:
        host = urlsplit(st.context.url or "").hostname or "127.0.0.1"
        address = f"http://{host}:{preview.port(st.get_option('server.address') or '127.0.0.1')}/{current.key}"
        style = "width:100%;aspect-ratio:16/9;object-fit:contain;background:#111;border-radius:6px"
        st.html(f'<img id="preview" alt="" src="{html.escape(address)}" style="{style}">')
        st.caption("Yellow: new plants. Blue: already counted.")
    with right:
        _progress(current)
    _conditions(current)


@st.fragment(run_every=0.5)
def _figures(current: Watch) -> None:
    job, update = current.job, current.update
    if job is None:
        st.rerun()
    count, speed, delay, link = st.columns([2, 2, 2, 3])
    count.metric("Plants so far", f"{update.count if update else 0:,}")
    speed.metric("Speed", f"{current.frames_per_s:.0f} frames/s")
    footage = job.counting.footage
    with st.container(height=78, border=False):  # of fixed height, so that advice does not move the picture
        state, _, remedy = (footage.link or "").partition(": ")
        if update and update.advice and not remedy:
            st.error(f"**{'. '.join(each.capitalize() for each in update.advice)}.**")
        elif isinstance(footage, Live) and not footage.frames:
            typed = " or ".join(addresses.to_type(footage.address)) if job.counting.options.listen else ""
            opening = f"Stream to {typed} from the drone app." if typed else "Connecting."
            st.info(plain(f"{opening} {_sentence(footage.link) if remedy else ''}"))
        elif remedy:
            st.warning(plain(_sentence(f"{state}: {remedy}")))
        else:
            st.caption(plain(job.counting.device_advice or (f"On {update.device}" if update and update.device else "")))
    if isinstance(footage, Live):
        delay.metric("Delay", f"{max(update.delay_s or 0, footage.behind_s):.2f} s" if update and update.look else "–")
        link.metric("Link", state.capitalize())
    else:
        delay.metric("Done", f"{footage.progress or 0:.0%}")


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


@st.fragment(run_every=2)
def _progress(current: Watch) -> None:
    survey = current.job and current.job.interim
    if survey and survey.count:
        with st.container(horizontal_alignment="center"):
            picture = maps.plant_map(survey, 600)
            st.image(jpeg(picture), width=min(picture.shape[1] * 250 // len(picture), 520))
    curve = [{"Seconds": seconds, "Plants": count} for seconds, count in current.curve]
    axes = {axis: {"field": name, "type": "quantitative"} for axis, name in (("x", "Seconds"), ("y", "Plants"))}
    st.vega_lite_chart(curve, {"mark": {"type": "line", "color": text.GREEN}, "encoding": axes}, height=180)


@st.fragment(run_every=3)
def _conditions(current: Watch) -> None:
    if survey := current.job and current.job.interim:
        st.subheader("Robustness by condition", anchor=False)
        text.conditions(survey.summary["conditions"])
