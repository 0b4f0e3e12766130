"""Draw a count's picture and map for the page: once for any number of viewers, and not at all for none."""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import holes
from tobaccostream.dashboard.channel import MAP, PICTURE, Channel
from tobaccostream.mapping import cameras
from tobaccostream.outputs import overlay
from tobaccostream.outputs.album import jpeg
from tobaccostream.pipeline.job import Job
from tobaccostream.pipeline.live import Live
from tobaccostream.pipeline.scouting import Scout
from tobaccostream.records import Frame, Survey, Update
from tobaccostream.sources.photos import still
from tobaccostream.support.threads import POLL_S

PREVIEW_PX, QUALITY = 960, 80
LIVE_RATE, FILE_RATE = 20, 8  # pictures a second at most; a file's count has a use for every core
BEHIND_S, BEHIND_RATE = 1, 2  # a count that has fallen this far behind its feed comes first
MAP_UNITS = 2000  # along the map's long side
MOST_DOTS = 30_000  # more cannot be told apart


def pictures(job: Job, newest: Callable[[], Update], channel: Channel, ended: threading.Event) -> None:
    """Report each new picture, under a number that tells it from the last, until the count has `ended`."""
    footage, scout = job.counting.footage, Scout(job.counting.weights)
    shown_frame = shown_look = None
    due = time.monotonic()
    while not ended.wait(max(due - time.monotonic(), 0)):
        update, frame = newest(), footage.newest
        if channel.watched and (frame is not shown_frame or update.look is not shown_look):
            image = _of_feed(frame, update, scout) if frame else _of_look(update)
            channel.report((time.monotonic_ns(), jpeg(image, QUALITY)), PICTURE)
            shown_frame, shown_look = frame, update.look
        pause_s = 1 / _rate(job)
        due = max(due + pause_s, time.monotonic() - pause_s)


def maps(job: Job, channel: Channel, ended: threading.Event) -> None:
    """Do the same for the map of each interim result."""
    shown = None
    while not ended.wait(POLL_S):
        if channel.watched and (survey := job.interim) and survey is not shown:
            drawn = coverage(survey, flying=isinstance(job.counting.footage, Live))
            channel.report((time.monotonic_ns(), json.dumps(drawn).encode()), MAP)
            shown = survey


def _rate(job: Job) -> float:
    if isinstance(feed := job.counting.footage, Live):
        return BEHIND_RATE if feed.behind_s > BEHIND_S else LIVE_RATE
    return FILE_RATE


def _of_feed(frame: Frame, update: Update, scout: Scout) -> np.ndarray:
    image = frame.render(overlay.fitted(frame.shot.size, PREVIEW_PX))
    if update.look is None or update.labels is None:
        return image
    return overlay.draw(image, frame.shot.size, *scout.plants(frame, update.look, update.labels))


def _of_look(update: Update) -> np.ndarray:
    look = update.look
    assert look and look.image is not None and update.labels is not None
    image = still(look.image).render(overlay.fitted(look.shot.size, PREVIEW_PX))
    return overlay.draw(image, look.shot.size, update.labels)


def coverage(survey: Survey, flying: bool) -> dict[str, Any]:
    """Return the ground seen, its holes, the plants and the camera's last view, in whole numbers from zero."""
    seen, missed = holes.seen_and_missed(survey.field_map)
    low, high = np.reshape(shapely.total_bounds(seen), (2, 2))
    scale = MAP_UNITS / max(high - low)
    view = geometry.similarity(scale, 0, -low * scale)

    def points(xy: np.ndarray) -> list[int]:
        return geometry.project(view, xy).round().astype(int).ravel().tolist()

    def rings(shapes: Any) -> list[list[int]]:
        return [points(shapely.get_coordinates(ring)) for ring in shapely.get_rings(shapely.get_parts(shapes))]

    plants = survey.plants
    return {
        "size": ((high - low) * scale).tolist(),
        "seen": [rings(stretch) for stretch in seen],
        "holes": [rings(hole) for hole in missed],
        "plants": points(plants.xy[:: len(plants) // MOST_DOTS + 1]),
        "gaps": points(survey.gaps.xy),
        "plant_width": float(np.median(plants.diameter)) * scale if len(plants) else 0,
        "camera": points(cameras.footprints(survey.field_map)[-1]) if flying else [],
        "conditions": survey.summary["conditions"],
    }
