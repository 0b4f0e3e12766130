"""A scripted user who checks an audit's cells, with a click for each error: for tests and benchmarks."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from tobaccostream.geometry import boxes, neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.pipeline.checking import Cell

SHAKE = 0.07  # of a plant's width: how far a click is from its centre, as a standard deviation along each axis


def answers(
    cells: Sequence[Cell], true_boxes: Callable[[int], np.ndarray], clicks: int
) -> tuple[dict[int, np.ndarray], int]:
    """Return the centres in each cell's picture, in order until the clicks are spent, and the clicks made."""
    rng, given, made = np.random.default_rng(0), {}, 0
    for cell in cells:
        true = true_boxes(cell.look)
        true = true[shapely.contains_xy(cell.outline, boxes.centres(true))]
        widths, marks = boxes.diameters(true), boxes.centres(cell.counted)
        found, kept = neighbours.assign(boxes.centres(true), Neighbours(marks), widths / 2)
        centres = boxes.centres(true) + rng.normal(0, SHAKE, (len(true), 2)) * widths[:, None]
        centres = np.where(shapely.contains_xy(cell.outline, centres)[:, None], centres, boxes.centres(true))
        centres[found] = marks[kept]
        errors = len(true) + len(marks) - 2 * len(found)
        if made + errors > clicks:
            break
        given[cell.number], made = cell.in_picture(centres), made + errors
    return given, made
