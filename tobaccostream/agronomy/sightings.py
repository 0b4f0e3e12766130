"""Find the look that shows a place with no plant in it, and the box that a plant there would have."""

from dataclasses import replace

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import ground
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import FieldMap, Places

NEIGHBOURS = 8
AS_NEAR = 1.001  # times the nearest plant's distance: well above float32's errors on a large field
WELL_INSIDE_PX = 40
BESIDE = 8  # plant widths, within which a plant shows how hill and lens bend a look
USUAL_PLANT_M, USUAL_PLANT_PX = 0.35, 40  # the width of an added plant, where none was found to go by


def of_gaps(field_map: FieldMap, xy: np.ndarray) -> tuple[Places, np.ndarray]:
    """Return places among plants, each in a neighbour's best look, and how many plant widths inside it each is."""
    plants = field_map.plants
    if not len(xy):
        return plants[:0], np.empty(0)
    distance, near = Neighbours(plants.xy).nearest(xy, min(NEIGHBOURS, len(plants)))
    # A gap lies midway between two plants, and rounding errors, which differ between runs, must not choose one.
    near = np.take_along_axis(near, np.lexsort((near, np.maximum(distance, AS_NEAR * distance[:, :1]))), 1)
    if field_map.orthomosaic:  # its windows' edges hide nothing, and its mask does
        diameter, seen = np.median(plants.diameter[near], axis=1), ground.seen(field_map)
        edge = shapely.get_coordinates(shapely.segmentize(seen, np.median(diameter) / 2))
        depth = Neighbours(edge).nearest(xy)[0][:, 0] * np.where(shapely.contains_xy(seen, xy), 1, -1)
        return of_ground(field_map, xy, diameter), depth / diameter
    looks = plants.look[near]

    # Measured from a neighbour's own box, so that the bends of hill and lens cancel.
    from_neighbour = _in_looks(field_map, looks, xy[:, None]) - _in_looks(field_map, looks, plants.xy[near])
    pixels = boxes.centres(plants.box)[near] + from_neighbour
    depth = geometry.margin(pixels, np.moveaxis(field_map.sizes[looks], -1, 0))
    best = np.arange(len(xy)), np.minimum(depth, WELL_INSIDE_PX).argmax(1)
    side, diameter = (np.median(each[near], axis=1) for each in (boxes.diameters(plants.box), plants.diameter))
    return _places(looks[best], pixels[best], side, xy, diameter), depth[best] / side


def of_ground(field_map: FieldMap, xy: np.ndarray, diameter: np.ndarray | float) -> Places:
    """Return places far from any plant, each in the look that has it most nearly in the middle."""
    if not len(xy):
        return field_map.plants[:0]
    to_map = field_map.views.to_map
    middles = np.einsum("nij,nj->ni", to_map, np.c_[field_map.sizes / 2, np.ones(len(to_map))])
    looks = Neighbours(middles[:, :2] / middles[:, 2:]).nearest(xy, min(NEIGHBOURS, len(to_map)))[1]
    pixels = _in_looks(field_map, looks, xy[:, None])
    best = np.arange(len(xy)), geometry.margin(pixels / field_map.sizes[looks], (1, 1)).argmax(1)
    beside = xy + np.multiply.outer(diameter, (1, 0))
    side = np.linalg.norm(_in_looks(field_map, looks, beside[:, None]) - pixels, axis=2)[best]
    return _places(looks[best], pixels[best], side, xy, np.full(len(xy), diameter))


def at_place(field_map: FieldMap, xy: np.ndarray) -> Places:
    """Return one place anywhere on the map, as wide as the plants nearest to it."""
    plants = field_map.plants
    if not len(plants):
        return at_pixel(field_map, *_nearest_look(field_map, xy))
    distance = np.hypot(*(plants.xy - xy).T)
    near = plants[np.argpartition(distance, min(NEIGHBOURS, len(plants)) - 1)[:NEIGHBOURS]]
    diameter = float(np.median(near.diameter))
    if distance.min() < BESIDE * diameter:
        place, depth = of_gaps(replace(field_map, plants=near), xy)
        if depth[0] > 0:
            return place
    return of_ground(field_map, xy, diameter)


