"""Map a whole flight's looks in one call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tobaccostream.mapping.derive import derive
from tobaccostream.mapping.mapper import Mapper
from tobaccostream.records import FieldMap, Look, Outage, Stated


def mapped(
    looks: Iterable[Look],
    telemetry: Mapping[str, np.ndarray] | None = None,
    stated: Stated | None = None,
    outages: Sequence[Outage] = (),
) -> FieldMap:
    mapper = Mapper()
    for look in looks:
        mapper.add(look)
    return derive(
        replace(mapper.evidence(), outages=tuple(outages), telemetry=telemetry or {}, stated=stated or Stated())
    )
