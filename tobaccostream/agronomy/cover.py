"""Judge whether ground without a counted plant looks empty, against this flight's own plants and soil."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely

from tobaccostream.agronomy import ground, sightings
from tobaccostream.agronomy.layout import Area, Layout
from tobaccostream.geometry import boxes
from tobaccostream.geometry.lattice import NONE
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Mark, Places
from tobaccostream.records.survey import Cover

Greenness = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of boxes in looks
REFERENCES = 300  # plants, and as many spots between the rows
CELLS = 24  # looked at in a bare area, each a row wide, so that a crop would have a plant or two in it
CELL_GRID = np.mgrid[-3:4, -3:4].reshape(2, -1).T / 7
OVERGROWN = 0.35  # share of an area's cells that are green
LOOKED_AT = 0.5  # share of an area's cells, from which those of an earlier area in it will do
UNUSUAL = 4.5  # median deviations, which are three standard ones
WEEDY, LEAST_WEEDS = 0.3, 10  # of the spots between two plants, as a share and a number, that are greener than soil
APART = 1.6  # plant widths in a step, from which their leaves are clear of the spot that is sampled midway
ENOUGH_GAPS = 20  # to show what is usual in one
RING = 0.7 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(6) * np.pi / 3])  # in plant widths
LEAST_GREEN = 0.5  # of plants, in a picture that has colour; tobacco is at 2 to 8
MISSED_ALLOWED = 0.02  # share of the count
LEAST_MISSED = 3  # plants
HIDDEN_ALLOWED = 0.03  # share of the places


def measure(layout: Layout, greenness: Greenness) -> Cover:
    field_map, rows, plants = layout.field_map, layout.crop.rows, layout.field_map.plants
    cells = [_cells(area) for area in layout.areas]
    if not len(rows) or not (len(layout.empties) or cells):
        return Cover()
    width, side = float(np.median(plants.diameter)), float(np.median(rows.apart))
    cell_places = sightings.of_ground(field_map, np.vstack([np.empty((0, 2)), *cells]), width)
    all_over = _about(cell_places, CELL_GRID, side)

    # The references come from the pictures that are opened anyway.
    is_inline = layout.plant_spots.slot != NONE
    in_those = is_inline & np.isin(plants.look, np.r_[layout.empties.look, cell_places.look])
    chosen = np.flatnonzero(in_those if in_those.sum() >= 30 else is_inline)
    chosen = chosen[:: len(chosen) // REFERENCES + 1]
    beside = rows[layout.plant_spots.slot[chosen]]
    between = beside.xy @ [1, 1j] + 0.5j * beside.direction * beside.apart * (-1) ** np.arange(len(beside))
    soil_places, depth = sightings.of_gaps(field_map, np.c_[between.real, between.imag])
    in_row = _between_plants(layout, layout.plant_spots.slot[chosen], width)

    spots = plants[chosen] + soil_places[depth > 0] + in_row + layout.empties
    spots_around = _about(spots, RING, spots.diameter)
    sampled = spots + spots_around + all_over
    values, around, in_cells = np.split(
        greenness(sampled.look, sampled.box), np.cumsum([len(spots), len(spots_around)])
    )
    kind = np.repeat(
        ["leaf", "soil", "row", "empty"], [len(chosen), (depth > 0).sum(), len(in_row), len(layout.empties)]
    )
    leaf, soil = values[kind == "leaf"], values[kind == "soil"]
    if not len(soil) or np.median(leaf) < np.median(soil).clip(max=0) + LEAST_GREEN:
        return Cover()
    green_from = _threshold(leaf, soil)
    # Weeds may follow the water along the rows. An empty place is then like the row between two plants, not like soil.
    row = values[kind == "row"]
    weeds = row[row > _unusual(soil)]
    if (
        is_weedy := len(weeds) >= max(WEEDY * len(row), LEAST_WEEDS)
        and np.median(weeds) < np.median(leaf) - LEAST_GREEN
    ):
        green_from = max(green_from, float(np.median(weeds) + np.median(leaf)) / 2)
    as_a_plant = max(green_from, 0.8 * np.median(leaf) + 0.2 * np.median(soil))
    is_green = values > green_from

    # A runt is no greener than a patch of weeds, but unlike one it stands out from the ground round it.
    if len(layout.empties) >= ENOUGH_GAPS and not is_weedy:
        peaks = 3 * values - 2 * np.median(around.reshape(len(spots), -1), axis=1)
        is_green |= peaks > _unusual(peaks[kind == "empty"])

    # Young plants hide little of an area, so its cells are searched for one, unless weeds would be taken for it.
    in_cells = in_cells.reshape(-1, len(CELL_GRID))
    is_green_cell = np.median(in_cells, axis=1) > green_from
    if np.mean(soil > as_a_plant) * (side / width) ** 2 < 0.6 * OVERGROWN:
        is_green_cell |= in_cells.max(1) > as_a_plant
    is_green_place = is_green[kind == "empty"] | _is_closed_over(layout.empties, plants)
    xy, judged = np.vstack([layout.empties.xy, cell_places.xy]), np.r_[is_green_place, is_green_cell]
    by_chance = is_green[kind == ("row" if is_weedy else "soil")].mean()
    return Cover(xy, judged, float(by_chance), float(is_green[kind == "leaf"].mean()))


def _is_closed_over(places: Places, plants: Places) -> np.ndarray:
    """Return the places over which two plants' leaves meet. The shade there is no greener than soil, but shows none."""
    distance, nearest = Neighbours(plants.xy).nearest(places.xy, 2)
    return (distance < plants.diameter[nearest] / 2).all(1)


