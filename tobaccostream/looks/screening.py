"""Leave out the frames that cannot be counted, and say when that was."""

from dataclasses import replace

import numpy as np

from tobaccostream.looks import quality
from tobaccostream.looks.following import Probe
from tobaccostream.records import Outage, Shot, Texture

HIGHEST_RAY_DEG = 86  # from the vertical: a picture that reaches this high shows the horizon
NOTABLE_S = 0.5
BLACK = 6
LIT_SHARE = 0.3  # of a line of pixels; lettering on a black bar lights less


class Screen:
    def __init__(self) -> None:
        self.outages: list[Outage] = []
        self._horizon = False
        self._last: Shot | None = None

    def __call__(self, probe: Probe) -> Probe:
        """Blank a probe that shows the horizon: its far plants cannot be told apart or placed."""
        shot, last, self._last = probe.frame.shot, self._last, probe.frame.shot
        top_deg = shot.fix.pitch_deg + 90 + np.degrees(np.arctan(shot.size[1] / 2 / shot.focal_px))
        # A 360° camera records a pitch of 0 whichever way its picture was cut, so then too the picture decides.
        recorded = np.isfinite(top_deg) and shot.fix.pitch_deg != 0
        if top_deg > HIGHEST_RAY_DEG if recorded else quality.shows_horizon(probe.glance):
            self._horizon = True
            return replace(probe, texture=Texture(), step=None, still=False)
        if not len(probe.texture) and not probe.still:
            since_s = last.time_s if last and last.source == shot.source else 0
            if self.outages and (self.outages[-1].source, self.outages[-1].end_s) == (shot.source, since_s):
                since_s = self.outages.pop().start_s
            self.outages.append(Outage(shot.source, since_s, shot.time_s, "The picture was blank"))
        return probe

    def warnings(self) -> list[str]:
        notes = ["Frames that show the horizon were left out. Point the camera further down."] * self._horizon
        if (blank_s := sum(each.end_s - each.start_s for each in self.outages)) > NOTABLE_S:
            notes.append(f"The picture was blank for {blank_s:.0f} s.")
        return notes


def window(image: np.ndarray) -> tuple[float, ...]:
    """Return the part of a picture between black bars, such as a phone's screen recording has."""
    lit = image[..., 1] > BLACK
    columns, rows = (np.flatnonzero(lit.mean(axis) > LIT_SHARE).tolist() for axis in (0, 1))
    if not columns or not rows:
        return 0, 0, 1, 1
    height, width = lit.shape
    return columns[0] / width, rows[0] / height, (columns[-1] + 1) / width, (rows[-1] + 1) / height
