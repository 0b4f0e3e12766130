"""From two days' counts to a comparison."""

from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy import census, ground
from tobaccostream.agronomy.change import figures, judging, pairing
from tobaccostream.agronomy.change.carrying import Carrier
from tobaccostream.agronomy.change.day import Day
from tobaccostream.agronomy.change.judging import Side
from tobaccostream.agronomy.change.viewing import View
from tobaccostream.errors import InputError
from tobaccostream.mapping import earth
from tobaccostream.records import Mark, Survey
from tobaccostream.records.comparison import NOT_SEEN, Changes, Comparison
from tobaccostream.registration.maps import matching

FORMAT_VERSION = 1
ABOUT_A_COUNT = ("count", "stand_percent", "plant_width_m", "reliable", "flown_at", "counted_at", "sources")
FAR_APART_M = 100  # more than any GPS is off by
SAMPLES = 200  # of a bare area, to tell how much of it was seen again


def compare(earlier: Day, later: Day) -> Comparison:
    """Raise InputError if no ground can be proved to be in both."""
    first, second = earlier.survey, later.survey

    # Which ground is which.
    by_gps = _by_gps(earlier, later)
    pieces = matching.match(earlier.stand, later.stand, by_gps)
    if not pieces:
        raise InputError(_no_match(earlier, by_gps))
    onward = Carrier(earlier.stand, later.stand, [(each.earlier, each.later) for each in pieces])
    back = Carrier(later.stand, earlier.stand, [(each.later, each.earlier) for each in pieces])
    forward, backward = onward(earlier.places.xy, earlier.stand.stretch), back(later.places.xy, later.stand.stretch)

    # What became of each place.
    ours, theirs = pairing.pair(earlier, later, pieces, forward, backward)
    before = Side(earlier, View(earlier, ours.is_weed), forward, ours, "earlier")
    after = Side(later, View(later, theirs.is_weed), backward, theirs, "later")
    changes = judging.changes(before, after)
    bounded = first if first.plots else second
    changes = changes[changes.plot != ""] if bounded.plots else changes
    still_bare = _still_bare(before, after, onward, changes)

    # Figures, for the whole and for each plot.
    whole = figures.of(changes, sum(still_bare.values()))
    shared = figures.of_the_dates(first, second) + figures.of_the_audits(first, second, whole)
    marks = [*figures.inherited(first.summary, "earlier"), *figures.inherited(second.summary, "later")]
    marks += shared + figures.of_the_match(changes) + figures.of_the_undecided(changes)
    plots = [_plot(each.facts, changes, still_bare, first, second, shared) for each in bounded.plots]
    verdict = figures.verdict(marks)
    summary = {
        "format_version": FORMAT_VERSION,
        **whole,
        **verdict,
        "warnings": verdict["unreliable_because"] + figures.notes(changes, whole),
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


def _still_bare(before: Side, after: Side, onward: Carrier, changes: Changes) -> dict[str, int]:
    """Return, by plot, the room in the earlier day's lost areas that was seen again and is in no row of `changes`."""
    room: dict[str, int] = {}
    listed = changes[(changes.earlier_id == 0) & (changes.change != NOT_SEEN)]
    for area in before.day.survey.bare_areas:
        if area.facts["kind"] == census.LOSS and area.facts["places"]:
            xy = ground.samples(area.geometry, SAMPLES, before.view.step)
            stretch = before.day.stand.stretch[before.view.index.nearest(xy)[1][:, 0]]
            seen_again = area.facts["places"] * after.view.shows(onward(xy, stretch)).mean()
            left = round(seen_again - shapely.contains_xy(area.geometry, listed.earlier_xy).sum())
            room[area.facts["plot"]] = room.get(area.facts["plot"], 0) + max(left, 0)
    return room


def _plot(
    facts: dict[str, Any],
    changes: Changes,
    still_bare: dict[str, int],
    first: Survey,
    second: Survey,
    shared: list[Mark],
) -> dict[str, Any]:
    name = facts["name"]
    changes = changes[changes.plot == name]
    own = figures.of(changes, still_bare.get(name, 0))
    marks = [*shared, *figures.of_the_match(changes), *figures.of_the_undecided(changes), *figures.of_a_plot(name, own)]
    for survey, day in ((first, "earlier"), (second, "later")):
        said = next((each for each in survey.summary["plots"] if each["name"] == name), survey.summary)
        marks += figures.inherited(said, day)
    return {"name": name, "attributes": facts["attributes"]} | own | figures.verdict(marks)
