"""Leave out the frames that cannot be counted, and say how much that was."""

from dataclasses import replace

import numpy as np

from tobaccostream.looks import quality
from tobaccostream.looks.following import Probe
from tobaccostream.records import Texture

HIGHEST_RAY_DEG = 86  # from the vertical: a picture that reaches this high shows the horizon
NOTABLE_S = 0.5
BLACK = 6


class Screen:
    def __init__(self) -> None:
        self._horizon_frames, self._blank_s, self._time_s = 0, 0.0, 0.0

    def __call__(self, probe: Probe) -> Probe:
        """Blank a probe that shows the horizon: its far plants cannot be told apart or placed."""
        shot = probe.frame.shot
        since_s, self._time_s = max(probe.time_s - self._time_s, 0), probe.time_s
        top_deg = shot.fix.pitch_deg + 90 + np.degrees(np.arctan(shot.size[1] / 2 / shot.focal_px))
        # A 360° camera records a pitch of 0 whichever way its picture was cut, so then too the picture decides.
        recorded = np.isfinite(top_deg) and shot.fix.pitch_deg != 0
        if top_deg > HIGHEST_RAY_DEG if recorded else quality.shows_horizon(probe.glance):
            self._horizon_frames += 1
            return replace(probe, texture=Texture(), step=None, still=False)
        if not len(probe.texture) and not probe.still:
            self._blank_s += since_s
        return probe

    def warnings(self) -> list[str]:
        notes = []
        if self._horizon_frames:
            notes.append("Frames that show the horizon were left out. Point the camera further down.")
        if self._blank_s > NOTABLE_S:
            notes.append(f"The picture was blank for {self._blank_s:.0f} s. Ground flown only then is not counted.")
        return notes


def window(image: np.ndarray) -> tuple[float, ...]:
    """Return the part of a picture between black bars, such as a phone's screen recording has."""
    lit = image[..., 1] > BLACK
    columns, rows = (np.flatnonzero(lit.mean(axis) > 0.3) for axis in (0, 1))
    if not len(columns) or not len(rows):
        return 0, 0, 1, 1
    height, width = lit.shape
    return columns[0] / width, rows[0] / height, (columns[-1] + 1) / width, (rows[-1] + 1) / height
