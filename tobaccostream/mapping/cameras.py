"""Where each camera is over the map, and what it covers."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.records import FieldMap


def _through(field_map: FieldMap, directions: np.ndarray) -> np.ndarray:
    """Return where each camera's ray in that direction meets the map."""
    focal = np.array([shot.focal_px for shot in field_map.shots])[:, None]
    pixels = np.c_[directions[:, :2] * focal + field_map.sizes / 2 * directions[:, 2:], directions[:, 2]]
    landed = np.einsum("nij,nj->ni", field_map.views.to_map, pixels)
    return (landed[:, 0] + 1j * landed[:, 1]) / landed[:, 2]


def stations(field_map: FieldMap) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the map point under each camera, its height over that point in map units, and the way it faces."""
    down = field_map.views.down
    forward = np.cross(down, (-1, 0, 0))
    under = _through(field_map, down)
    ahead = (_through(field_map, down + 0.01 * forward) - under) / 0.01
    return under, abs(ahead), ahead / abs(ahead)


def footprints(field_map: FieldMap) -> np.ndarray:
    """Return each look's outline on the map."""
    return np.array([geometry.project(to_map, geometry.corners(shot.size)) for to_map, shot in
                     zip(field_map.views.to_map, field_map.shots)])  # fmt: skip
