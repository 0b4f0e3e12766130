"""Notice a file that is missing from the middle of a flight, by the numbers that the drone gave the others."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from tobaccostream.records import Outage
from tobaccostream.sources.video import Video

_NUMBERED = re.compile(r"DJI_(?:\d{14}_)?(\d{4})(?!\d)", re.IGNORECASE)


def breaks(videos: Sequence[Video], names: Sequence[str]) -> list[Outage]:
    """`names` are those of all the survey's files, as photos take their numbers from the same series."""
    present, found = set(map(_number, names)), []
    for earlier, later in pairwise(videos):
        first, last = _number(earlier.name), _number(later.name)
        if first and last and earlier.path.parent == later.path.parent and set(range(first, last)) - present:
            found += earlier.lost_after(f"A file is missing after {earlier.name},")
            found += later.lost_before(f"A file is missing before {later.name}")
    return found


def _number(name: str) -> int | None:
    numbered = _NUMBERED.match(Path(name).name)
    return int(numbered[1]) if numbered else None
