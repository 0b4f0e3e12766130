"""The planting places of a map as it was counted.

It does not depend on corrections, and its rows do not depend on the boundary, so their numbers last.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from tobaccostream.agronomy import bare, breaks, ground, misplaced, numbering, plots, regions, rows, sightings
from tobaccostream.agronomy.bare import Crop
from tobaccostream.agronomy.plots import OUTSIDE, Laid
from tobaccostream.geometry.lattice import NONE, ROW_REACH
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import FieldMap, Mark, Places, Run, Table

NOWHERE = -2  # in place of a plot: the look has no place on the earth
USUAL_APART_M = 1.1  # for the width of slivers, where there are no rows to measure
WHOLLY_IN_VIEW = 0.6  # plant widths inside a picture: nearer its edge, a plant may be there and not be counted
PICTURE_EDGE = 0.5  # row spacings: a plant this near the edge of all the pictures may have been cut off


@dataclass(frozen=True)
class Spots(Table):
    """Where plants and empty places stand in the planting."""

    slot: np.ndarray  # the index among the places of the rows, or NONE
    block: np.ndarray
    part: np.ndarray  # its plot or, without a boundary, its block; or OUTSIDE or NOWHERE


@dataclass(frozen=True)
class Area:
    shape: shapely.Geometry
    part: int
    place: float  # the ground of one planting place; NaN if nothing shows it
    is_certain: bool  # that it was meant to be planted; if not, it may as well be a track
    headland_share: float = 0  # of it, that may as well be a plot's headland


@dataclass(frozen=True)
class Layout:
    field_map: FieldMap
    crop: Crop
    seen: shapely.Geometry
    plant_spots: Spots
    empties: Places  # within the rows' own ground, in walking order
    empty_spots: Spots
    is_in_view: np.ndarray  # of the empties
    is_at_end: np.ndarray  # of the empties: beyond the row's last plant
    plots: list[Laid]
    areas: list[Area]
    marks: list[Mark]
    notes: list[str]

    @property
    def reach(self) -> float:
        return _reach(self.crop)


def lay_out(field_map: FieldMap, run: Run) -> Layout:
    # Rows, and their empty places.
    plants = field_map.plants[~np.isin(field_map.plants.id, run.lookalikes)]
    field_map = replace(field_map, plants=plants)
    found, is_at_end = rows.with_lost_ends(numbering.in_walking_order(rows.find(plants.xy)))
    is_open = breaks.open_ground(found, plants.xy) & ~is_at_end
    crop = Crop(found, *ground.planted(found, is_open))
    empty_slots = np.flatnonzero(found.empty & ~is_open)
    empties, depth = sightings.of_gaps(field_map, found.xy[empty_slots])
    is_in_view = depth > WHOLLY_IN_VIEW

    # Whose they are.
    seen, places = ground.seen(field_map), plants + empties
    slot = np.r_[np.full(len(plants), NONE), empty_slots]
    slot[found.plant[~found.empty]] = np.flatnonzero(~found.empty)
    part = block = ground.blocks(crop.planted, found, places.xy, slot)
    laid, marks, notes = _boundary(field_map, run, crop)
    if laid:
        seen = _seen_by_plots(field_map)
        part = plots.membership(laid, places.xy, block, _reach(crop))
        part[is_nowhere(field_map, places)] = NOWHERE
    spots = Spots(slot, block, part)

    areas = _areas(crop, seen, laid, spots, run.contract_m if field_map.scale_from else None)
    plant_spots, empty_spots = spots[: len(plants)], spots[len(plants) :]
    is_at_end = is_at_end[empty_slots]
    return Layout(
        field_map, crop, seen, plant_spots, empties, empty_spots, is_in_view, is_at_end, laid, areas, marks, notes
    )


def _apart(crop: Crop) -> float:
    return float(np.median(crop.rows.apart)) if len(crop.rows) else USUAL_APART_M


def _reach(crop: Crop) -> float:
    """Return the furthest that the next row of one crop can be."""
    return ROW_REACH * _apart(crop)


def is_nowhere(field_map: FieldMap, places: Places) -> np.ndarray:
    """Return which places are only set beside a map that is on the earth, and so could be in any plot."""
    return ~field_map.views.placed[places.look] & bool(field_map.origin)


def _seen_by_plots(field_map: FieldMap) -> shapely.Geometry:
    return ground.seen_on_earth(field_map) if field_map.origin else ground.seen(field_map)


def _boundary(field_map: FieldMap, run: Run, crop: Crop) -> tuple[list[Laid], list[Mark], list[str]]:
    if not run.plots:
        return [], [], []
    seen, given = _seen_by_plots(field_map), [plot for plot in run.plots if plot[0] not in run.drawn]
    shapes, flown, marks, notes = _given(field_map, given, crop, seen) if given else ({}, [], [], [])
    drawn = {name: each for name, each in plots.drawn_on_map(run).items() if each.intersects(seen)}
    if not flown and not drawn:
        return [], marks, notes
    error_m = field_map.position_error_m
    return plots.laid(shapes | drawn, [*flown, *drawn], crop.rows, crop.planted, seen, error_m, drawn), marks, notes


def _given(
    field_map: FieldMap, given: list[tuple[str, str]], crop: Crop, seen: shapely.Geometry
) -> tuple[dict[str, shapely.Geometry], list[str], list[Mark], list[str]]:
    """Return the plots of a file on the map, the names of those that were flown, and what is to be said of them."""
    if not field_map.origin:
        return {}, [], [Mark("The boundary was not applied, because the flight could not be placed on the earth.")], []
    shapes = plots.on_map(field_map, given)
    flown, glimpsed = plots.surveyed(field_map, shapes, seen)
    if not flown:
        return {}, [], [misplaced.far_off(field_map, shapes, seen)], []
    notes = [f"Only glimpsed, and so not counted: {', '.join(glimpsed)}."] if glimpsed else []
    return shapes, flown, misplaced.by_gcj_02(field_map, shapes, flown, crop.planted, seen), notes


def _areas(
    crop: Crop, seen: shapely.Geometry, laid: list[Laid], spots: Spots, contract: tuple[float, float] | None
) -> list[Area]:
    well_seen, inline = regions.grown(seen, -PICTURE_EDGE * _apart(crop)), spots[spots.slot != NONE]
    areas = []
    for number, plot in enumerate(laid):
        if plot.is_farm:
            continue
        own = crop.rows[inline.slot[inline.part == number]]
        if len(own) or not contract:
            like = own if len(own) else crop.rows
            apart, place = np.median([like.apart, like.ground], axis=1) if len(like) else (USUAL_APART_M, np.nan)
        else:
            apart, place = contract[0], contract[0] * contract[1]
        lost, either = bare.in_plot(plot, crop, well_seen, apart, place)
        areas += [Area(each, number, place, True, each.intersection(either).area / each.area) for each in lost]
        strips = regions.parts(regions.less(either, regions.union(lost)))
        areas += [Area(each, number, place, False, 1) for each in strips if not each.area < bare.LEAST_PLACES * place]
    if laid and not any(plot.is_farm for plot in laid):
        return areas

    index = Neighbours(crop.rows.xy[inline.slot])
    for shape, is_enclosed in bare.among_rows(crop, well_seen):
        around = inline[index.nearest(shapely.get_coordinates(shape.exterior))[1][:, 0]]
        place = float(np.median(crop.rows.ground[around.slot]))
        part = int(np.bincount(around.part.clip(OUTSIDE) + 1).argmax()) - 1
        if not laid or (part != OUTSIDE and laid[part].is_farm and laid[part].own.contains(shape.centroid)):
            areas.append(Area(shape, part, place, is_enclosed))
    return areas
