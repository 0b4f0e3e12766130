"""Find the empty holes in plastic film that were counted as plants.

To the detector, a round patch of soil on film is a faint plant, and it stands just where a row vouches for one. So on
film a faint sighting is believed only as far as it is as green as the sure plants near it.
"""

from collections.abc import Callable

import cv2
import numpy as np

from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.settings import ROWS
from tobaccostream.outputs import greenness
from tobaccostream.outputs.album import Album
from tobaccostream.records import FieldMap, Places

FAINT = 0.55  # the confidence under which a plant is looked at
RING = np.exp(2j * np.pi * np.arange(16) / 16)
JUST_ROUND = 1.1  # the radius of the ring that lies on the film, in plant widths
FURTHER_OUT = 1.1  # and of the one that reaches the soil between the rows, in steps along the row
COLOURLESS = 0.12  # the saturation of black, white or silver film is under this, and under half the soil's
REFERENCES = 16  # sure plants
GREENEST = 0.95  # the quantile of a box's pixels that is compared: a transplant may fill little of its hole
LEAST_GREEN = 1  # of sure plants, for colour to say anything; tobacco is at 2 to 8
SAMPLED_PX = 16


def empty_holes(field_map: FieldMap, album: Album, thumbnail: Callable[[int], np.ndarray]) -> list[int]:
    """Return their IDs."""
    plants = field_map.plants
    faint, sure = plants[plants.confidence < FAINT], plants[plants.confidence >= ROWS.off_row]
    if not len(faint) or len(sure) < REFERENCES:
        return []
    step = float(np.median(neighbours.spacing(plants.xy)))
    faint = faint[_is_on_film(field_map, thumbnail, faint, step)]
    if not len(faint):
        return []
    near = np.unique(Neighbours(sure.xy).nearest(faint.xy, 3)[1])
    usual = np.median(_greenest(field_map, album, sure[near[:: len(near) // REFERENCES + 1]]))
    if usual < LEAST_GREEN:
        return []
    believed = faint.confidence * np.minimum(_greenest(field_map, album, faint) / usual, 1)
    return faint.id[believed < np.minimum(ROWS.in_row, faint.confidence)].tolist()


def _is_on_film(field_map: FieldMap, thumbnail: Callable[[int], np.ndarray], plants: Places, step: float) -> np.ndarray:
    widths = boxes.diameters(plants.box)
    radii = np.c_[JUST_ROUND * widths, FURTHER_OUT * step * widths / plants.diameter]
    points = (boxes.centres(plants.box) @ [1, 1j])[:, None, None] + radii[..., None] * RING
    colours = greenness.colours_at(field_map, thumbnail, plants.look, points)
    saturation = np.ptp(colours, axis=-1) / (colours.max(-1) + 10)  # damped in the dark, where it is noise
    near, soil = np.median(saturation[:, 0], axis=1), np.quantile(saturation[:, 1], 0.75, axis=1)
    return near < np.minimum(COLOURLESS, soil / 2)


def _greenest(field_map: FieldMap, album: Album, plants: Places) -> np.ndarray:
    values = []
    for look, centre, side in zip(plants.look, boxes.centres(plants.box), boxes.diameters(plants.box)):
        square = album.close_up(look, centre, side, field_map.shots[look].size[0])
        square = cv2.resize(square, (SAMPLED_PX, SAMPLED_PX), interpolation=cv2.INTER_AREA)
        values.append(np.quantile(greenness.of_colours(square.astype(np.float32)), GREENEST))
    return np.array(values)
