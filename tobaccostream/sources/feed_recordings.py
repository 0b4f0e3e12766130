"""The files that a live count recorded, one for each connection, and the flight that went on outside them."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from tobaccostream.records import Outage
from tobaccostream.sources.finding import from_a_feed
from tobaccostream.sources.video import Video

BEFORE, AFTER, BEFORE_S = "before", "after", "before_s"


def note_late_start(recording: Path, outage: Outage) -> None:
    lasted_s = outage.end_s - outage.start_s
    _note(recording, {BEFORE: outage.cause, BEFORE_S: lasted_s if math.isfinite(lasted_s) else None})


def note_early_end(recording: Path, outage: Outage) -> None:
    _note(recording, {AFTER: outage.cause})


def breaks(videos: Sequence[Video]) -> list[Outage]:
    """Return the losses noted, and the time between each recording and the next."""
    recordings = [each for each in videos if from_a_feed(each.path)]
    losses = {each: _losses(each.path) for each in recordings}
    for earlier, later in pairwise(recordings):
        if earlier.path.parent == later.path.parent:
            losses[earlier][AFTER] = f"The link was down after {earlier.name},"
            losses[later][BEFORE] = f"The link was down before {later.name}"
    found = []
    for video, causes in losses.items():
        found += video.lost_before(causes[BEFORE], causes.get(BEFORE_S)) if BEFORE in causes else []
        found += video.lost_after(causes[AFTER]) if AFTER in causes else []
    return found


def _note(recording: Path, loss: dict[str, Any]) -> None:
    """Keep beside a recording why the flight before or after it is missing. A video file cannot say."""
    with suppress(OSError):  # the count's own result says it too, and reports a full disk
        _notes(recording).write_text(json.dumps(_losses(recording) | loss))


def _notes(recording: Path) -> Path:
    return recording.with_suffix(".json")


def _losses(recording: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(_notes(recording).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
