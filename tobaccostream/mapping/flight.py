"""Map a whole flight's looks in one call."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tobaccostream.mapping import earth
from tobaccostream.mapping.settling import settle
from tobaccostream.mapping.tracker import Tracker
from tobaccostream.records import FieldMap, Look, Outage, Stated


def mapped(
    looks: Iterable[Look],
    telemetry: Mapping[str, np.ndarray] | None = None,
    stated: Stated | None = None,
    outages: Sequence[Outage] = (),
) -> FieldMap:
    tracker = Tracker()
    for look in looks:
        tracker.add(look)
    return earth.place(settle(tracker), telemetry or {}, stated or Stated())
