"""A flight's telemetry, as a drone of some make would record it."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace

import numpy as np

from tobaccostream.records import Look
from tobaccostream.simulation.flight import Flight
from tobaccostream.sources.telemetry import COLUMNS, Telemetry


@dataclass(frozen=True)
class Dialect:
    gimbal: bool = True
    height: bool = True
    decimals: int = 6  # of a degree: four are 11 m
    cue_s: float = 0.1


ENTERPRISE = Dialect()
CONSUMER = Dialect(gimbal=False)
COARSE = Dialect(gimbal=False, decimals=4, cue_s=1)


def records(flight: Flight, dialect: Dialect = ENTERPRISE) -> np.ndarray:
    """Return a row a cue, as `Telemetry.records` has them."""
    frames = range(0, len(flight), max(round(dialect.cue_s * flight.rate), 1))
    rows = np.array([(frame / flight.rate, *astuple(flight.fix(frame))) for frame in frames])
    position = np.isin(COLUMNS, ("lat", "lon"))
    rows[:, position] = rows[:, position].round(dialect.decimals)
    if not dialect.gimbal:
        rows[:, np.isin(COLUMNS, ("yaw_deg", "pitch_deg"))] = np.nan
    if not dialect.height:
        rows[:, COLUMNS.index("height_m")] = np.nan
    return rows


def joined(looks: Iterable[Look], cues: np.ndarray) -> Iterator[Look]:
    """Give each look the fix that the records have for its time, as reading a video does."""
    telemetry = Telemetry(cues)
    for look in looks:
        yield replace(look, shot=replace(look.shot, fix=telemetry.at(look.shot.time_s)))