def _cells(area: Area) -> np.ndarray:
    return ground.samples(area.shape, CELLS, np.sqrt(np.nan_to_num(area.place)))


def _between_plants(layout: Layout, slots: np.ndarray, width: float) -> Places:
    """Return the ground midway from these places of the rows to the next, where both hold plants that stand apart."""
    rows = layout.crop.rows
    slots = slots[slots < len(rows) - 1]
    is_pair = (rows.row[slots] == rows.row[slots + 1]) & ~rows.empty[slots + 1]
    slots = slots[is_pair & (rows.step[slots] > APART * width)]
    places, depth = sightings.of_gaps(layout.field_map, (rows.xy[slots] + rows.xy[slots + 1]) / 2)
    return places[depth > 0]


def _about(places: Places, offsets: np.ndarray, unit: np.ndarray | float) -> Places:
    """Return boxes like each place's at these offsets from it, which are in so many map units."""
    own = np.repeat(np.arange(len(places)), len(offsets))
    unit_px = unit * boxes.diameters(places.box) / places.diameter
    return replace(places[own], box=places.box[own] + np.tile(offsets, (len(places), 2)) * unit_px[own, None])


def _unusual(values: np.ndarray) -> float:
    usual = np.median(values)
    return float(usual + UNUSUAL * np.median(abs(values - usual)))


def _threshold(leaf: np.ndarray, soil: np.ndarray) -> float:
    """Green is nearer to a plant than to the soil, and clear of the soil's weeds if plants can be."""
    usual_soil, usual_leaf = np.median(soil), np.median(leaf)
    if usual_soil > usual_leaf / 2:  # the rows have closed, so what lies between them is leaf too
        return float(0.75 * usual_leaf)
    return float(np.clip(_unusual(soil), (usual_soil + usual_leaf) / 2, np.quantile(leaf, 0.85)))


def at_places(cover: Cover, places: Places) -> tuple[np.ndarray, np.ndarray]:
    """Return which places look empty, and which look green. One that was not looked at is neither."""
    distance, nearest = (each[:, 0] for each in Neighbours(cover.xy).nearest(places.xy))
    is_known, is_green = distance < places.diameter / 2, np.append(cover.is_green, False)[nearest]
    return is_known & ~is_green, is_known & is_green


def is_overgrown(cover: Cover, area: shapely.Geometry) -> bool:
    shapely.prepare(area)
    inside = cover.is_green[shapely.contains_xy(area, cover.xy)]
    return bool(inside.sum() > OVERGROWN * len(inside))


def was_looked_at(cover: Cover, area: Area) -> bool:
    cells = len(_cells(area))
    return bool(shapely.contains_xy(area.shape, cover.xy).sum() >= LOOKED_AT * cells)


def unchecked_marks(places: int, count: int, where: str) -> list[Mark]:
    """Say when so much of a loss was never looked at that the figures cannot stand."""
    if places <= max(HIDDEN_ALLOWED * (count + places), LEAST_MISSED):
        return []
    reason = (
        f"Ground for {places:,} plants{where} is taken as lost, but it could not be checked for plants that the"
        " detector missed, as the boundary came after the count. Put the footage back and give the boundary again, or"
        " mark each bare area as a loss or a track."
    )
    return [Mark(reason, ("count", "stand"))]


def marks(cover: Cover, count: int, gaps: int, green: int, overgrown: int, where: str) -> list[Mark]:
    """Say when so many planting places are green without a counted plant that the figures cannot stand."""
    by_chance = cover.soil_green * (gaps + green)
    unexplained = green - by_chance
    missed = min(unexplained / max(cover.plants_green - cover.soil_green, 0.15), gaps + green)
    is_sure = green >= LEAST_MISSED and unexplained > 2.5 * np.sqrt(by_chance * (1 - cover.soil_green))
    remedy = "Check the map, and if it is tobacco, teach the model this field (`tobaccostream train`)."
    if is_sure and missed > MISSED_ALLOWED * count:
        cause = (
            f"{green:,} planting places{where} are green but hold no counted plant, so the detector is missing plants."
        )
    elif green + overgrown > max(HIDDEN_ALLOWED * (count + gaps + green + overgrown), LEAST_MISSED):
        cause = (
            f"{green + overgrown:,} planting places{where} are under green that was not counted: weeds, trees, or"
            " plants that the detector missed. They are in neither the count nor the losses."
        )
        remedy += " Mark ground that was never planted as a track." if overgrown else ""
    else:
        return []
    return [Mark(f"{cause} {remedy}", ("count", "stand"))]
