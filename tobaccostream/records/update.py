"""A count under way."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.records.evidence import Look
from tobaccostream.records.survey import Survey
from tobaccostream.records.table import Table


@dataclass(frozen=True)
class Labels(Table):
    """The counted plants in one picture."""

    box: np.ndarray
    id: np.ndarray  # 0 until confirmed
    new: np.ndarray  # not seen before the last two looks


@dataclass(frozen=True)
class Update:
    """The state of a count under way. The last one has the `survey`."""

    count: int
    progress: float | None  # from 0 to 1; None on a live feed
    frames: int
    device: str
    look: Look | None = None  # the newest, with its picture
    labels: Labels | None = None  # of that look
    advice: tuple[str, ...] = ()  # for the pilot
    link: str | None = None  # a live feed's state
    delay_s: float | None = None  # from the newest look's arrival to its result
    drawing: bool = False  # the count is done, and `progress` is now the annotated video's
    survey: Survey | None = None
