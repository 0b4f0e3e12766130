"""When each file was recorded, all by the local clock: photos and .SRT files keep that, and a video's header UTC."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tobaccostream.sources.finding import Recording, Unread, track
from tobaccostream.sources.video import Video

_STAMPED_NAME = re.compile(r"DJI_(\d{14})_")
ZONE_STEP = timedelta(minutes=15)  # every time zone is a whole number of these from UTC
FARTHEST_ZONE = timedelta(hours=14)  # a header further off than this was written by an editor, later


def local_starts(recordings: Sequence[Recording | Unread]) -> list[datetime | None]:
    """A video that knows only UTC takes the offset of one that knows both times, or else that of the place."""
    local, utc = [_local(each) for each in recordings], [_utc(each) for each in recordings]
    offsets = [
        (header, round((clock - header) / ZONE_STEP) * ZONE_STEP)
        for clock, header in zip(local, utc)
        if clock and header and abs(clock - header) <= FARTHEST_ZONE
    ]

    def converted(recording: Recording | Unread, header: datetime) -> datetime:
        if offsets:
            return header + min(offsets, key=lambda known: abs(known[0] - header))[1]
        places = (degrees[0] for each in (recording, *recordings) if len(degrees := track(each)))
        place = next(places, None)
        zone = None if place is None else _zone(*place)  # with no place at all, this computer's
        return header.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)

    return [clock or (header and converted(each, header)) for each, clock, header in zip(recordings, local, utc)]


def _local(recording: Recording | Unread) -> datetime | None:
    stated = recording.telemetry[0].started if isinstance(recording, Video) else recording.taken
    if not stated and (stamp := _STAMPED_NAME.match(recording.path.name)):
        with suppress(ValueError):
            return datetime.strptime(stamp[1], "%Y%m%d%H%M%S")
    return stated


def _utc(recording: Recording | Unread) -> datetime | None:
    if isinstance(recording, Video):
        with suppress(ValueError):
            header = datetime.fromisoformat(recording.created or "").replace(tzinfo=None)
            return header if 2000 <= header.year < 3000 else None  # a clock that was never set says 1904 or 1970
    return None


def _zone(lat: float, lon: float) -> ZoneInfo:
    import tzfpy

    return ZoneInfo(tzfpy.get_tz(lon, lat) or "UTC")
