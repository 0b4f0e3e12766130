"""How the stretches lie to each other: those without a place are set beside, and any two may share plants."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import cameras
from tobaccostream.records import FieldMap

CLEAR_M = 5  # plants of two stretches that GPS puts further apart than this are not the same


def set_beside(field_map: FieldMap, fixed: np.ndarray, scaled: np.ndarray) -> FieldMap:
    """Lay the stretches that have no place of their own to the east, at the size that makes their plants alike."""
    if fixed.all():
        return field_map
    stretch, plants, outlines = field_map.views.stretch, field_map.plants, cameras.footprints(field_map)
    transforms = np.tile(np.eye(3), (len(stretch), 1, 1))
    corner = np.array([outlines[fixed, :, 0].max(), outlines[fixed, :, 1].min()])
    view = np.median(np.ptp(outlines[fixed], axis=1))
    for number in np.unique(stretch[~fixed]):
        own = stretch == number
        sizes = plants.diameter[fixed[plants.look]], plants.diameter[own[plants.look]]
        zoom = view / np.median(np.ptp(outlines[own], axis=1))
        if all(map(len, sizes)):
            zoom = np.median(sizes[0]) / np.median(sizes[1])
        zoom = 1 if scaled[own].all() and scaled[fixed].all() else zoom
        corner[0] += view / 2
        transforms[own] = geometry.similarity(zoom, 0, corner - outlines[own].min((0, 1)) * zoom)
        corner[0] += np.ptp(outlines[own, :, 0]) * zoom
    return field_map.moved(transforms)


def doubles_between_stretches(field_map: FieldMap, camera_xy: np.ndarray) -> int:
    """Return how many plants could also be in a larger stretch: all, unless GPS puts them clear of it.

    `camera_xy` is each look's GPS position, or NaN. Without a heading, it puts the look's plants on circles about it.
    """
    plants, placed = field_map.plants, field_map.views.placed[field_map.plants.look]
    stretch = field_map.views.stretch[plants.look]
    sizes = np.bincount(stretch)
    if np.count_nonzero(sizes) < 2:
        return 0
    radius = np.where(placed, 0, abs(plants.xy @ [1, 1j] - cameras.stations(field_map)[0][plants.look]))
    centre = np.where(placed[:, None], plants.xy, np.c_[camera_xy.real, camera_xy.imag][plants.look])
    located = np.isfinite(centre[:, 0])
    doubles, larger = 0, np.zeros(len(plants), bool)
    for number in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        own = stretch == number
        if larger.any() and located[own | larger].all():
            distance = Neighbours(centre[larger]).nearest(centre[own])[0][:, 0]
            doubles += int((distance < CLEAR_M + radius[own] + radius[larger].max()).sum())
        elif larger.any():
            doubles += int(own.sum())
        larger |= own
    return doubles
