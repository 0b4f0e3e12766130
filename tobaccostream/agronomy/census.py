"""What stands in each planting place, once the pictures and the reviewer have had their say."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy import corrections, cover, numbering, plots, sightings
from tobaccostream.agronomy.layout import NOWHERE, Area, Layout, Spots, is_nowhere
from tobaccostream.agronomy.rows import Rows
from tobaccostream.geometry.lattice import NONE
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Places
from tobaccostream.records.survey import Cover

PLANTED, MISSING, GREEN, NOT_SEEN = range(4)  # the states of a place
LOSS, IN_DOUBT, TRACK, OVERGROWN = "loss", "in doubt", "track", "overgrown"  # the kinds of a bare area
SAME_PLACE = 0.6  # steps
ROOM_FOR_ONE = 1.6  # steps between two plants
OUTGROWN = 1.5  # times its places when it was marked, from which a bare area is no longer just that track


@dataclass(frozen=True)
class Bare:
    id: int
    area: Area
    kind: str
    places: int | None
    size: float  # of its ground, less any track in it
    is_reviewed: bool


@dataclass(frozen=True)
class Census:
    """Plants first, and then the other places in walking order."""

    places: Places
    spots: Spots
    state: np.ndarray
    first_slot: np.ndarray  # of each place's row within its plot, from which it is counted
    bare: list[Bare]


def take(layout: Layout, made: list[dict[str, Any]], seen: Cover) -> Census:
    counted, rows = layout.field_map.plants, layout.crop.rows
    looks_empty, is_green = cover.at_places(seen, layout.empties)
    state = np.select([~layout.is_in_view, is_green], [NOT_SEEN, GREEN], MISSING)
    numbered = replace(layout.empties, id=np.argsort(np.argsort(state, kind="stable")) + 1)  # the gaps first
    # That a row has lost its end is shown by bare soil there, or by a boundary round it.
    kept = ~layout.is_at_end | ((state == MISSING) & (looks_empty | bool(layout.plots)))
    empties, spots, state = numbered[kept], layout.empty_spots[kept], state[kept]
    as_counted, counted_spots = counted + empties, layout.plant_spots + spots

    # A rejected plant may leave a gap, which takes the next number; an added plant fills one.
    index_of = dict(zip(counted.id.tolist(), range(len(counted)))) if made else {}
    rejected = np.array([index_of[each] for each in corrections.rejected(made) if each in index_of], int)
    left = sightings.numbered(counted[rejected], numbered.id.max(initial=0) + 1)
    is_gap = _leaves_a_gap(rows, layout.plant_spots.slot[rejected])
    empties += replace(left, confidence=left.confidence * 0, sightings=left.sightings * 0)[is_gap]
    spots, state = spots + layout.plant_spots[rejected[is_gap]], np.r_[state, np.full(is_gap.sum(), MISSING)]

    plants = corrections.applied(counted, made)
    plant_spots = layout.plant_spots[np.delete(np.arange(len(counted)), rejected)]
    plant_spots += _spots_of(plants[len(plant_spots) :], as_counted, counted_spots, plant_spots.slot, layout)
    order = np.argsort(spots.slot, kind="stable")
    order = order[~np.isin(spots.slot[order], plant_spots.slot)]
    spots, state = plant_spots + spots[order], np.r_[np.full(len(plants), PLANTED), state[order]]
    strays = plants.xy[plant_spots.slot == NONE]
    first_slot = _first_slots(layout, spots, counted_spots)
    return Census(plants + empties[order], spots, state, first_slot, _bare(layout, strays, made, seen))


def _leaves_a_gap(rows: Rows, slot: np.ndarray) -> np.ndarray:
    """A weed at a row's end, or one squeezed between two plants, had no place of its own."""
    is_gap = (slot > 0) & (slot < len(rows) - 1)
    before, after = rows[slot[is_gap] - 1], rows[slot[is_gap] + 1]
    is_gap[is_gap] = (before.row == after.row) & (
        np.linalg.norm(after.xy - before.xy, axis=1) > ROOM_FOR_ONE * after.step
    )
    return is_gap


