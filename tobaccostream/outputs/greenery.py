"""Search a few looks by their colours alone, for what the detector cannot say of itself: a crop that it did not see."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, camera
from tobaccostream.looks import stripes
from tobaccostream.outputs import greenness
from tobaccostream.records import Evidence, FieldMap
from tobaccostream.tracking.settings import CONFIRM

GREEN = 1  # greenness from which ground is under leaves; soil is about 0
SPARSE = 0.4  # of the plants in the fullest look: a look with fewer may hide a crop
A_CROP = 60  # plants; with fewer, every look is suspect and there is time for more of them
SEARCHED = (4, 12)  # looks at most, with a crop and without
EMPTIEST = 2  # looks, that are searched however full they are
PURPLE = -3  # greenness of ground with more blue than green, which only a wrong white balance gives
PLANTS_A_ROW = 0.5  # rows with fewer counted plants than this each were missed whole
FLATTEST_DEG = 55  # from the ground's normal: rows further off than this are not owed by this look
AROUND = 1.5 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(8) * np.pi / 4])  # in a find's widths


def measure(field_map: FieldMap, thumbnail: Callable[[int], np.ndarray]) -> dict[str, Any]:
    """Return what `Run.greenery` holds.

    `rows` lists the patches of green rows without counted plants, each as its look, its middle's x and y there, and its
    number of rows. `amid_green` is the share of the uncounted finds that have leaves all round them, as in a wood.
    """
    evidence = field_map.evidence
    if evidence is None:
        return {}
    look = evidence.look_of
    is_counted = np.isin(evidence.ids, field_map.plants.id)
    plants = np.bincount(look[is_counted], minlength=len(evidence.looks))
    has_crop = len(field_map.plants) >= A_CROP
    is_suspect = (plants < SPARSE * plants.max()) | (not has_crop)
    is_suspect[np.argsort(plants, kind="stable")[:EMPTIEST]] = True
    suspects = np.flatnonzero(is_suspect)
    searched = suspects[:: math.ceil(len(suspects) / SEARCHED[not has_crop])].tolist()
    ground = np.median([np.median(thumbnail(each)[::16, ::16], axis=(0, 1)) for each in searched], axis=0)
    return {
        "rows": [patch for each in searched for patch in _missed_rows(field_map, each, thumbnail(each))],
        "is_magenta": bool(ground[0] >= ground[1] and greenness.of_colours(ground) < PURPLE),
        "amid_green": _amid_green(field_map, evidence, thumbnail, look, ~is_counted & np.isin(look, searched)),
    }


def _missed_rows(field_map: FieldMap, look: int, image: np.ndarray) -> list[list[float]]:
    tiles = stripes.patches(image)
    colours = tiles.values.astype(np.float32)
    green = greenness.of_colours(colours)
    rows = stripes.across(green)
    # Where the leaves have closed over the soil, the rows show only as light and shade.
    is_closed = (rows == 0) & ((green > GREEN).mean((1, 2)) > 0.75)
    rows[is_closed] = stripes.across(np.sqrt(colours[is_closed] @ np.ones(3, np.float32)))

    shot, missed = field_map.shots[look], []
    zoom = shot.size[0] / image.shape[1]
    plants = geometry.project(np.linalg.inv(field_map.views.to_map[look]), field_map.plants.xy)
    for corner, side, number in zip(tiles.corner * zoom, tiles.side * zoom, rows):
        if number and (geometry.margin(plants - corner, (side, side)) > 0).sum() < PLANTS_A_ROW * number:
            middle = corner + side / 2
            ray = camera.rays(shot) @ [*middle, 1]
            if abs(ray @ field_map.views.normal[look]) > np.cos(np.radians(FLATTEST_DEG)) * np.linalg.norm(ray):
                missed.append([look, *middle.tolist(), float(number)])
    return missed


def _amid_green(
    field_map: FieldMap, evidence: Evidence, thumbnail: Callable[[int], np.ndarray], look: np.ndarray, among: np.ndarray
) -> float:
    chosen = among & (np.concatenate([each.found.confidence for each in evidence.looks]) >= CONFIRM.confidence)
    if not chosen.any():
        return 0
    found = np.vstack([each.found.boxes for each in evidence.looks])[chosen]
    around = found[:, None] + np.tile(AROUND, 2) * boxes.diameters(found)[:, None, None]
    green = greenness.of_boxes(field_map, thumbnail, np.repeat(look[chosen], len(AROUND)), around.reshape(-1, 4))
    return float((np.median(green.reshape(len(found), -1), axis=1) > GREEN).mean())
