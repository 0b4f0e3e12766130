"""DJI's subtitle telemetry, in all its dialects."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.records import NAN, Fix
from tobaccostream.sources import dji
from tobaccostream.support import limits

COLUMNS = ("time_s", *(each.name for each in fields(Fix)))
REACH_S = 3  # a record says nothing about a moment further away than this
_NUMBER = r"([-+]?\d{1,9}(?:\.\d{1,15})?)"
_CLOCK = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{1,3})"
_CUE = re.compile(rf"^[ \t]*{_CLOCK}[ \t]*-->.*", re.MULTILINE)
_DATE = re.compile(r"(20\d\d)[-.](\d\d?)[-.](\d\d?) (\d\d?):(\d\d):(\d\d)")
# A bracketed value must be followed by more of its cue, or it may be the stump of a number that was cut off.
_KEYS = "latitude|longt?itude|rel_alt|gb_yaw|gb_pitch|gb_roll|focal_len|dzoom_ratio"
_KEYED = re.compile(rf"\b({_KEYS})\s*:\s*{_NUMBER}(?=\s*[\]a-z]|,\s*delta)")
_TRIPLE = rf"\s*\(\s*{_NUMBER}[°ew]?\s*,\s*{_NUMBER}[°ns]?\s*(?:,\s*{_NUMBER}(m?))?"
_POSITION, _GIMBAL = re.compile(rf"(?:gps|rtk){_TRIPLE}"), re.compile(rf"g\.pry{_TRIPLE}")
_HEIGHT = re.compile(rf"\b(?:barometer|hb|h)\s*[ :(]\s*{_NUMBER}")


@dataclass(frozen=True)
class Telemetry:
    records: np.ndarray  # a row a cue, with COLUMNS
    started: datetime | None = None

    @cached_property
    def _known(self) -> list[tuple[np.ndarray, np.ndarray]]:
        known = []
        for name, column in zip(COLUMNS[1:], self.records.T[1:]):
            times, values = self.records[np.isfinite(column), 0], column[np.isfinite(column)]
            known.append((times, np.unwrap(values, period=360) if name in ("lon", "yaw_deg") else values))
        return known

    @property
    def has_position(self) -> bool:
        return bool(np.isfinite(self.records[:, 1]).any())

    def at(self, time_s: float) -> Fix:
        values = []
        for times, column in self._known:
            after = int(np.searchsorted(times, time_s))
            near = slice(max(after - 1, 0), after + 1)
            close = (abs(times[near] - time_s) <= REACH_S).any()
            values.append(float(np.interp(time_s, times[near], column[near])) if close else NAN)
        return Fix(*values)


def beside(video: Path) -> Path | None:
    """Return the .SRT with the video's name, in any letter case."""
    wanted = f"{video.stem}.srt".casefold()
    return next((path for path in sorted(video.parent.iterdir()) if path.name.casefold() == wanted), None)


def read(path: Path) -> Telemetry:
    limits.require_size(path, path.stat().st_size, limits.TELEMETRY_BYTES)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text[:200]:
        raise InputError(f"{path.name} is not UTF-8 text. Use the drone's own file, or save it as UTF-8.")
    return parse(cues(text))


def cues(text: str) -> Iterator[tuple[float, str]]:
    parts = _CUE.split(text)
    for start in range(1, len(parts), 5):
        hours, minutes, seconds, fraction, body = parts[start : start + 5]
        yield int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}"), body


def parse(timed: Iterable[tuple[float, str]]) -> Telemetry:
    """Read cues given as start time and text. Time that restarts is a second recording, joined on."""
    records: list[tuple[float, ...]] = []
    started, offset = None, 0.0
    for time_s, body in timed:
        if records and time_s + offset < records[-1][0]:
            if time_s + offset > records[-1][0] - 1:
                continue  # a stray cue out of order
            pace = records[-1][0] - records[-2][0] if len(records) > 1 else 0
            offset = records[-1][0] + pace - time_s
        records.append((time_s + offset, *_values(body[:2000].lower())))
        started = started or _date(body[:2000])
    return Telemetry(np.array(records, float).reshape(-1, len(COLUMNS)), started)


def _values(body: str) -> tuple[float, ...]:
    keyed = dict(_KEYED.findall(body))

    def value(*names: str) -> float:
        return next((float(keyed[name]) for name in names if name in keyed), NAN)

    lat, lon = value("latitude"), value("longitude", "longtitude")
    if ("gps" in body or "rtk" in body) and (position := _POSITION.search(body)) and position[3]:
        first, second = float(position[1]), float(position[2])
        lat, lon = (first, second) if position[4] else (second, first)  # only the Matrice ends the third with M
    height = value("rel_alt")
    if height != height and (stated := _HEIGHT.search(body)):
        height = float(stated[1])
    yaw, pitch, roll = value("gb_yaw"), value("gb_pitch"), value("gb_roll")
    if "g.pry" in body and (gimbal := _GIMBAL.search(body)) and gimbal[3]:
        pitch, roll, yaw = map(float, gimbal.group(1, 2, 3))
    focal = value("focal_len") / (1 if "." in keyed.get("focal_len", "") else 10)
    zoom = value("dzoom_ratio")
    zoom /= 10_000 if zoom > 1000 else 1  # older drones write 10000 for 1.0
    return *dji.on_earth(lat, lon), height, *dji.yaw_and_pitch(yaw, pitch, roll), dji.zoomed(focal, zoom)


def _date(body: str) -> datetime | None:
    stamp = _DATE.search(body)
    try:
        return datetime(*map(int, stamp.groups())) if stamp else None  # type: ignore[arg-type]
    except ValueError:
        return None
