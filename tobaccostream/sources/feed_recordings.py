"""The files that a live count recorded, one for each connection, and the flight that went on outside them."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from tobaccostream.records import Outage
from tobaccostream.sources.finding import from_a_feed
from tobaccostream.sources.video import Video

BEFORE, AFTER = "before", "after"


def note_loss(recording: Path, side: str, cause: str) -> None:
    """Keep beside a recording why the flight before or after it is missing. A video file cannot say."""
    with suppress(OSError):  # the count's own result says it too, and reports a full disk
        _notes(recording).write_text(json.dumps(_losses(recording) | {side: cause}))


def breaks(videos: Sequence[Video]) -> list[Outage]:
    """Return the losses noted, and the time between each recording and the next. Nothing says how long any was."""
    recordings = [each for each in videos if from_a_feed(each.path)]
    losses = {each: _losses(each.path) for each in recordings}
    for earlier, later in pairwise(recordings):
        if earlier.path.parent == later.path.parent:
            losses[earlier][AFTER] = f"The link was down after {earlier.name},"
            losses[later][BEFORE] = f"The link was down before {later.name}"
    found = []
    for video, causes in losses.items():
        if video.shown_s and BEFORE in causes:
            found.append(Outage(video.name, -math.inf, video.shown_s[0], causes[BEFORE]))
        if video.shown_s and AFTER in causes:
            found.append(Outage(video.name, video.shown_s[1], math.inf, causes[AFTER]))
    return found


def _notes(recording: Path) -> Path:
    return recording.with_suffix(".json")


def _losses(recording: Path) -> dict[str, str]:
    try:
        return dict(json.loads(_notes(recording).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
