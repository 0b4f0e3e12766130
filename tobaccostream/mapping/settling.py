"""Turn the tracker's state into one map: spread the drift over all the links, and place each plant."""

from dataclasses import astuple
from itertools import pairwise

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, camera
from tobaccostream.geometry.neighbours import Neighbours, components
from tobaccostream.geometry.warp import Warp
from tobaccostream.mapping import cameras, verdict
from tobaccostream.mapping.atlas import Atlas
from tobaccostream.mapping.pose_graph import relaxed
from tobaccostream.mapping.tracker import Tracker
from tobaccostream.records import FieldMap, Places, Shot, Views
from tobaccostream.registration.landmarks import is_whole
from tobaccostream.tracking.association import InView

FLATTEST_DEG = 72  # from the ground's normal


def settle(tracker: Tracker) -> FieldMap:
    """Return the map as it would be if the flight ended now. The tracker is not changed."""
    scenes, atlas, identities = tracker.scenes, tracker.atlas, tracker.identities
    seen = InView(*(np.concatenate([getattr(s.view, name) for s in scenes]) for name in ("track", "box", "confidence")))
    look = np.repeat(np.arange(len(scenes)), [len(scene.view) for scene in scenes])
    track = identities.resolve(seen.track)
    kept = identities.confidence(track) >= verdict.IN_ROW
    normals = np.array([camera.facing(each) for each in atlas.rows["normal"]])
    to_map = relaxed(atlas.rows["pose"], atlas.links) @ atlas.rows["flat"]
    kept &= ~_glitches(atlas)[look] & ~_too_far(atlas.shots, normals, look, seen.box)
    kept &= np.isin(track, track[kept & (seen.confidence > 0)])
    seen, look = seen[kept], look[kept]
    tracks, plant = np.unique(track[kept], return_inverse=True)

    sizes = np.array([scene.shot.size for scene in scenes])[look]
    centres, hit = boxes.centres(seen.box), seen.confidence > 0
    whole = is_whole(seen.box, sizes.T[:, :, None])
    # Weights fade to nothing at a picture's edge, so the map has no seams where one look hands over to the next.
    central = (4 * centres / sizes * (1 - centres / sizes)).clip(1e-3).prod(1)
    weight = central**2 * np.where(hit, np.where(whole, 1, 0.05), 1e-9)
    xy, diameter = _place(atlas.shots, to_map, look, plant, seen.box, weight, hit & whole)

    stretch = np.zeros(len(tracks), int)
    stretch[plant] = atlas.rows["stretch"][look]
    twin = _twins(xy, diameter, stretch, plant[hit], look[hit])
    rows, plant = identities.rows[tracks], twin[plant]
    sightings, doubtful = np.bincount(twin, rows["sightings"]).astype(int), np.bincount(twin, ~rows["doubtful"]) == 0
    by_sightings = np.lexsort((-rows["sightings"], twin))
    lead = by_sightings[np.unique(twin[by_sightings], return_index=True)[1]]
    by_merit = np.lexsort((-(hit * (seen.confidence + whole + 0.3 * central)), plant))
    best = by_merit[np.unique(plant[by_merit], return_index=True)[1]]
    confidence, counted = identities.confidence(tracks[lead]), np.zeros(len(lead), bool)
    for own in (stretch[lead] == number for number in np.unique(stretch)):
        counted[own] = verdict.accepted(xy[lead][own], diameter[lead][own], confidence[own])
    ids = rows["id"][lead]
    unnamed = counted & (ids == 0)
    ids[unnamed] = identities.last_id + 1 + np.arange(unnamed.sum())
    plants = Places(ids, look[best], seen.box[best], confidence, sightings, xy[lead], diameter[lead])

    def per_look(values: np.ndarray) -> np.ndarray:
        return np.bincount(look, values, len(scenes))

    vouched = counted[plant] & whole & (sightings[plant] - hit > 0)
    views = Views(
        to_map=to_map,
        stretch=np.unique(atlas.rows["stretch"], return_inverse=True)[1],
        normal=normals,
        down=_plumb_lines(atlas, normals),
        scale=np.array([scene.scale for scene in scenes]),
        quality=np.array([astuple(scene.quality) for scene in scenes]),
        plant_px=np.array([scene.landmarks.plant_px for scene in scenes]),
        mean_confidence=per_look(seen.confidence * counted[plant]) / np.maximum(per_look(hit & counted[plant]), 1),
        expected=per_look(vouched),
        found_again=per_look(vouched & hit),
        placed=np.zeros(len(scenes), bool),
    )
    doubles, set_aside = int((doubtful & counted).sum()), int((~counted & (confidence >= verdict.CONFIRMING)).sum())
    return cameras.levelled(
        FieldMap(tuple(atlas.shots), views, plants[counted][np.argsort(ids[counted])], doubles, set_aside)
    )


