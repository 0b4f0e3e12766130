"""Find the detections that stay where they are on the screen while the ground moves: an inset, a logo, a dirty lens."""

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.sightings import Sightings
from tobaccostream.mapping.witnesses import Witnesses
from tobaccostream.records import Evidence

SAME_SHARE = 0.2  # of a box's width: how far its sides may move, as the detector's scale changes and the codec blurs it
MOVED = 2  # box widths that the ground must have moved there
LEAST_LOOKS = 4  # in a row. By chance, a plant falls just where another was in one look of some hundreds
PAIRED_SHARE = 0.5  # In machine-set rows all may do so, but then the links follow them over the ground
REACH = 3  # box widths: an inset's picture goes on between its plants


def fixed(evidence: Evidence) -> np.ndarray:
    """Return, for each detection, whether it belongs to the screen and not to the ground."""
    starts, repeats = evidence.starts, [np.empty((0, 2), int)]
    is_paired = np.zeros(starts[-1], bool)
    for link in evidence.links:
        ends = starts[[link.first, link.second]]
        is_paired[link.pairs + ends] = True
        earlier, later = evidence.looks[link.first].found.boxes, evidence.looks[link.second].found.boxes
        if abs(link.second - link.first) == 1 and len(earlier) and len(later):
            repeats.append(_repeats(earlier, later, link.plane) + ends)
    chain = neighbours.components(len(is_paired), *np.vstack(repeats).T)
    length, paired = np.bincount(chain), np.bincount(chain, is_paired)
    return ((length >= LEAST_LOOKS) & (paired < PAIRED_SHARE * length))[chain]


def hidden(views: Witnesses, overlaid: Sightings) -> np.ndarray:
    """Return the misses that an overlay explains. They say nothing against the plant."""
    is_hidden = np.zeros(len(views), bool)
    for look in np.unique(overlaid.look):
        first, last = np.searchsorted(views.look, [look, look + 1])
        cover = overlaid.box[slice(*np.searchsorted(overlaid.look, [look, look + 1]))]
        distance = Neighbours(boxes.centres(cover)).nearest(boxes.centres(views.box[first:last]))[0][:, 0]
        is_hidden[first:last] = distance < REACH * np.median(boxes.diameters(cover))
    return is_hidden & (views.confidence == 0)


def _repeats(earlier: np.ndarray, later: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """Return the pairs of boxes that are the same in both pictures, at places where the ground is not."""
    centres, width = boxes.centres(earlier), boxes.diameters(earlier)
    nearest = Neighbours(boxes.centres(later)).nearest(centres)[1][:, 0]
    is_same = abs(later[nearest] - earlier).max(1) < SAME_SHARE * width
    has_moved = np.linalg.norm(geometry.project(plane, centres) - centres, axis=1) > MOVED * width
    return np.stack([np.arange(len(earlier)), nearest], 1)[is_same & has_moved]
