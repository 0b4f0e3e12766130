"""Ground that was flown while no usable picture came, and that no look shows."""

import logging
from collections.abc import Sequence

import numpy as np
import shapely

from tobaccostream.geometry import coverage
from tobaccostream.mapping import cameras, outages
from tobaccostream.mapping.outages import Gap
from tobaccostream.mapping.settings import DOUBT
from tobaccostream.records import FieldMap, Link, Mark, Outage, Places

log = logging.getLogger(__name__)
STOPS = 7  # along each part of the camera's guessed path
AROUND = 0.25  # of a picture's side
LISTED = 3  # outages named in a mark
FASTEST = 2  # times its speed on either side; a camera that seems to have gone further was cut to another place
BRIEF = 0.25  # plant widths: an unseen strip under twice this hides no plant


def marks(field_map: FieldMap, links: Sequence[Link], reported: Sequence[Outage]) -> tuple[Mark, ...]:
    """Mark the count if enough plants may stand there."""
    if not len(field_map.plants):
        return ()
    sound, outlines = outages.sound_looks(field_map), cameras.footprints(field_map)
    footprints = shapely.convex_hull(shapely.multipoints(outlines))
    lost: list[tuple[Outage, float]] = []
    taken: shapely.Geometry = shapely.Polygon()
    for gap in outages.gaps(field_map.shots, sound, links, [*reported, *outages.jumps(field_map, footprints)]):
        outage, swept = gap[0], _swept(field_map, outlines, sound, gap).difference(taken)
        unseen, plants = _unseen(swept, footprints[sound], field_map.plants)
        log.info("%s: about %.0f plants may stand on ground that no look shows", _told(outage), plants)
        if plants >= 1:
            lost.append((outage, plants))
            taken = taken.union(unseen)
    total = sum(plants for _, plants in lost)
    if total <= DOUBT.lost_share * len(field_map.plants):
        return ()
    worst = sorted(lost, key=lambda each: -each[1])[:LISTED]
    spans = " ".join(f"{_told(outage)}." for outage, _ in sorted(worst, key=lambda each: each[0].start_s))
    ended = all(np.isfinite(_lasted_s(outage)) for outage, _ in lost)
    loss = f"as many as {total:,.0f} plants" if ended else "plants"
    return (
        Mark(f"{spans} Ground flown then was not seen again, so {loss} may be missing from the count. Fly it again."),
    )


def _told(outage: Outage) -> str:
    start, end = (
        f"{each // 60:.0f}:{each % 60:02.0f}"
        for each in np.nan_to_num([outage.start_s, outage.end_s]).clip(0, 1e6).round()
    )
    if np.isinf(outage.start_s):
        return outage.cause
    if start == end:
        return f"{outage.cause} at {start}"
    return f"{outage.cause} from {start} " + ("on" if np.isinf(outage.end_s) else f"to {end}")


def _lasted_s(outage: Outage) -> float:
    """Return infinity where it is not known."""
    return np.inf if outage.cause == outages.JUMP else outage.end_s - outage.start_s


def _swept(field_map: FieldMap, outlines: np.ndarray, sound: np.ndarray, gap: Gap) -> shapely.Geometry:
    """Return the ground that the camera likely passed over.

    From each side it is taken to have flown and turned on as it was doing, and then to have gone straight across.
    """
    shots, views, (outage, before, after) = field_map.shots, field_map.views, gap
    lasted_s = _lasted_s(outage)
    each_way_s = DOUBT.endless_s if np.isinf(lasted_s) else lasted_s / (1 if None in (before, after) else 2)
    legs, pace = [], 0.0
    for look, way, edge_s in ((before, -1, outage.start_s), (after, 1, outage.end_s)):
        if look is None:
            continue
        other = sound[np.clip(np.searchsorted(sound, look) + way, 0, len(sound) - 1)]
        apart_s = abs(shots[other].time_s - shots[look].time_s)
        onward = outlines[look]
        same = views.stretch[other] == views.stretch[look] and shots[other].source == outage.source
        if same and apart_s and abs(edge_s - shots[look].time_s) < DOUBT.resting_s:
            onward = coverage.carried_on(outlines[other], outlines[look], each_way_s / apart_s)
            pace = max(pace, float(np.linalg.norm((outlines[look] - outlines[other]).mean(0))) / apart_s)
        legs.append((outlines[look], onward))
    if before is not None and after is not None:
        on_one_map = views.stretch[before] == views.stretch[after] or views.placed[[before, after]].all()
        flown = np.linalg.norm((outlines[after] - outlines[before]).mean(0))
        if on_one_map and flown < FASTEST * pace * (shots[after].time_s - shots[before].time_s):
            legs += [(legs[0][1], legs[1][1]), (outlines[before], outlines[after])]
    stops = np.array([coverage.outlines_between(*leg, np.linspace(0, 1, STOPS)) for leg in legs])
    strides = np.concatenate([stops[:, :-1], stops[:, 1:]], 2).reshape(-1, 8, 2)
    return shapely.union_all(shapely.convex_hull(shapely.multipoints(strides)))


def _unseen(swept: shapely.Geometry, footprints: np.ndarray, plants: Places) -> tuple[shapely.Geometry, float]:
    """Return the part of some ground that no look shows, and the plants that it may hold."""
    nearby = shapely.union_all(footprints[shapely.intersects(footprints, swept)])
    brief = BRIEF * float(np.median(plants.diameter))
    unseen = swept.difference(nearby).buffer(-brief, quad_segs=1).buffer(brief, quad_segs=1)
    # It is taken to be planted as thickly as the seen ground about it.
    around = unseen.buffer(AROUND * np.sqrt(np.median(shapely.area(footprints))), quad_segs=1).intersection(nearby)
    density = shapely.contains_xy(around, *plants.xy.T).sum() / around.area if around.area else 0
    return unseen, density * unseen.area
