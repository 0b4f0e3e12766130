"""Turn the tracker's state into one map: spread the drift over all the links, and place each plant."""

from dataclasses import astuple

import cv2
import numpy as np

from tobaccostream import boxes, geometry
from tobaccostream.lattice import Neighbours, components
from tobaccostream.records import FieldMap, Places, Views
from tobaccostream.tracking import ground
from tobaccostream.tracking.association import InView
from tobaccostream.tracking.atlas import Atlas
from tobaccostream.tracking.identities import CONFIRMING
from tobaccostream.tracking.registration import is_whole
from tobaccostream.tracking.tracker import Tracker


def settle(tracker: Tracker) -> FieldMap:
    """Return the map as it would be if the flight ended now. The tracker is not changed."""
    scenes, atlas, identities = tracker.scenes, tracker.atlas, tracker.identities
    seen = InView(*(np.concatenate([getattr(s.view, name) for s in scenes]) for name in ("track", "box", "confidence")))
    look = np.repeat(np.arange(len(scenes)), [len(scene.view) for scene in scenes])
    track = identities.resolve(seen.track)
    kept = identities.confidence(track) >= CONFIRMING
    seen, look = seen[kept], look[kept]
    tracks, plant = np.unique(track[kept], return_inverse=True)

    sizes = np.array([scene.shot.size for scene in scenes])[look]
    centres, hit = boxes.centres(seen.box), seen.confidence > 0
    whole = is_whole(seen.box, sizes.T[:, :, None])
    # Weights fade to nothing at a picture's edge, so the map has no seams where one look hands over to the next.
    central = (4 * centres / sizes * (1 - centres / sizes)).clip(1e-3).prod(1)
    weight = central**2 * np.where(hit, np.where(whole, 1, 0.05), 1e-9)
    to_map = np.array([atlas.to_map(number, pose) for number, pose in enumerate(_poses(atlas))])
    to_map, xy, diameter = _place(to_map, look, plant, seen.box, weight, hit & whole)

    stretch = np.zeros(len(tracks), int)
    stretch[plant] = atlas.rows["stretch"][look]
    twin = _twins(xy, diameter, stretch, plant[hit], look[hit])
    rows, plant = identities.rows[tracks], twin[plant]
    sightings, doubtful = np.bincount(twin, rows["sightings"]).astype(int), np.bincount(twin, ~rows["doubtful"]) == 0
    by_sightings = np.lexsort((-rows["sightings"], twin))
    lead = by_sightings[np.unique(twin[by_sightings], return_index=True)[1]]
    by_merit = np.lexsort((-(hit * (seen.confidence + whole + 0.3 * central)), plant))
    best = by_merit[np.unique(plant[by_merit], return_index=True)[1]]
    ids = rows["id"][lead]
    ids[ids == 0] = identities.last_id + 1 + np.arange((ids == 0).sum())
    confidence = identities.confidence(tracks[lead])
    plants = Places(ids, look[best], seen.box[best], confidence, sightings, xy[lead], diameter[lead])

    def per_look(values: np.ndarray) -> np.ndarray:
        return np.bincount(look, values, len(scenes))

    vouched = whole & (sightings[plant] - hit > 0)
    normals = np.array([ground.facing(each) for each in atlas.rows["normal"]])
    views = Views(
        to_map=to_map,
        stretch=np.unique(atlas.rows["stretch"], return_inverse=True)[1],
        normal=normals,
        down=_plumb_lines(atlas, normals),
        scale=np.array([scene.scale for scene in scenes]),
        quality=np.array([astuple(scene.quality) for scene in scenes]),
        plant_px=np.array([scene.landmarks.plant_px for scene in scenes]),
        mean_confidence=per_look(seen.confidence) / np.maximum(per_look(hit), 1),
        expected=per_look(vouched),
        found_again=per_look(vouched & hit),
    )
    return FieldMap(tuple(atlas.shots), views, plants[np.argsort(ids)], int(doubtful.sum()))


def _twins(xy: np.ndarray, diameter: np.ndarray, stretch: np.ndarray, plant: np.ndarray, look: np.ndarray) -> np.ndarray:
    """Number the plants, giving one number to tracks on one spot that no look saw as two.

    They arise where two looks share only a sliver, too thin to register.
    """
    first, second = [np.empty(0, int)], [np.empty(0, int)]
    for number in np.unique(stretch):
        own = np.flatnonzero(stretch == number)
        distance, near = Neighbours(xy[own]).nearest(xy[own], 8)
        step = np.median(distance[near, 1], axis=1)
        size = np.maximum(diameter[own][near[:, :2]].max(1), np.median(diameter[own]))
        close = distance[:, 1] < np.minimum(0.7 * size, 0.45 * step)
        first.append(own[near[close, 0]])
        second.append(own[near[close, 1]])
    pairs = np.stack([np.concatenate(first), np.concatenate(second)])
    looks: dict[int, set[int]] = {each: set() for each in pairs.ravel().tolist()}
    involved = np.isin(plant, pairs)
    for each, where in zip(plant[involved].tolist(), look[involved].tolist()):
        looks[each].add(where)
    never_both = np.array([not looks[one] & looks[other] for one, other in pairs.T.tolist()], bool)
    return components(len(xy), *pairs[:, never_both])


