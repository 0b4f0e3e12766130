"""The files that a live count recorded, one for each connection, when they are counted again."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tobaccostream.records import Outage
from tobaccostream.sources.finding import from_a_feed
from tobaccostream.sources.video import Video


def breaks(videos: Sequence[Video]) -> list[Outage]:
    """Return the time between each recording and the next, as seen from both. Nothing in them says how long it was."""
    found = []
    for before, after in pairwise(each for each in videos if from_a_feed(each.path)):
        if before.path.parent == after.path.parent and before.read_s is not None:
            found.append(Outage(before.name, before.read_s, math.inf, f"The link was down after {before.name},"))
            found.append(Outage(after.name, -math.inf, 0, f"The link was down before {after.name}"))
    return found
