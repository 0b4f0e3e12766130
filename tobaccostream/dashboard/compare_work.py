"""A comparison as a task. Its process does not import Streamlit."""

from pathlib import Path

import tobaccostream
from tobaccostream.dashboard.channel import Channel


def compare(_channel: Channel, results: list[Path], out: Path) -> Path:
    tobaccostream.compare(*results, out=out)
    return out
