"""From two days' counts to a comparison."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy import census, ground
from tobaccostream.agronomy.change import figures, judging, pairing
from tobaccostream.agronomy.change.carrying import Carried, Carrier
from tobaccostream.agronomy.change.day import Day
from tobaccostream.agronomy.change.judging import Side
from tobaccostream.agronomy.change.viewing import View
from tobaccostream.errors import InputError
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import earth
from tobaccostream.records import Mark, Survey
from tobaccostream.records.comparison import DIED, NOT_SEEN, Changes, Comparison
from tobaccostream.registration.maps import matching

FORMAT_VERSION = 1
ABOUT_A_COUNT = ("count", "stand_percent", "plant_width_m", "reliable", "flown_at", "counted_at", "sources")
FAR_APART_M = 100  # more than any GPS is off by
SAMPLES = 200  # of a bare area, to tell how much of it was seen again


@dataclass(frozen=True)
class Match:
    """Which ground is which, on two days."""

    before: Side
    after: Side
    onward: Carrier
    pieces: list[matching.Piece]

    def on_the_later_map(self, xy: np.ndarray) -> Carried:
        day = self.before.day
        return self.onward(xy, day.stand.stretch[Neighbours(day.places.xy).nearest(xy)[1][:, 0]])


def matched(earlier: Day, later: Day) -> Match:
    """Raise InputError if no ground can be proved to be in both."""
    by_gps = _by_gps(earlier, later)
    pieces = matching.match(earlier.stand, later.stand, by_gps)
    if not pieces:
        raise InputError(_no_match(earlier, by_gps))
    onward = Carrier(earlier.stand, later.stand, [(each.earlier, each.later) for each in pieces])
    back = Carrier(later.stand, earlier.stand, [(each.later, each.earlier) for each in pieces])
    forward, backward = onward(earlier.places.xy, earlier.stand.stretch), back(later.places.xy, later.stand.stretch)
    ours, theirs = pairing.pair(earlier, later, pieces, forward, backward)
    before = Side(earlier, View(earlier, ours.is_weed), forward, ours, "earlier")
    after = Side(later, View(later, theirs.is_weed), backward, theirs, "later")
    return Match(before, after, onward, pieces)


def compare(match: Match, between: Sequence[Comparison] = ()) -> Comparison:
    """`between` hold the earlier day against the dates before the later one."""
    first, second, pieces = match.before.day.survey, match.after.day.survey, match.pieces

    # What became of each place.
    witnesses = [each.changes for each in between if "change" not in each.summary["unreliable_figures"]]
    known_dead = np.concatenate([np.zeros(0, int), *(each.earlier_id[each.change == DIED] for each in witnesses)])
    changes = judging.changes(match.before, match.after, known_dead)
    bounded = first if first.plots else second
    changes = changes[changes.plot != ""] if bounded.plots else changes
    still_bare = _still_bare(match, changes, bounded)

    # Figures, for the whole and for each plot.
    whole = figures.of(changes, sum(still_bare.values()))
    shared = figures.of_the_order(first, second, whole["growth"]) + figures.of_the_audits(first, second, whole)
    marks = [*figures.inherited(first.summary, "earlier"), *figures.inherited(second.summary, "later")]
    marks += shared + _of_the_places(changes, second)
    plots = [_plot(each.facts["name"], changes, still_bare, bounded, match, shared) for each in bounded.plots]
    verdict = figures.verdict(marks)
    summary = {
        "format_version": FORMAT_VERSION,
        **whole,
        **verdict,
        "warnings": verdict["unreliable_because"] + figures.notes(first, second, changes, whole),
        "plots": plots,
        "stand_over_time": [],
        "match": {"pieces": len(pieces), "evidence": round(min(each.evidence for each in pieces), 1)},
        "earlier": {key: first.summary[key] for key in ABOUT_A_COUNT},
        "later": {key: second.summary[key] for key in ABOUT_A_COUNT},
    }
    return Comparison(first, second, changes, summary)


def _by_gps(earlier: Day, later: Day) -> np.ndarray | None:
    """Return where GPS puts the later places on the earlier map."""
    origin, degrees = earlier.survey.field_map.origin, later.places.degrees
    is_placed, where = np.isfinite(degrees[:, 0]), np.full(len(degrees), np.nan, complex)
    if not origin or not is_placed.any():
        return None
    where[is_placed] = earth.to_metres(origin, degrees[is_placed, ::-1]) @ [1, 1j]
    return where


def _no_match(earlier: Day, by_gps: np.ndarray | None) -> str:
    opening = "No ground could be proved to be in both results."
    if by_gps is not None:
        apart_m = abs(np.nanmean(by_gps) - earlier.stand.where.mean())
        reach_m = sum(np.nanmax(abs(each - np.nanmean(each))) for each in (by_gps, earlier.stand.where))
        if apart_m > reach_m + FAR_APART_M:
            return f"{opening} Their GPS puts them {apart_m:,.0f} m apart, so they are of different fields."
    return (
        f"{opening} They are of different fields, or share too few plants, or the planting is so even that any row"
        " fits any other. Check the two folders, and fly the same ground each time."
    )


def _still_bare(match: Match, changes: Changes, bounded: Survey) -> Counter[str]:
    """Return, by plot, the room in the earlier day's lost areas that was seen again and is in no row of `changes`."""
    earlier, room = match.before.day.survey, Counter[str]()
    losses = [each for each in earlier.bare_areas if each.facts["kind"] == census.LOSS and each.facts["places"]]
    if not losses:
        return room
    samples = [ground.samples(each.geometry, SAMPLES, match.before.view.step) for each in losses]
    xy, area_of = np.vstack(samples), np.repeat(np.arange(len(losses)), [len(each) for each in samples])
    carried = match.on_the_later_map(xy)
    if earlier.plots:
        plot = np.array([each.facts["plot"] for each in losses], object)[area_of]
    else:
        plot = judging.plots_at(bounded, carried.xy)
    is_shown = match.after.view.shows(carried) & ((plot != "") | (not bounded.plots))

    listed = changes[(changes.earlier_id == 0) & (changes.change != NOT_SEEN)]
    for number, area in enumerate(losses):
        is_own, plots_listed = area_of == number, listed.plot[shapely.contains_xy(area.geometry, listed.earlier_xy)]
        for name, shown in Counter(plot[is_own & is_shown]).items():
            seen_again = area.facts["places"] * shown / is_own.sum()
            room[name] += max(round(seen_again - (plots_listed == name).sum()), 0)
    return room


def _of_the_places(changes: Changes, later: Survey) -> list[Mark]:
    return figures.of_the_reset(changes, later) + figures.of_the_match(changes) + figures.of_the_undecided(changes)


def _plot(
    name: str, changes: Changes, still_bare: Counter[str], bounded: Survey, match: Match, shared: list[Mark]
) -> dict[str, Any]:
    changes, outline = changes[changes.plot == name], dict(bounded.run.plots)[name]
    own = figures.of(changes, still_bare[name])
    marks = shared + _of_the_places(changes, match.after.day.survey) + figures.of_a_plot(name, own)
    for side in (match.before, match.after):
        survey = side.day.survey
        is_same_ground = dict(survey.run.plots).get(name) == outline  # any field may have a Plot 1
        marks += figures.inherited(figures.said_of(survey.summary, name if is_same_ground else ""), side.name)
    attributes = figures.said_of(bounded.summary, name)["attributes"]
    return {"name": name, "attributes": attributes} | own | figures.verdict(marks)
