"""Say what became of each place. Nothing is a death, or new, unless the other day's pictures show the place bare."""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream.agronomy.change.carrying import Carried
from tobaccostream.agronomy.change.day import Day
from tobaccostream.agronomy.change.pairing import Paired
from tobaccostream.agronomy.change.settings import JUDGE, PAIR
from tobaccostream.agronomy.change.viewing import View
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import earth
from tobaccostream.records import Survey
from tobaccostream.records.comparison import DIED, NEW, NOT_SEEN, STILL_EMPTY, SURVIVED, Changes
from tobaccostream.registration.maps import stand
from tobaccostream.registration.maps.growing import NONE

UNMATCHED, BETWEEN_ROWS, FAINT = "the match is not proved here", "between the rows", "too faint to tell from a weed"
SIGHTED = "sighted but not counted {}"
OUT_OF_VIEW, GREEN, COVERED = "not well in view {}", "green with no counted plant {}", "too near another plant {}"


@dataclass(frozen=True)
class Side:
    """One day, with its places on the other day's map."""

    day: Day
    view: View
    carried: Carried
    paired: Paired
    name: str  # "earlier" or "later"


def changes(earlier: Side, later: Side, known_dead: np.ndarray) -> Changes:
    """`known_dead` are the IDs of earlier plants that a date between shows dead: what stands there is another."""
    only_later = np.flatnonzero((later.paired.partner == NONE) & ~_is_filled_beside(earlier, later))
    ours = np.r_[np.arange(len(earlier.day.places)), np.full(len(only_later), NONE)]
    theirs = np.r_[earlier.paired.partner, only_later]
    was_plant, is_plant = _at(earlier.day.stand.is_plant, ours, False), _at(later.day.stand.is_plant, theirs, False)

    # What each day has to say against the other's places.
    would_show, would_have_shown = later.view.shows(earlier.carried), _would_have_shown(earlier, later)
    by_later, by_earlier = _objections(earlier, later, would_show), _objections(later, earlier, would_have_shown)
    why = _at(by_later, ours, "")
    why = np.where(why == "", _at(by_earlier, theirs, ""), why)
    earlier_id = _at(earlier.day.places.id, ours, 0) * was_plant
    is_same_plant = was_plant & is_plant & ~np.isin(earlier_id, known_dead)
    change = np.select([why != "", is_same_plant, was_plant, is_plant], [NOT_SEEN, SURVIVED, DIED, NEW], STILL_EMPTY)

    growth, is_stunted = np.full(len(ours), np.nan), np.zeros(len(ours), bool)
    survived = change == SURVIVED
    measured = survived & earlier.day.is_whole[ours] & later.day.is_whole[theirs]
    growth[measured], is_stunted[measured] = _growth(earlier, later, ours[measured], theirs[measured])
    earlier_xy, later_xy = _positions(earlier, later, ours, theirs), _positions(later, earlier, theirs, ours)
    sides = (earlier, ours, earlier_xy), (later, theirs, later_xy)
    return Changes(
        change=change.astype(object),
        why=why,
        earlier_id=earlier_id,
        later_id=_at(later.day.places.id, theirs, 0) * is_plant,
        earlier_gap=_at(earlier.day.places.id * ~earlier.day.is_green, ours, 0) * ~was_plant,
        later_gap=_at(later.day.places.id * ~later.day.is_green, theirs, 0) * ~is_plant,
        earlier_xy=earlier_xy,
        later_xy=later_xy,
        degrees=_degrees(earlier, later, ours, theirs, earlier_xy, later_xy),
        plot=_plots(*(sides[1] if later.day.survey.plots and not earlier.day.survey.plots else sides[0])),
        growth=growth,
        is_stunted=is_stunted,
        is_at_edge=survived & ~_at(would_show, ours, False),
    )


def _would_have_shown(earlier: Side, later: Side) -> np.ndarray:
    """Return which later places the earlier day shows. A gap that it found bare will do, even at its edge.

    The later day's gaps have no such say, as survival must be of ground where every death is seen.
    """
    partner, is_shown = later.paired.partner, earlier.day.stand.is_plant.copy()
    is_shown[~is_shown] = earlier.view.looks_empty(earlier.day.places.xy[~is_shown])
    is_shown = _at(is_shown, partner, False)
    is_shown[~is_shown] = earlier.view.shows(later.carried[~is_shown])
    return is_shown


def _is_filled_beside(earlier: Side, later: Side) -> np.ndarray:
    """Return which later gaps are at an earlier gap whose replacement was set so far off that the count lists both."""
    is_filled = ~earlier.day.stand.is_plant & _at(later.day.stand.is_plant, earlier.paired.partner, False)
    distance = Neighbours(earlier.carried.xy[is_filled]).nearest(later.day.places.xy)[0][:, 0]
    return ~later.day.stand.is_plant & (distance < PAIR.same_place * abs(later.day.stand.step))


