"""Find, by their colours, the faint sightings that are no plants.

To the detector, an empty hole in plastic film is a faint plant, and so is a tuft in the scrub beyond a row's end. Both
stand just where a row vouches for one. So on film a faint sighting is believed only as far as it is as green as the
sure plants near it, and beyond the crop it is not believed in the midst of other leaves.
"""

from collections.abc import Callable

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.settings import ROWS
from tobaccostream.outputs import greenness
from tobaccostream.outputs.album import Album
from tobaccostream.records import FieldMap, Places

FAINT = 0.55  # the confidence under which a plant is looked at
RING = np.exp(2j * np.pi * np.arange(16) / 16)
WITHIN, JUST_ROUND = 0.25, 1.1  # the radii of the rings that lie on a plant and on the film, in plant widths
FURTHER_OUT = 1.1  # and of the one that reaches the soil between the rows, in steps along the row
COLOURLESS = 0.12  # the saturation of black, white or silver film is under this, and under half the soil's
REFERENCES = 16  # sure plants
GREENEST = 0.95  # the quantile of a box's pixels that is compared: a transplant may fill little of its hole
LEAST_GREEN = 1  # of sure plants, for colour to say anything; tobacco is at 2 to 8
SAMPLED_PX = 16
WITNESSES = 8
ONE_SIDED = 0.65  # the length of the mean way to them; in a field's outer row it is about 0.5


def find(field_map: FieldMap, album: Album, thumbnail: Callable[[int], np.ndarray]) -> list[int]:
    """Return their IDs."""
    plants = field_map.plants
    faint, sure = plants[plants.confidence < FAINT], plants[plants.confidence >= ROWS.off_row]
    depth = geometry.margin(boxes.centres(faint.box), field_map.sizes[faint.look].T)
    faint = faint[depth > boxes.diameters(faint.box)]  # nearer the picture's edge, the ground round it cannot be seen
    if not len(faint) or len(sure) < REFERENCES:
        return []
    step = float(np.median(neighbours.spacing(plants.xy)))
    around = _rings(field_map, thumbnail, faint, step)
    holes = _empty_holes(field_map, album, faint[_is_film(around)], sure)

    # The references come from the pictures that are open already.
    usual = _rings(field_map, thumbnail, sure[np.isin(sure.look, faint.look)][: 20 * REFERENCES], step)
    scrub = faint[_is_scrub(around, usual)]
    return np.union1d(holes.id, scrub.id[_is_beyond(scrub, sure)]).tolist()


def _rings(field_map: FieldMap, thumbnail: Callable[[int], np.ndarray], plants: Places, step: float) -> np.ndarray:
    """Return the colours on three rings for each plant: in it, just round it, and further out."""
    widths = boxes.diameters(plants.box)
    radii = np.c_[WITHIN * widths, JUST_ROUND * widths, FURTHER_OUT * step * widths / plants.diameter]
    points = (boxes.centres(plants.box) @ [1, 1j])[:, None, None] + radii[..., None] * RING
    return greenness.colours_at(field_map, thumbnail, plants.look, points) if len(plants) else np.empty((0, 3, 1, 3))


def _is_film(rings: np.ndarray) -> np.ndarray:
    saturation = np.ptp(rings, axis=-1) / (rings.max(-1) + 10)  # damped in the dark, where it is noise
    near, soil = np.median(saturation[:, 1], axis=1), np.quantile(saturation[:, 2], 0.75, axis=1)
    return near < np.minimum(COLOURLESS, soil / 2)


def _empty_holes(field_map: FieldMap, album: Album, on_film: Places, sure: Places) -> Places:
    if not len(on_film):
        return on_film
    near = np.unique(Neighbours(sure.xy).nearest(on_film.xy, 3)[1])
    usual = np.median(_greenest(field_map, album, sure[near[:: len(near) // REFERENCES + 1]]))
    if usual < LEAST_GREEN:
        return on_film[:0]
    believed = on_film.confidence * np.minimum(_greenest(field_map, album, on_film) / usual, 1)
    return on_film[believed < np.minimum(ROWS.in_row, on_film.confidence)]


def _is_scrub(rings: np.ndarray, of_sure_plants: np.ndarray) -> np.ndarray:
    """Return which have ground as green as leaves round them, in a crop that stands on open soil."""
    if len(of_sure_plants) < REFERENCES:
        return np.zeros(len(rings), bool)
    leaf, soil, _ = np.median(greenness.of_colours(of_sure_plants), axis=(0, 2))
    is_open = leaf > LEAST_GREEN and soil < leaf / 2
    return is_open & (np.median(greenness.of_colours(rings[:, 1]), axis=1) > leaf)


def _is_beyond(places: Places, sure: Places) -> np.ndarray:
    """Return which have the sure plants all to one side, and so are no plants in a weedy part of the field."""
    ways = (sure.xy[Neighbours(sure.xy).nearest(places.xy, WITNESSES)[1]] - places.xy[:, None]) @ [1, 1j]
    return abs(np.exp(1j * np.angle(ways)).mean(1)) > ONE_SIDED


def _greenest(field_map: FieldMap, album: Album, plants: Places) -> np.ndarray:
    values = []
    for look, centre, side in zip(plants.look, boxes.centres(plants.box), boxes.diameters(plants.box)):
        square = album.close_up(look, centre, side, field_map.shots[look].size[0])
        square = cv2.resize(square, (SAMPLED_PX, SAMPLED_PX), interpolation=cv2.INTER_AREA)
        values.append(np.quantile(greenness.of_colours(square.astype(np.float32)), GREENEST))
    return np.array(values)
