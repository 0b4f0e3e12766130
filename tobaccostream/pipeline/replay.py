"""Find the plants on frames that were not looks, by carrying a look's boxes through the camera's motion."""

from dataclasses import replace

import numpy as np

from tobaccostream import geometry
from tobaccostream.looks import features
from tobaccostream.records import Detections, Frame, Labels, Look


def as_look(frame: Frame) -> Look:
    """Return a frame that was not searched, with the texture that ties it to those that were."""
    return Look(frame.shot, Detections(), features.read(features.glance(frame), frame.shot.size))


def motion(look: Look, to: Look) -> np.ndarray | None:
    """Return the transform from one picture's pixels to the other's, if they can be registered."""
    same = (look.shot.source, look.shot.index) == (to.shot.source, to.shot.index)
    return np.eye(3) if same else features.motion_between(look.texture, to.texture, to.shot.size)


def carried(moves: list[tuple[np.ndarray | None, Labels]]) -> Labels:
    """Carry each look's plants by its motion, where that is known. A plant in several comes from the first."""
    shown = Labels(np.empty((0, 4)), np.empty(0, int), np.empty(0, bool))
    for move, labels in moves:
        if move is not None:
            extra = labels[~np.isin(labels.id, shown.id)]
            shown += replace(extra, box=geometry.project_boxes(move, extra.box))
    return shown
