"""Where each camera was, from the links alone. A link that the others contradict is dropped."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import camera
from tobaccostream.geometry.stations import Stations
from tobaccostream.mapping import bundle
from tobaccostream.mapping.atlas import Atlas
from tobaccostream.mapping.settings import VET
from tobaccostream.records import Link, Shot

log = logging.getLogger(__name__)
MOST_REFITS = 6  # after which the links that are left stay, as the robust loss leaves them little say


@dataclass(frozen=True)
class Poses:
    stations: Stations
    stretch: np.ndarray  # looks with one number are tied to each other, and share their axes and unit
    links: tuple[Link, ...]  # those that were kept


def fit(shots: Sequence[Shot], links: Sequence[Link], plant_px: np.ndarray) -> Poses:
    """`plant_px` is the usual width of a plant in each look."""
    links = sorted(links, key=lambda link: link.second != link.first + 1)  # the surest lay the map out
    for refits_left in reversed(range(MOST_REFITS)):
        atlas = _replayed(shots, links)
        stretch = np.unique(atlas.rows["stretch"], return_inverse=True)[1]
        breach = atlas.relax() / VET.rough_miss
        if not refits_left or breach.max(initial=0) <= 1:
            stations, miss = bundle.adjusted(_stations(atlas), shots, stretch, links, plant_px)
            breach = miss / VET.fine_miss
            if not refits_left or breach.max(initial=0) <= 1:
                break
        links = _without_the_worst(links, breach)
    return Poses(stations, stretch, tuple(links))


def _replayed(shots: Sequence[Shot], links: Sequence[Link]) -> Atlas:
    atlas = Atlas()
    for shot in shots:
        atlas.add(shot)
    for link in links:
        atlas.link(link)
    atlas.share_normals()
    return atlas


def _without_the_worst(links: Sequence[Link], breach: np.ndarray) -> list[Link]:
    """A wrong link strains the right ones about it, so only those that miss most are dropped at one time."""
    dropped = breach > max(1, breach.max() / 2)
    for number in np.flatnonzero(dropped).tolist():
        log.info(
            "link %d-%d is dropped: the other links put its looks elsewhere", links[number].first, links[number].second
        )
    return [link for link, drop in zip(links, dropped) if not drop]


def _stations(atlas: Atlas) -> Stations:
    """Return the cameras over the rough map, as if it were level."""
    pose, normal = atlas.rows["pose"], np.array([camera.facing(each) for each in atlas.rows["normal"]])
    unit = np.hypot(pose[:, 0, 0], pose[:, 1, 0])
    heading = np.tile(np.eye(3), (len(pose), 1, 1))
    heading[:, :2, :2] = pose[:, :2, :2] / unit[:, None, None]
    axes = (heading @ np.array([camera.onto_normal(each) for each in normal])).transpose(0, 2, 1)
    foot, height = (pose[:, :2, :2] @ normal[:, :2, None])[..., 0] + pose[:, :2, 2], unit * normal[:, 2]
    return Stations.of(np.c_[foot, -height], axes, camera.AHEAD / height[:, None])
