"""A rolling shutter reads the rows in turn, so a picture is stretched when flown forwards and squeezed backwards."""

from collections.abc import Sequence

import numpy as np

from tobaccostream.records import Link, Shot

FASTEST = 3  # tangents a second; a plane that carries a point further has thrown it over the horizon


def drag(shots: Sequence[Shot], links: Sequence[Link], look: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Return how far pixels are displaced, as tangents, for each second of readout. They run [look, point, x or y]."""
    back, onward = np.tile(np.eye(3), (2, len(shots), 1, 1))
    seconds = np.zeros(len(shots))
    for link in links:
        first, second = shots[link.first], shots[link.second]
        if link.second == link.first + 1 and first.source == second.source:
            onward[link.first], back[link.second] = link.plane, np.linalg.inv(link.plane)
            seconds[[link.first, link.second]] += second.time_s - first.time_s

    def carried(planes: np.ndarray) -> np.ndarray:
        lifted = pixels @ planes[look, :, :2].transpose(0, 2, 1) + planes[look, None, :, 2]
        return lifted[..., :2] / lifted[..., 2:].clip(1e-9)

    focal, rows = np.array([(shot.focal_px, shot.size[1]) for shot in shots])[look].T[..., None, None]
    flow = (carried(onward) - carried(back)) / focal / np.where(seconds > 0, seconds, np.inf)[look, None, None]
    return flow.clip(-FASTEST, FASTEST) * (pixels[..., 1:] / rows - 0.5)
