"""Maps made straight from the truth, to test their placing apart from the tracker."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, camera
from tobaccostream.records import FieldMap, Places, Views


def true_map(planting, flights, shots):
    """Return a faultless map, with each source in a stretch of its own, turned and in arbitrary units."""
    names = list(dict.fromkeys(shot.source for shot in shots))
    stretch = np.array([names.index(shot.source) for shot in shots])
    units = [geometry.similarity(0.13 + n / 10, 2.0 + n, (3, -1)) @ np.diag([1, -1, 1]) for n in range(len(names))]
    to_map, down, normal, parts = [], [], [], []
    taken = np.zeros((len(names), len(planting.plants)), bool)
    for look, (shot, number) in enumerate(zip(shots, stretch)):
        flight = flights[shot.source]
        eye, axes = flight.states[shot.index, :3], flight.axes(shot.index)
        height = (eye[2] - flight.elevation(eye[:2]) - flight.canopy_m) / flight.zoom
        to_ground = np.array([[height, 0, -eye[0]], [0, height, -eye[1]], [0, 0, -1]]) @ axes.T @ camera.rays(shot)
        to_map.append(units[number] @ to_ground)
        down.append(-axes[:, 2])
        normal.append(axes @ (np.sin(np.radians(flight.slope_deg)), 0, -np.cos(np.radians(flight.slope_deg))))

        new = flight.whole_in_view(shot.index, planting.plants, planting.diameters) & ~taken[number]
        taken[number] |= new
        xy, widths, ones = planting.plants[new], planting.diameters[new], np.ones(new.sum(), int)
        pixels, px_per_m = flight.to_picture(shot.index, xy, flight.crop_height(xy))
        found = boxes.from_centres(pixels, (widths * px_per_m)[:, None])
        on_map = geometry.project(units[number], xy), widths * geometry.magnification(units[number], xy)
        parts.append(Places(np.flatnonzero(new) + 1, look * ones, found, 0.9 * ones, 3 * ones, *on_map))
    ones = np.ones(len(shots))
    views = Views(
        np.array(to_map), stretch, np.array(normal), np.array(down), ones, np.full((len(shots), 5), np.nan),
        30 * ones, 0.9 * ones, ones, ones, np.zeros(len(shots), bool),
    )  # fmt: skip
    return FieldMap(tuple(shots), views, sum(parts[1:], parts[0]))