def _spots_of(added: Places, known: Places, spots: Spots, filled: np.ndarray, layout: Layout) -> Spots:
    """An added plant takes the planting place where it stands, if that is free, and else stands outside the rows."""
    own = Spots(np.full(len(added), NONE), *np.zeros((2, len(added)), int))
    is_there = np.zeros(len(added), bool)
    if len(added) and len(known):
        distance, nearest = (each[:, 0] for each in Neighbours(known.xy).nearest(added.xy))
        own = spots[nearest]
        is_there = distance < SAME_PLACE * np.append(layout.crop.rows.step, 0)[own.slot]
        slot = np.where(is_there & ~np.isin(own.slot, filled), own.slot, NONE)
        is_first = np.isin(np.arange(len(slot)), np.unique(slot, return_index=True)[1])
        own = replace(own, slot=np.where(is_first, slot, NONE))
    if layout.plots and not is_there.all():
        by_outline = plots.membership(layout.plots, added.xy, own.block, layout.reach)
        by_outline[is_nowhere(layout.field_map, added)] = NOWHERE
        own = replace(own, part=np.where(is_there, own.part, by_outline))
    return own


def _first_slots(layout: Layout, spots: Spots, as_counted: Spots) -> np.ndarray:
    both = spots + as_counted
    row = np.append(layout.crop.rows.row, NONE)[both.slot]
    stretch = np.unique(row * (len(layout.plots) + 3) + both.part * bool(layout.plots), return_inverse=True)[1]
    first = np.full(stretch.max(initial=0) + 1, len(layout.crop.rows))
    np.minimum.at(first, stretch, both.slot)
    return first[stretch[: len(spots)]]


def _bare(layout: Layout, strays: np.ndarray, made: list[dict[str, Any]], seen: Cover) -> list[Bare]:
    found: list[Bare] = []
    for area in layout.areas:
        is_overgrown = cover.is_overgrown(seen, area.shape)
        if is_overgrown and not area.is_certain:
            continue  # a bank or a hedge between two blocks
        kind = OVERGROWN if is_overgrown else LOSS if area.is_certain else IN_DOUBT
        said = [each for each in made if each["action"] in (LOSS, TRACK) and _is_about(each, area)]
        room = area.shape.area / area.place - shapely.contains_xy(area.shape, strays).sum()
        places = max(round(room), 0) if np.isfinite(room) else None
        size, marked = area.shape.area, said[-1].get("places") if said else None

        # A new boundary may join a loss to a track. Only as much as was marked is then let off.
        if said and said[-1]["action"] == TRACK and places and marked and places > OUTGROWN * marked:
            found.append(Bare(len(found) + 1, area, kind, places - marked, size - marked * area.place, False))
        else:
            found.append(Bare(len(found) + 1, area, said[-1]["action"] if said else kind, places, size, bool(said)))
    return found


def _is_about(correction: dict[str, Any], area: Area) -> bool:
    return bool(shapely.contains_xy(area.shape, *correction["xy"]))


def whereabouts(layout: Layout, census: Census) -> dict[str, np.ndarray]:
    """Return each place's row, its number along the row, its distance along it, and the end that both count from."""
    rows, slot, first = layout.crop.rows, census.spots.slot, census.first_slot
    inline = slot != NONE
    travelled = np.cumsum(np.linalg.norm(np.diff(rows.xy, axis=0, prepend=rows.xy[:1]), axis=1))
    along = np.append(travelled, np.nan)
    ends = np.array([*numbering.starting_ends(rows, layout.field_map.origin is not None), ""], object)
    row = np.append(rows.row, NONE)[slot]
    return {"row": row + 1, "place": (slot - first + 1) * inline, "along": along[slot] - along[first], "end": ends[row]}
