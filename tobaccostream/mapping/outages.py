"""Ground that was flown while no usable picture came, and that no look shows."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from tobaccostream.geometry import coverage
from tobaccostream.mapping import cameras
from tobaccostream.mapping.settings import DOUBT
from tobaccostream.records import FieldMap, Link, Mark, Outage, Places, Shot
from tobaccostream.tracking.settings import CONFIRM

log = logging.getLogger(__name__)
Gap = tuple[Outage, int | None, int | None]  # with the looks before and after it
STOPS = 7  # along each part of the camera's guessed path
AROUND = 0.25  # of a picture's side
LISTED = 3  # outages named in a mark
FASTEST = 2  # times its speed on either side; a camera that seems to have gone further was cut to another place
BRIEF = 0.25  # plant widths: an unseen strip under twice this hides no plant


def glitches(shots: Sequence[Shot], stretch: np.ndarray) -> np.ndarray:
    """Return the looks that are broken video: a very short stretch, with one other stretch before and after it."""
    glitch = np.zeros(len(stretch), bool)
    for before, after in pairwise(np.flatnonzero(np.bincount(stretch)[stretch] > DOUBT.glitch_looks).tolist()):
        if stretch[before] == stretch[after]:
            glitch[before + 1 : after] = [shot.index > 0 for shot in shots[before + 1 : after]]  # not photos
    return glitch


def marks(field_map: FieldMap, links: Sequence[Link], reported: Sequence[Outage]) -> tuple[Mark, ...]:
    """Mark the count if enough plants may stand on such ground."""
    shots, stretch = field_map.shots, field_map.views.stretch
    if not len(field_map.plants):
        return ()
    planted = np.isin(stretch, stretch[field_map.plants.look])
    sound = np.flatnonzero(planted & ~glitches(shots, stretch) & ~_blind(field_map))
    lost: list[tuple[Outage, float]] = []
    outlines = cameras.footprints(field_map)
    footprints = shapely.convex_hull(shapely.multipoints(outlines))[sound]
    taken: shapely.Geometry = shapely.Polygon()
    for gap in _gaps(shots, sound, links, reported):
        outage, swept = gap[0], _swept(field_map, outlines, sound, gap).difference(taken)
        unseen, plants = _unseen(swept, footprints, field_map.plants)
        log.info("%s: about %.0f plants may stand on ground that no look shows", _told(outage), plants)
        if plants >= 1:
            lost.append((outage, plants))
            taken = taken.union(unseen)
    total = sum(plants for _, plants in lost)
    if total <= DOUBT.lost_share * len(field_map.plants):
        return ()
    worst = sorted(lost, key=lambda each: -each[1])[:LISTED]
    spans = " ".join(f"{_told(outage)}." for outage, _ in sorted(worst, key=lambda each: each[0].start_s))
    ended = all(np.isfinite(outage.end_s - outage.start_s) for outage, _ in lost)
    loss = f"as many as {total:,.0f} plants" if ended else "plants"
    return (
        Mark(f"{spans} Ground flown then was not seen again, so {loss} may be missing from the count. Fly it again."),
    )


def _blind(field_map: FieldMap) -> np.ndarray:
    """Return the looks that hardly saw the known plants in view, and the runs of empty looks beside them."""
    views = field_map.views
    witnessed = views.expected >= CONFIRM.least_witnesses
    blind = witnessed & (views.found_again < DOUBT.blind_rate * views.expected)
    confidence = views.mean_confidence
    blind |= (confidence > 0) & (confidence < DOUBT.blind_confidence * np.quantile(confidence[confidence > 0], 0.75))
    in_the_dark = blind | (~witnessed & (np.bincount(field_map.plants.look, minlength=len(views)) == 0))
    run = np.cumsum(np.r_[True, in_the_dark[1:] != in_the_dark[:-1]])
    return np.isin(run, run[blind])


def _told(outage: Outage) -> str:
    start, end = (
        f"{each // 60:.0f}:{each % 60:02.0f}"
        for each in np.nan_to_num([outage.start_s, outage.end_s]).clip(0, 1e6).round()
    )
    if np.isinf(outage.start_s):
        return outage.cause
    return f"{outage.cause} from {start} " + ("on" if np.isinf(outage.end_s) else f"to {end}")


def _gaps(shots: Sequence[Shot], sound: np.ndarray, links: Sequence[Link], reported: Sequence[Outage]) -> Iterator[Gap]:
    """Yield each time without looks, with the looks before and after: those reported, and any that no link spans."""
    followed = {(link.first, link.second) for link in links if link.second == link.first + 1}
    by_source: dict[str, list[int]] = {}
    for look in sound.tolist():
        by_source.setdefault(shots[look].source, []).append(look)
    for source, own in by_source.items():
        times = [shot.time_s for shot in shots if shot.source == source] if len(own) > 1 else []
        told = [outage for outage in reported if outage.source == source]
        for before, after in pairwise([None, *own, None]):
            start_s = -np.inf if before is None else shots[before].time_s
            end_s = np.inf if after is None else shots[after].time_s
            within = [outage for outage in told if outage.start_s < end_s and outage.end_s > start_s]
            if within:
                first_s, last_s = min(each.start_s for each in within), max(each.end_s for each in within)
                yield replace(within[0], start_s=max(first_s, start_s), end_s=min(last_s, end_s)), before, after
                continue
            # With no word of an outage, the looks that lie between show that the camera flew on.
            between = [time_s for time_s in times if start_s < time_s < end_s] if None in (before, after) else []
            if between or (None not in (before, after) and (before, after) not in followed):
                span = min(between) if before is None else start_s, max(between) if after is None else end_s
                yield Outage(source, *span, "The picture could not be used"), before, after


def _swept(field_map: FieldMap, outlines: np.ndarray, sound: np.ndarray, gap: Gap) -> shapely.Geometry:
    """Return the ground that the camera likely passed over.

    From each side it is taken to have flown and turned on as it was doing, and then to have gone straight across.
    """
    shots, views, (outage, before, after) = field_map.shots, field_map.views, gap
    lasted_s = outage.end_s - outage.start_s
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
