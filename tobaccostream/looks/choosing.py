"""Choose which probes to search for plants: by the ground that they show, never by how busy the machine is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tobaccostream.geometry import coverage
from tobaccostream.looks.following import Probe, stride
from tobaccostream.looks.settings import CHOOSE
from tobaccostream.records import Detections, Look, Shot


def choose(probes: Iterable[Probe]) -> Iterator[Probe]:
    """Yield the looks. Each one's `step` is from the previous look. A hover yields none."""
    look: Probe | None = None
    held: Probe | None = None  # the newest probe since the look, with its step from the look
    untied: Probe | None = None  # the newest probe, if it ties to no look and came too soon to be one
    following = False  # whether the steps since the look are all known

    def has_own_ground(probe: Probe, later: Probe | None) -> bool:
        assert look is not None and probe.step is not None
        others = [(np.linalg.inv(probe.step), look.frame.shot.size)]
        if later and later.step is not None:
            others.append((later.step, later.frame.shot.size))
        glimpsed = len(others) > 1 and later and 0 < later.time_s - look.time_s < CHOOSE.glimpse_s
        return coverage.unseen(probe.frame.shot.size, others) > (
            CHOOSE.glimpsed_ground if glimpsed else CHOOSE.own_ground
        )

    def is_too_far(step: np.ndarray, probe: Probe) -> bool:
        assert look is not None
        return stride(look, step, probe) > CHOOSE.longest_stride

    for probe in probes:
        if untied and probe.step is not None:  # the camera is followed again from there, perhaps by a long leap
            following = True
            yield (look := untied)
        if held and held.step is not None:
            onward = None if probe.step is None else probe.step @ held.step
            if has_own_ground(held, probe) or (onward is not None and is_too_far(onward, probe)):
                yield (look := held)
            else:
                probe = replace(probe, step=onward, ties=None)
        held = untied = None
        if probe.step is None or not following:
            rested = look is None or not 0 <= probe.time_s - look.time_s < CHOOSE.lost_pause_s
            following = probe.still or (bool(len(probe.texture)) and (rested or probe.step is not None))
            if following:
                yield (look := replace(probe, step=None))
            elif len(probe.texture):
                untied = probe
        elif is_too_far(probe.step, probe):
            yield (look := probe)
        else:
            held = probe
    if held and has_own_ground(held, None):
        yield held


def nothing(source: str) -> Look:
    """Return the look that stands for footage in which no frame was worth one."""
    return Look(Shot(source, 0, 0, (64, 64)), Detections())
