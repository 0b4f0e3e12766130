"""Which looks had each plant in view, and whether links tie them to it there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.stations import Stations
from tobaccostream.mapping.poses import Poses
from tobaccostream.mapping.sightings import Sightings
from tobaccostream.records import Link, Shot, Table
from tobaccostream.registration import verify

RELIEF_REACH = 1.3  # ground below a look's plane shows further out than its footprint on that plane


@dataclass(frozen=True)
class Witnesses(Table):
    """A row for each plant in each look's view, in the order of looks and then of plants."""

    look: np.ndarray
    plant: np.ndarray
    box: np.ndarray  # as detected, or else where the map puts it
    confidence: np.ndarray  # zero for a miss
    slant_deg: np.ndarray  # of the ray to it, from the ground's normal
    tied: np.ndarray  # detected here, or joined to a look that detected it by links verified at its place
    outvotes: np.ndarray  # not tied, but one of several that agree with each other against a plant seen once


def find(
    shots: Sequence[Shot], poses: Poses, seen: Sightings, plant: np.ndarray, points: np.ndarray, diameter: np.ndarray
) -> Witnesses:
    stretch = np.zeros(len(points), int)
    stretch[plant] = poses.stretch[seen.look]
    west_first = np.argsort(points[:, 0], kind="stable")
    eastings = points[west_first, 0]
    parts = [(seen.look, plant, seen.box, seen.confidence)]
    for look, shot in enumerate(shots):
        station = poses.stations[look : look + 1]
        (west, north), (east, south) = _bounds(station, shot)
        near = west_first[slice(*np.searchsorted(eastings, (west, east)))]
        near = near[(points[near, 1] > north) & (points[near, 1] < south) & (stretch[near] == poses.stretch[look])]
        straight, depth = station.sight(points[None, near])
        pixels = station.bent(straight[0]) * shot.focal_px + np.divide(shot.size, 2)
        inside = geometry.margin(pixels, shot.size) > 0
        expected = boxes.from_centres(pixels, (diameter[near] * shot.focal_px / depth[0])[:, None])[inside]
        parts.append((np.full(len(expected), look), near[inside], expected, np.zeros(len(expected))))
    looks, plants, found, confidence = map(np.concatenate, zip(*parts))
    rows = np.unique(looks * len(points) + plants, return_index=True)[1]  # a detection comes before its expectation
    looks, plants, found, confidence = looks[rows], plants[rows], found[rows], confidence[rows]

    linked, verified = _joins(shots, poses.links, looks, plants, found)
    loosely, group = (neighbours.components(len(looks), *each.T) for each in (linked, linked[verified]))
    tied, reached = (np.bincount(each, confidence)[each] > 0 for each in (group, loosely))
    # Such a plant is a double or comes of a broken picture. The links about it show that the map is right there.
    outvotes = ~tied & reached & (np.bincount(group)[group] > 1) & (np.bincount(plant)[plants] == 1)
    slant_deg = poses.stations[looks].slant_deg(points[plants, None])[:, 0]
    return Witnesses(looks, plants, found, confidence, slant_deg, tied, outvotes)


def _joins(
    shots: Sequence[Shot], links: Sequence[Link], looks: np.ndarray, plants: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of views of one plant whose looks are linked, and whether the link was verified there."""
    starts = np.searchsorted(looks, np.arange(len(shots) + 1))
    pairs, verified = [np.empty((0, 2), int)], [np.empty(0, bool)]
    for link in links:
        ends = np.array([link.first, link.second])
        ours, theirs = (plants[starts[end] : starts[end + 1]] for end in ends)
        pairs.append(
            np.stack(np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)[1:], 1) + starts[ends]
        )
        verified.append(verify.covers(link.verified, boxes.centres(found[pairs[-1][:, 0]]), shots[link.first].size))
    return np.vstack(pairs), np.concatenate(verified)


def _bounds(station: Stations, shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    corners = (geometry.corners(shot.size) - np.divide(shot.size, 2)) / shot.focal_px
    rays = station.to_ground(corners[None])
    reached = np.vstack([(station.place + rays * reach)[0, :, :2] for reach in (1 / RELIEF_REACH, RELIEF_REACH)])
    return reached.min(0), reached.max(0)
