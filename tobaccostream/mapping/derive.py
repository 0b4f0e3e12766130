"""The map, as a function of the evidence: poses, identities and doubts."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from tobaccostream.geometry import camera
from tobaccostream.mapping import (
    doubles,
    earth,
    identities,
    lost_ground,
    orthomosaic,
    outages,
    overlays,
    poses,
    sightings,
    verdict,
    votes,
    witnesses,
)
from tobaccostream.mapping.poses import Poses
from tobaccostream.mapping.settings import DOUBT
from tobaccostream.mapping.sightings import Sightings
from tobaccostream.mapping.witnesses import Witnesses
from tobaccostream.records import Evidence, FieldMap, Look, Mark, Places, Views
from tobaccostream.registration.landmarks import Landmarks
from tobaccostream.tracking.settings import CONFIRM

log = logging.getLogger(__name__)
CENTRAL_MERIT = 0.3  # in choosing a plant's best sighting: beside its confidence, and 1 for being whole


def derive(evidence: Evidence) -> FieldMap:
    if evidence.orthomosaic:
        return orthomosaic.derive(evidence)
    looks, shots = evidence.looks, tuple(look.shot for look in evidence.looks)
    landmarks = [Landmarks(number, look) for number, look in enumerate(looks)]

    # Poses, from the links that agree with each other.
    links, plant = identities.consistent(evidence)
    posed = poses.fit(shots, links, np.array([each.plant_px for each in landmarks]))

    # Identities, from those links' pairs, and then from standing on one spot.
    if len(posed.links) < len(evidence.links):
        plant = identities.by_links(evidence, posed.links)
    seen = sightings.gather(evidence, landmarks, posed)
    broken = outages.glitches(shots, posed.stretch)
    if broken.any():
        log.info("looks %s are left out as broken video", np.flatnonzero(broken).tolist())
    on_screen = overlays.fixed(evidence)
    usable, too_flat, overlaid = seen.steep & ~broken[seen.look] & ~on_screen, _too_flat(seen), seen[on_screen]
    seen, plant = seen[usable], np.unique(plant[usable], return_inverse=True)[1]
    plant, stretch, points = identities.settled(seen, plant, posed.stretch)
    diameter = sightings.average(seen, plant, seen.diameter)

    # Every look that is tied to a plant has a vote on it, and the rows settle what the votes leave open.
    views = witnesses.find(shots, posed, seen, plant, points, diameter)
    views = views[~overlays.hidden(views, overlaid)]
    vote = votes.tally(looks, views, len(points))
    counted = np.zeros(len(points), bool)
    for own in (stretch == number for number in np.unique(stretch)):
        counted[own] = verdict.accepted(points[own, :2], diameter[own], vote.confidence[own], vote.view[own])
    ids = identities.named(seen, plant, counted, evidence.last_id)
    by_merit = np.lexsort((-(seen.confidence + seen.whole + CENTRAL_MERIT * seen.central), plant))
    best = seen[by_merit[np.unique(plant[by_merit], return_index=True)[1]]]
    plants = Places(ids, best.look, best.box, vote.confidence, vote.sightings, points[:, :2], diameter)[counted]

    # Doubts: overlap that no link verified. Each double is two plants in doubt.
    kept = counted[views.plant]
    views, clear = replace(views[kept], plant=(np.cumsum(counted) - 1)[views.plant[kept]]), vote.clear[kept]
    possible_doubles = -(-int(doubles.possible(plants, views, clear, posed).sum()) // 2)
    log.info("%d plants on %d stretches, with %d possible doubles", len(plants), len(set(stretch)), possible_doubles)

    believed, shown_as = set(map(id, posed.links)), np.zeros(len(usable), int)
    shown_as[usable] = ids[plant]
    field_map = FieldMap(
        shots,
        _per_look(looks, landmarks, posed, views, clear, plants),
        plants[np.argsort(plants.id)],
        possible_doubles,
        set_aside=int((~counted & (vote.confidence >= CONFIRM.confidence)).sum()),
        dropped_links=tuple(number for number, link in enumerate(evidence.links) if id(link) not in believed),
        evidence=replace(evidence, ids=shown_as, last_id=int(ids.max(initial=evidence.last_id))),
    )

    # The place on the earth, and then the ground that was flown and never seen.
    field_map = earth.place(field_map, evidence.telemetry, evidence.stated)
    return replace(
        field_map, marks=(*lost_ground.marks(field_map, posed.links, evidence.outages), *too_flat, *field_map.marks)
    )


def _too_flat(seen: Sightings) -> list[Mark]:
    """Mark a flight whose pictures keep showing plants too far off to count. A camera on its way down does not."""
    crop = seen[seen.confidence >= CONFIRM.confidence]
    in_look, left_out = np.bincount(crop.look), np.bincount(crop.look, ~crop.steep)
    if np.sum(left_out > DOUBT.lost_share * in_look) <= DOUBT.flat_looks * np.count_nonzero(in_look):
        return []
    return [
        Mark(
            "The far part of the picture shows the ground too flat to count its plants. Point the camera further down."
        )
    ]


def _per_look(
    looks: Sequence[Look], landmarks: list[Landmarks], posed: Poses, views: Witnesses, clear: np.ndarray, plants: Places
) -> Views:
    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(views.look, values, len(looks))

    hit, stations = views.confidence > 0, posed.stations
    vouched = clear & (plants.sightings[views.plant] - hit > 0)
    normal = (stations.axes @ stations.plane)[..., 0]
    return Views(
        to_map=stations.to_map() @ np.array([camera.rays(look.shot) for look in looks]),
        stretch=posed.stretch,
        normal=normal / np.linalg.norm(normal, axis=1, keepdims=True),
        down=stations.axes[:, :, 2],
        scale=np.array([look.scale for look in looks]),
        quality=np.array([astuple(look.quality) for look in looks]),
        plant_px=np.array([each.plant_px for each in landmarks]),
        mean_confidence=total(views.confidence) / np.maximum(total(hit), 1),
        expected=total(vouched),
        found_again=total(vouched & hit),
        placed=np.zeros(len(looks), bool),
    )