def at_pixel(field_map: FieldMap, look: int, pixel: np.ndarray) -> Places:
    """Return the place that one pixel of a look shows, measured from the nearest plant that was detected in it."""
    to_map, (seen, found) = field_map.views.to_map[look], detected_in(field_map, look)
    xy, zoom = geometry.project(to_map, pixel), geometry.magnification(to_map, pixel)
    if len(seen):
        near = np.argsort(np.hypot(*(boxes.centres(found) - pixel).T))[:NEIGHBOURS]
        xy += seen.xy[near[0]] - geometry.project(to_map, boxes.centres(found)[near[0]])
        diameter = np.median(seen.diameter[near], keepdims=True)
    elif len(field_map.plants):
        diameter = np.median(field_map.plants.diameter, keepdims=True)
    else:
        diameter = np.array([USUAL_PLANT_M]) if field_map.scale_from else USUAL_PLANT_PX * zoom
    return _places(np.array([look]), pixel, diameter / zoom, xy, diameter)


def detected_in(field_map: FieldMap, look: int) -> tuple[Places, np.ndarray]:
    """Return the plants that a look detected, and their boxes in it. Format 1 kept only each plant's best look."""
    plants, evidence = field_map.plants, field_map.evidence
    if not evidence:
        own = plants[plants.look == look]
        return own, own.box
    ids = evidence.ids[slice(*evidence.starts[look : look + 2])]
    own = plants[np.isin(plants.id, ids)]
    by_id = np.argsort(ids)
    return own, evidence.looks[look].found.boxes[by_id[np.searchsorted(ids, own.id, sorter=by_id)]]


def is_seen(field_map: FieldMap, place: Places) -> bool:
    """Whether one place is in the picture of its look."""
    if field_map.orthomosaic and not shapely.contains_xy(ground.seen(field_map), place.xy)[0]:
        return False
    return bool(geometry.margin(boxes.centres(place.box), field_map.sizes[place.look[0]])[0] >= 0)


def in_every_look(
    field_map: FieldMap, place: Places, plant: int | None, most: int
) -> list[tuple[int, np.ndarray, bool]]:
    """Return looks that show one place, its own first and then those that have it nearest their middle: each with
    the place's box there, and whether `plant` was detected in it."""
    views, own = field_map.views, int(place.look[0])
    pixels = _in_looks(field_map, np.arange(len(views)), place.xy)
    central = geometry.margin(pixels / field_map.sizes, (1, 1)) * (views.stretch == views.stretch[own])
    others = [look for look in np.argsort(-central)[:most].tolist() if central[look] > 0 and look != own]
    shown = [(own, place.box[0].astype(float), bool(place.sightings[0]))]
    for look in others[: most - 1]:
        (seen, found), from_map = detected_in(field_map, look), np.linalg.inv(views.to_map[look])
        box = geometry.project_boxes(from_map, boxes.from_centres(place.xy, place.diameter[:, None]))[0]
        if is_found := plant in seen.id.tolist():
            box = found[seen.id == plant][0].astype(float)
        elif len(seen):  # measured from the nearest that was detected, so that the bends of hill and lens cancel
            nearest = np.hypot(*(seen.xy - place.xy).T).argmin()
            box += np.tile(boxes.centres(found)[nearest] - geometry.project(from_map, seen.xy[nearest]), 2)
        shown.append((look, box, is_found))
    return shown


def _nearest_look(field_map: FieldMap, xy: np.ndarray) -> tuple[int, np.ndarray]:
    place = of_ground(field_map, xy, 1)
    return int(place.look[0]), boxes.centres(place.box)


def numbered(places: Places, first: int = 1) -> Places:
    return replace(places, id=np.arange(first, first + len(places)))


def _in_looks(field_map: FieldMap, looks: np.ndarray, xy: np.ndarray) -> np.ndarray:
    from_map = np.linalg.inv(field_map.views.to_map)[looks]
    lifted = (from_map[..., :2] @ xy[..., None])[..., 0] + from_map[..., 2]
    return lifted[..., :2] / lifted[..., 2:].clip(1e-9)


def _places(look: np.ndarray, pixels: np.ndarray, side: np.ndarray, xy: np.ndarray, diameter: np.ndarray) -> Places:
    never = np.zeros(len(xy), int)
    return Places(never, look, boxes.from_centres(pixels, side[:, None]), never * 0.0, never, xy, diameter)