def _at(values: np.ndarray, numbers: np.ndarray, otherwise: object) -> np.ndarray:
    return np.append(values, np.array([otherwise], values.dtype))[numbers]  # NONE is the last


def _objections(own: Side, other: Side, is_shown: np.ndarray) -> np.ndarray:
    """Return, for one day's places, why the other day does not show what stands there, or ""."""
    partner, is_unmatched = own.paired.partner, own.paired.is_unmatched
    why, is_alone = np.full(len(partner), "", object), partner == NONE
    meets_no_plant = ~_at(other.day.stand.is_plant, partner, False)

    # Each reason overrides those before it.
    bare = np.flatnonzero(meets_no_plant & is_shown & ~is_unmatched)
    why[bare[is_alone[bare] & (own.day.is_stray & own.day.stand.is_plant)[bare]]] = BETWEEN_ROWS
    xy = np.where(is_alone[bare, None], own.carried.xy[bare], other.day.places.xy[partner[bare]])
    why[bare[other.view.is_sighted(xy)]] = SIGHTED.format(other.name)
    is_green = other.view.is_green(xy) | _at(other.day.is_green, partner[bare], False)
    may_be_weeds = is_green & own.day.is_sound[bare]
    is_green[may_be_weeds] = ~other.view.is_a_trace(xy[may_be_weeds])
    why[bare[is_green]] = GREEN.format(other.name)
    why[bare[is_alone[bare] & other.view.is_under_a_plant(own.carried[bare])]] = COVERED.format(other.name)
    why[own.day.is_green & meets_no_plant] = GREEN.format(own.name)
    why[own.paired.is_weed] = FAINT
    why[is_unmatched] = UNMATCHED
    doubted = np.flatnonzero(is_unmatched | (is_alone & other.view.is_near_a_plant(own.carried)))
    why[doubted[own.view.is_glimpsed(own.day.places.xy[doubted])]] = OUT_OF_VIEW.format(own.name)
    why[meets_no_plant & ~is_shown & own.carried.is_known] = OUT_OF_VIEW.format(other.name)
    return why


def _growth(earlier: Side, later: Side, ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return survivors' growth, and which are stunted. The match gives the scale, so it needs no metres."""
    before, after = earlier.day.places.diameter[ours] * earlier.carried.zoom[ours], later.day.places.diameter[theirs]
    growth = after / before
    if not len(ours):
        return growth, np.zeros(0, bool)
    near = stand.around(later.day.stand.where[theirs])
    grew, width = (each / np.median(each[near], axis=1) for each in (growth, after))
    return growth, ((grew < JUDGE.stunted_growth) & (width < JUDGE.stunted_width)) | (width < JUDGE.runt_width)


def _positions(own: Side, other: Side, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return np.where((ours != NONE)[:, None], own.day.places.xy[ours], other.carried.xy[theirs])


def _degrees(
    earlier: Side, later: Side, ours: np.ndarray, theirs: np.ndarray, earlier_xy: np.ndarray, later_xy: np.ndarray
) -> np.ndarray:
    """Go by one day's GPS wherever the match reaches, so that neighbours stay neighbours: the better, or the later."""
    sides = [(later, theirs, later_xy, earlier, ours), (earlier, ours, earlier_xy, later, theirs)]
    sides.sort(key=lambda each: each[0].day.survey.field_map.position_error_m or 0)
    degrees = np.full((len(ours), 2), np.nan)
    for side, own, xy, other, others in sides:
        field_map = side.day.survey.field_map
        stretch = np.where(own != NONE, side.day.stand.stretch[own], other.carried.stretch[others])
        wanted = np.isnan(degrees[:, 0]) & np.isin(stretch, field_map.views.stretch[field_map.views.placed])
        if wanted.any():
            degrees[wanted] = earth.to_degrees(field_map, xy[wanted])
    return degrees


def _plots(side: Side, own: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Return each place's plot by one day's boundary, as that day fitted it to the crop."""
    names = np.full(len(own), "", object)
    if side.day.survey.plots:
        names[own != NONE] = side.day.places.plot[own[own != NONE]]
        names[own == NONE] = plots_at(side.day.survey, xy[own == NONE])
    return names


def plots_at(survey: Survey, xy: np.ndarray) -> np.ndarray:
    """Return the name of the smallest plot about each place on a survey's map, or ""."""
    names = np.full(len(xy), "", object)
    for plot in sorted(survey.plots, key=lambda each: -each.geometry.area):
        shapely.prepare(plot.geometry)
        names[shapely.contains_xy(plot.geometry, xy)] = plot.facts["name"]
    return names