def _too_far(shots: list[Shot], normals: np.ndarray, look: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Return the sightings so near the horizon that one plant hides the next."""
    middle, focal = np.array([shot.size for shot in shots]) / 2, np.array([shot.focal_px for shot in shots])
    rays = np.c_[boxes.centres(found) - middle[look], focal[look]]
    return (rays * normals[look]).sum(1) < np.cos(np.radians(FLATTEST_DEG)) * np.linalg.norm(rays, axis=1)


def _glitches(atlas: Atlas) -> np.ndarray:
    """Return the looks that are broken video: a stretch of one or two, with one other stretch before and after it."""
    stretch = atlas.rows["stretch"]
    glitch = np.zeros(len(stretch), bool)
    solid = np.flatnonzero(np.bincount(stretch)[stretch] > 2)
    for before, after in pairwise(solid):
        if stretch[before] == stretch[after]:
            glitch[before + 1 : after] = [shot.index > 0 for shot in atlas.shots[before + 1 : after]]  # not photos
    return glitch


def _twins(
    xy: np.ndarray, diameter: np.ndarray, stretch: np.ndarray, plant: np.ndarray, look: np.ndarray
) -> np.ndarray:
    """Number the plants, giving one number to tracks on one spot that no look saw as two.

    They arise where two looks share only a sliver, too thin to register.
    """
    first, second = [np.empty(0, int)], [np.empty(0, int)]
    for number in np.unique(stretch):
        own = np.flatnonzero(stretch == number)
        distance, near = Neighbours(xy[own]).nearest(xy[own], 4)
        size = np.maximum(np.maximum(diameter[own, None], diameter[own][near]), np.median(diameter[own]))
        rows, columns = np.nonzero(distance < np.minimum(0.9 * size, 0.5 * np.median(distance[:, 1])))
        other = near[rows, columns] != rows
        first.append(own[rows[other]])
        second.append(own[near[rows, columns][other]])
    pairs = np.stack([np.concatenate(first), np.concatenate(second)])
    looks: dict[int, set[int]] = {each: set() for each in pairs.ravel().tolist()}
    involved = np.isin(plant, pairs)
    for each, where in zip(plant[involved].tolist(), look[involved].tolist()):
        looks[each].add(where)
    never_both = np.array([not looks[one] & looks[other] for one, other in pairs.T.tolist()], bool)
    return components(len(xy), *pairs[:, never_both])


def _place(
    shots: list[Shot],
    to_map: np.ndarray,
    look: np.ndarray,
    plant: np.ndarray,
    found: np.ndarray,
    weight: np.ndarray,
    firm: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Average each plant's sightings on the map, bend each look to those averages, and average again."""
    centres, size_px = boxes.centres(found), boxes.diameters(found)
    runs = [slice(*ends) for ends in pairwise(np.searchsorted(look, np.arange(len(to_map) + 1)))]
    straightened = centres.copy()

    def average(values: np.ndarray) -> np.ndarray:
        return np.bincount(plant, weight * values) / np.bincount(plant, weight)

    def positions() -> np.ndarray:
        landed = np.concatenate([geometry.project(each, straightened[run]) for each, run in zip(to_map, runs)])
        return np.c_[average(landed[:, 0]), average(landed[:, 1])]

    xy = positions()
    for view, shot, run in zip(to_map, shots, runs):
        if (own := firm[run]).sum() >= 12:
            wanted = geometry.project(np.linalg.inv(view), xy[plant[run][own]])
            bend = Warp.fit(np.eye(3), shot.size, centres[run][own], wanted, 0.2 * size_px[run][own])
            straightened[run] = bend(centres[run])[0]
    zoom = np.concatenate([geometry.magnification(each, centres[run]) for each, run in zip(to_map, runs)])
    return positions(), average(size_px * zoom)


def _plumb_lines(atlas: Atlas, normals: np.ndarray) -> np.ndarray:
    travels: list[list[np.ndarray]] = [[] for _ in atlas.shots]
    for link in atlas.links:
        if link.second == link.first + 1:
            for look in range(max(link.first - 2, 0), min(link.second + 3, len(travels))):
                travels[look].append(link.move.travel)
    moves = (np.reshape(near, (-1, 3)) for near in travels)
    return np.array(list(map(camera.plumb_line, atlas.shots, normals, moves)))
