"""The flight's telemetry, matched to its pictures."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np

from tobaccostream.mapping.earth import degrees, fitting, gps, timing
from tobaccostream.mapping.earth.gps import Readings, Track
from tobaccostream.mapping.earth.stations import Stations, spread_over
from tobaccostream.mapping.earth.stories import Clip, Timing
from tobaccostream.records import FieldMap, Fix, Shot
from tobaccostream.sources.telemetry import Telemetry

log = logging.getLogger(__name__)


@dataclass
class Recordings:
    shots: list[Shot]  # with the fixes of their true moments, and none from another flight
    stations: Stations
    origin: degrees.Origin | None
    tracks: dict[str, Track] = field(default_factory=dict)  # of the videos, each on its video's clock
    unmatched: list[str] = field(default_factory=list)  # videos whose moment in their telemetry is a guess
    notes: list[str] = field(default_factory=list)

    def recorded(self, looks: np.ndarray, *names: str) -> np.ndarray:
        """Return some fields of the looks' fixes, a row a look."""
        return np.array([[getattr(self.shots[look].fix, name) for name in names] for look in looks], float)

    def positions(self, looks: np.ndarray) -> np.ndarray:
        """Return where the GPS had each look's camera, or NaN."""
        xy = degrees.offsets(self.origin, self.recorded(looks, "lat", "lon"))
        for clock in self.tracks.keys() & set(self.stations.clock[looks]):
            own = self.stations.clock[looks] == clock
            along, error_m = self.tracks[clock].at(self.stations.time_s[looks[own]])
            xy[own] = np.where(error_m < gps.STALE_M, along, np.nan)
        return xy

    def readings(self, looks: np.ndarray) -> Readings:
        parts = []
        for clock in np.unique(self.stations.clock[looks]):
            own = looks[self.stations.clock[looks] == clock]
            most = max(fitting.MOST_LOOKS * len(own) // len(looks), 2)
            if clock in self.tracks:
                parts.append(self.tracks[clock].readings(self.stations[own], most))
            else:
                xy = self.positions(own)
                known = np.flatnonzero(np.isfinite(xy))
                known = known[spread_over(len(known), most)]
                parts.append(gps.readings_at(self.stations[own[known]], xy[known], np.zeros(len(known)), lag_s=0))
        return reduce(add, parts)


def matched(field_map: FieldMap, telemetry: Mapping[str, np.ndarray], rows: Mapping[int, float | None]) -> Recordings:
    """Match each video to its telemetry. `rows` has each stretch's row spacing, if it should be that of tobacco."""
    stations, stretch = Stations.of(field_map), field_map.views.stretch
    origin = degrees.origin_among(np.array([(shot.fix.lat, shot.fix.lon) for shot in field_map.shots]))
    found = Recordings(list(field_map.shots), stations, origin)
    for name, records in telemetry.items():
        looks, track = np.flatnonzero(stations.clock == name), Track.of(records, origin)
        if track is None or not len(looks):
            continue
        longest = int(np.bincount(stretch[looks]).argmax())
        own, end_s = stations[looks[stretch[looks] == longest]], float(stations.time_s[looks].max())
        when = timing.find(Clip(name, own, end_s, records, track, rows.get(longest)))
        log.info("%s in its telemetry: %s", name, when or "nowhere")
        if when is None:
            _refix(found.shots, looks, records[:0], Timing())
            found.notes.append(
                f"The telemetry of {name} does not follow the path that its pictures show, so it was not used."
                " Check that the .SRT is this video's."
            )
            continue
        found.tracks[name] = when.applied(track)
        if when.edited:
            _refix(found.shots, looks, records, when)
        if not when.certain:
            found.unmatched.append(name)
        elif when.edited:
            found.notes.append(_edit_note(name, when))
    return found


def _refix(shots: list[Shot], looks: np.ndarray, records: np.ndarray, when: Timing) -> None:
    """Give looks other fixes. Each keeps the lens that the map was made with."""
    telemetry = Telemetry(records)
    for look in looks:
        shot = shots[look]
        fix = telemetry.at(when.start_s + when.speed * shot.time_s) if len(records) else Fix()
        shots[look] = replace(shot, fix=replace(fix, focal_mm=shot.fix.focal_mm))


def _edit_note(name: str, when: Timing) -> str:
    side = "into" if when.start_s > 0 else "before"
    edits = [f"starts {abs(when.start_s):.1f} s {side} its telemetry"] * (when.start_s != 0)
    edits += [f"runs at {when.speed:.3g} times the speed of its telemetry"] * (when.speed != 1)
    return f"{name} {' and '.join(edits)}. The two were matched by the path flown."
