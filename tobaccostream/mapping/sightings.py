"""Every detection of a flight in one table, and where in space the plants that they show are."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.geometry import boxes, camera
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import shutter
from tobaccostream.mapping.poses import Poses
from tobaccostream.mapping.settings import DOUBT, FIT
from tobaccostream.records import Evidence, Table
from tobaccostream.registration.landmarks import Landmarks

CUT_WEIGHT = 0.02  # in placing a plant: a cut box's centre is not the plant's
RIM_WEIGHT = 0.2  # at a picture's edge, where the lens and the rolling shutter are least well known
SURE_HEIGHT = 0.3  # rays fix a plant's height once its error is under this share of the usual relief
HEIGHT_GUIDES = 5  # plants of sure height, whose median is then as good a guess of a neighbour's


@dataclass(frozen=True)
class Sightings(Table):
    """Detections, look by look."""

    look: np.ndarray
    box: np.ndarray
    confidence: np.ndarray
    shown_as: np.ndarray  # its ID in the running count, or 0
    whole: np.ndarray
    central: np.ndarray  # 1 in the picture's middle, 0 at its edge
    eye: np.ndarray  # the camera's place
    ray: np.ndarray  # from there to the look's plane of ground
    diameter: np.ndarray  # in map units, on that plane
    gate: np.ndarray  # how far off, in map units, another sighting of the plant may lie
    steep: np.ndarray  # not so near the horizon that one plant hides the next


def gather(evidence: Evidence, landmarks: list[Landmarks], poses: Poses) -> Sightings:
    looks, shots = evidence.looks, [look.shot for look in evidence.looks]
    look = evidence.look_of
    box = np.concatenate([each.found.boxes for each in looks])
    share = boxes.centres(box) / np.array([shot.size for shot in shots])[look]
    stations = poses.stations[look]
    centres = boxes.centres(box)[:, None]
    drag = stations.readout_s * shutter.drag(shots, poses.links, look, centres)
    ray = stations.to_ground(camera.tangents(shots, look[:, None], centres) - drag)[:, 0]
    depth = (ray * stations.axes[:, 2]).sum(1)
    slant = depth * np.linalg.norm(stations.plane[..., 0], axis=1)  # by which the picture shortens the ground
    per_px = depth * np.sqrt(slant) / np.array([shot.focal_px for shot in shots])[look]
    diameter, confidence = boxes.diameters(box) * per_px, np.concatenate([each.found.confidence for each in looks])
    # A far plant's box is often too large, so on the map the gate goes by the look's usual plant.
    usual = [
        np.median(diameter[start + each.anchors]) if len(each.anchors) else np.nan
        for start, each in zip(evidence.starts, landmarks)
    ]
    gated = np.where(np.isnan(usual)[look], diameter, np.array(usual)[look])
    return Sightings(
        look=look,
        box=box,
        confidence=confidence,
        shown_as=evidence.ids,
        whole=boxes.are_whole(box, np.array([shot.window_px for shot in shots])[look]),
        central=(4 * share * (1 - share)).clip(0).prod(1),
        eye=stations.place[:, 0],
        ray=ray,
        diameter=diameter,
        gate=np.array([each.gate_widths for each in landmarks])[look] * gated,
        steep=stations.slant_deg(stations.place + ray[:, None])[:, 0] < DOUBT.flattest_deg,
    )


def weight(seen: Sightings) -> np.ndarray:
    """Return how much each sighting counts in its plant's place and size."""
    return np.where(seen.whole, 1, CUT_WEIGHT) * (RIM_WEIGHT + seen.central)


def average(seen: Sightings, plant: np.ndarray, values: np.ndarray) -> np.ndarray:
    weights = weight(seen)
    return np.bincount(plant, weights * values) / np.bincount(plant, weights)


def stray(seen: Sightings, points: np.ndarray) -> np.ndarray:
    """Return how far each sighting's ray passes from a point, on the level, in gates."""
    reach = (points[:, 2] - seen.eye[:, 2]) / _fall(seen)
    return np.linalg.norm(seen.eye[:, :2] + seen.ray[:, :2] * reach[:, None] - points[:, :2], axis=1) / seen.gate


def _fall(seen: Sightings) -> np.ndarray:
    return np.maximum(seen.ray[:, 2], 1e-3 * np.linalg.norm(seen.ray, axis=1))


def triangulated(seen: Sightings, plant: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """Return each plant's x, y and z: the height at which its rays pass closest, and their mean place there."""
    # Along a ray, the place is linear in z: xy = at_zero + lean * z.
    lean = (seen.ray[:, :2] @ [1, 1j]) / _fall(seen)
    at_zero = seen.eye[:, :2] @ [1, 1j] - lean * seen.eye[:, 2]
    mean_lean, mean_at_zero = (
        average(seen, plant, each.real) + 1j * average(seen, plant, each.imag) for each in (lean, at_zero)
    )
    lean, at_zero = lean - mean_lean[plant], at_zero - mean_at_zero[plant]
    noise = np.maximum(FIT.ray, FIT.centre * seen.diameter / np.linalg.norm(seen.ray, axis=1))
    precision = weight(seen) * (FIT.relief / noise) ** 2  # against the usual relief's, which is 1
    certainty = np.bincount(plant, precision * abs(lean) ** 2)
    pull = -np.bincount(plant, precision * (lean.conj() * at_zero).real)

    def placed(usual_z: np.ndarray, firmness: np.ndarray | float) -> np.ndarray:
        z = (pull + firmness * usual_z) / (certainty + firmness)
        xy = mean_at_zero + mean_lean * z
        return np.c_[xy.real, xy.imag, z]

    # A plant is about as high as its neighbours, and on a terrace they know that better than a look's plane does.
    usual_z, firmness = average(seen, plant, seen.eye[:, 2] + seen.ray[:, 2]), np.ones(len(stretch))
    points, sure = placed(usual_z, firmness), certainty > SURE_HEIGHT**-2
    reach = DOUBT.reach * average(seen, plant, seen.diameter)
    for own in (np.flatnonzero(stretch == number) for number in np.unique(stretch[sure])):
        guides = points[own[sure[own]]]
        distance, near = Neighbours(guides[:, :2]).nearest(points[own, :2], HEIGHT_GUIDES)
        guided = distance[:, -1] < reach[own]
        usual_z[own[guided]], firmness[own[guided]] = np.median(guides[near[guided], 2], axis=1), SURE_HEIGHT**-2
    return placed(usual_z, firmness)