def _poses(atlas: Atlas) -> np.ndarray:
    """Solve for heading and height, then for place: as complex numbers, each is a linear least-squares problem."""
    pose = atlas.rows["pose"]
    if not atlas.links:
        return pose
    first, second = np.array([(link.first, link.second) for link in atlas.links]).T
    flat, weight = np.array([link.move.flat for link in atlas.links]), np.array([link.weight for link in atlas.links])
    factor, turn = (each[:, 0, 0] + 1j * each[:, 1, 0] for each in (pose, flat))
    place, shift = (each[:, 0, 2] + 1j * each[:, 1, 2] for each in (pose, flat))
    factor = factor * np.exp(_spread(first, second, weight, np.log(factor[second] * turn / factor[first]), len(pose)))
    step = (factor[second] + factor[first] / turn) / 2 * shift
    place = place + _spread(first, second, weight, place[second] + step - place[first], len(pose))
    return np.array([geometry.similarity(abs(f), np.angle(f), (p.real, p.imag)) for f, p in zip(factor, place)])


def _spread(first: np.ndarray, second: np.ndarray, weight: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
    """Return the values whose differences, first minus second, best meet `wanted`: conjugate gradients on a graph."""

    def gather(flow: np.ndarray) -> np.ndarray:
        total = np.zeros(count, complex)
        np.add.at(total, first, weight * flow)
        np.add.at(total, second, -weight * flow)
        return total

    values, residual = np.zeros(count, complex), gather(wanted)
    heading, size = residual, np.vdot(residual, residual).real
    enough = max(size * 1e-10, 1e-18)
    for _ in range(min(2 * count, 1500)):
        if size < enough:
            break
        push = gather(heading[first] - heading[second])
        length = size / np.vdot(heading, push).real
        values, residual = values + length * heading, residual - length * push
        size, before = np.vdot(residual, residual).real, size
        heading = residual + size / before * heading
    return values


def _place(
    to_map: np.ndarray, look: np.ndarray, plant: np.ndarray, found: np.ndarray, weight: np.ndarray, firm: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Average each plant's sightings on the map, fit each look to those averages, and average again."""
    centres, size_px = boxes.centres(found), boxes.diameters(found)
    runs = [np.s_[start:end] for start, end in np.lib.stride_tricks.sliding_window_view(
        np.searchsorted(look, np.arange(len(to_map) + 1)), 2)]  # fmt: skip

    def average(values: np.ndarray) -> np.ndarray:
        return np.bincount(plant, weight * values) / np.bincount(plant, weight)

    def positions() -> np.ndarray:
        landed = np.concatenate([geometry.project(each, centres[run]) for each, run in zip(to_map, runs)])
        return np.c_[average(landed[:, 0]), average(landed[:, 1])]

    xy = positions()
    for number, run in enumerate(runs):
        source, target = centres[run][firm[run]], xy[plant[run][firm[run]]]
        if len(source) >= 30:
            # The look's own outline anchors the fit where it has no plants.
            anchors = geometry.corners((1, 1)) * np.ptp(source, axis=0) * 1.4 + source.min(0) - 0.2 * np.ptp(source, axis=0)
            middle = target.mean(0)
            target = np.vstack([target, geometry.project(to_map[number], anchors)]) - middle
            fitted = cv2.findHomography(np.vstack([source, anchors]), target)[0]
            if fitted is not None:
                to_map[number] = geometry.similarity(shift=middle) @ fitted * np.sign(fitted[2] @ [*source.mean(0), 1])
    zoom = np.concatenate([geometry.magnification(each, centres[run]) for each, run in zip(to_map, runs)])
    return to_map, positions(), average(size_px * zoom)


def _plumb_lines(atlas: Atlas, normals: np.ndarray) -> np.ndarray:
    travels: list[list[np.ndarray]] = [[] for _ in atlas.shots]
    for link in atlas.links:
        if link.second == link.first + 1:
            for look in range(max(link.first - 2, 0), min(link.second + 3, len(travels))):
                travels[look].append(link.move.travel)
    return np.array([ground.plumb_line(*each, np.reshape(near, (-1, 3))) for *each, near in zip(atlas.shots, normals, travels)])
