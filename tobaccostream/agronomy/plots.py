"""Lay a boundary's plots over the map, and say which plant is whose."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from shapely.affinity import translate

from tobaccostream import geometry
from tobaccostream.agronomy import outline_fit, regions
from tobaccostream.agronomy.rows import Rows
from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import cameras, earth
from tobaccostream.records import FieldMap, Run

OUTSIDE = -1
NEAR_DEGREES = 0.1  # plots further from the flight are not even put on its map
INSIDE_ANOTHER = 0.8  # share of a plot that lies in a larger one, which is then a farm's outline
TOUCHING_M = 1.0  # plots this close move together, so that no plant falls between them
GLIMPSED, NEARLY_ALL = 1 / 3, 0.9  # shares of a plot seen, with and without the drone having been over it
FRINGE_M = 1.0  # plants this far over the line are the plot's, if its crop ends with them
IN_DOUBT = 0.1  # chance of being on the other side of the line


@dataclass(frozen=True)
class Laid:
    """A plot on the map."""

    name: str
    outline: shapely.Geometry  # as moved to fit the crop
    own: shapely.Geometry  # without the plots that have the first claim
    is_farm: bool  # other plots lie inside it, so the ground between them was not meant to be planted
    fit: outline_fit.Fit
    is_exact: bool = False  # it was drawn on the map, so GPS has no part in where its line runs

    def ground(self, reading: outline_fit.Reading) -> shapely.Geometry:
        """Return its own ground, where that reading puts it."""
        return regions.of(translate(self.own, *(reading.shift - self.fit.shift)))


def distinct(names: Iterable[str]) -> list[str]:
    """Number namesakes: Li, Li (2), Li (3)."""
    used, named = Counter[str](), []
    for stem in names:
        name = stem
        while used[name]:
            used[stem] += 1
            name = f"{stem} ({used[stem]})"
        used[name] += 1
        named.append(name)
    return named


def on_map(field_map: FieldMap, plots: list[tuple[str, str]]) -> dict[str, shapely.Geometry]:
    """Return the plots of the flight's district, by name."""
    assert field_map.origin is not None
    names, shapes = distinct(name for name, _ in plots), shapely.from_wkt([wkt for _, wkt in plots])
    near = np.flatnonzero(shapely.distance(shapes, shapely.Point(field_map.origin[::-1])) < NEAR_DEGREES)
    shapes = shapely.transform(shapes[near], partial(earth.to_metres, field_map.origin)) if len(near) else []
    return {names[index]: regions.of(shape) for index, shape in zip(near, shapes)}


def drawn_on_map(run: Run) -> dict[str, shapely.Geometry]:
    outlines = ((name, shapely.from_wkt(wkt)) for name, wkt in run.plots if name in run.drawn)
    return {
        name: shapely.transform(each, partial(geometry.project, np.array(run.drawn[name]))) for name, each in outlines
    }


def surveyed(field_map: FieldMap, shapes: dict[str, shapely.Geometry], seen: shapely.Geometry) -> tuple[list[str], ...]:
    """Return the plots that the flight was for, and the neighbours' that it only glimpsed."""
    shares = {name: each.intersection(seen).area / each.area for name, each in shapes.items() if seen.intersects(each)}
    under = cameras.stations(field_map)[0][field_map.views.placed]
    flown = [
        name
        for name, share in shares.items()
        if share > (GLIMPSED if shapely.contains_xy(shapes[name], under.real, under.imag).any() else NEARLY_ALL)
        or share * shapes[name].area > GLIMPSED * seen.area
    ]
    flown = flown or [name for name, share in shares.items() if share > 0.02]
    return flown, [name for name in shares if name not in flown]


def laid(
    shapes: dict[str, shapely.Geometry],
    names: list[str],
    rows: Rows,
    crop: shapely.Geometry,
    seen: shapely.Geometry,
    gps_error_m: float | None,
    exact: Collection[str] = (),
) -> list[Laid]:
    """Fit the named plots to the crop, but for the exact ones. Where they overlap, an inner one has the first claim,
    then the earlier."""
    drawn, everyone = np.array([shapes[name] for name in names]), np.array(list(shapes.values()))
    outer, inner = shapely.STRtree(everyone).query(drawn, predicate="intersects")
    shared, sizes = shapely.area(shapely.intersection(drawn[outer], everyone[inner])), shapely.area(everyone[inner])
    holds = (shared > INSIDE_ANOTHER * sizes) & (sizes < INSIDE_ANOTHER * shapely.area(drawn[outer]))
    held = np.bincount(outer[holds], minlength=len(names))

    # Plots that adjoin are fitted as one, by the line round them all: where two meet, the crop has no edge.
    one, other = shapely.STRtree(drawn).query(drawn, predicate="dwithin", distance=TOUCHING_M)
    is_exact = np.array([name in exact for name in names])
    adjoin = ((held[one] > 0) == (held[other] > 0)) & (is_exact[one] == is_exact[other])
    group = neighbours.components(len(names), one[adjoin], other[adjoin])
    shapely.prepare([crop, seen])
    margins = []
    for number in range(group.max() + 1):
        together = regions.union(regions.grown(each, TOUCHING_M / 2) for each in drawn[group == number])
        shapely.prepare(together)
        ways = rows.direction[shapely.contains_xy(together, rows.xy)] ** 2
        shape = regions.grown(together, -TOUCHING_M / 2) or together
        margins.append(outline_fit.Margins(shape, crop, seen, ways.sum() / max(len(ways), 1)))
    fits = {number: outline_fit.as_drawn(margins[number]) for number in np.unique(group[is_exact])}
    if by_gps := np.unique(group[~is_exact]).tolist():
        fits |= dict(zip(by_gps, outline_fit.fit([margins[number] for number in by_gps], gps_error_m)))
    moved = np.array([regions.of(translate(shape, *fits[number].shift)) for shape, number in zip(drawn, group)])

    all_names, claim, plots = list(shapes), held * len(names) + np.arange(len(names)), []
    for index, name in enumerate(names):
        fit = fits[group[index]]
        before = moved[(claim < claim[index]) & shapely.intersects(moved, moved[index])]
        within = (everyone[each] for each in inner[holds & (outer == index)] if all_names[each] not in names)
        glimpsed = [translate(each, *fit.shift) for each in within]
        own = regions.less(moved[index], regions.union([*before, *glimpsed]))
        plots.append(Laid(name, moved[index], own, bool(held[index]), fit, name in exact))
    return plots


def membership(plots: list[Laid], xy: np.ndarray, block: np.ndarray, reach: float) -> np.ndarray:
    """Return each place's plot, or OUTSIDE. `reach` is the furthest that the next row of one crop can be."""
    plot, points = np.full(len(xy), OUTSIDE), shapely.STRtree(shapely.points(xy))
    shape, place = points.query([each.own for each in plots], predicate="intersects")
    plot[place] = shape

    # A line drawn tight round a crop cuts off some of its edge. That is no neighbour's, unless the crop goes on.
    is_free = np.isin(plot, [OUTSIDE, *(number for number, each in enumerate(plots) if each.is_farm)])
    fields = np.array([number for number, each in enumerate(plots) if not each.is_farm and not each.is_exact], int)
    outlines = [plots[number].outline for number in fields]
    free = np.flatnonzero(is_free)
    if not len(fields) or not len(free):
        return plot
    close, field = shapely.STRtree(outlines).query_nearest(points.geometries[free], FRINGE_M, all_matches=False)
    fringe, beyond = free[close], np.delete(free, close)
    distance, near = Neighbours(xy[beyond]).nearest(xy[fringe], 2)
    goes_on = ((distance < reach + FRINGE_M / 2) & (np.append(block[beyond], -1)[near] == block[fringe, None])).all(1)
    plot[fringe[~goes_on]] = fields[field[~goes_on]]
    return plot


def doubt(plot: Laid, xy: np.ndarray, is_own: np.ndarray, block: np.ndarray, reach: float) -> tuple[np.ndarray, float]:
    """Return the plants that may be on the other side of the line, and the standard error that gives the count.

    Only where another's crop adjoins is there any doubt.
    """
    moves = plot.fit.errors
    farthest = np.linalg.norm(moves, axis=1).max() + reach
    near = np.flatnonzero(shapely.contains_xy(plot.outline.boundary.buffer(farthest), xy))
    adjoins = np.zeros(len(near), bool)
    for side in (is_own[near], ~is_own[near]):
        across = near[~side]
        distance, other = Neighbours(xy[across]).nearest(xy[near[side]], 2)
        is_one_crop = np.append(block[across], -1)[other] == block[near[side], None]
        adjoins[side] = ((distance < farthest) & is_one_crop).all(1)
    near = near[adjoins]
    shapely.prepare(plot.own)
    inside = np.array([shapely.contains_xy(plot.own, xy[near] - move) for move in moves])
    changes = inside.astype(int) - shapely.contains_xy(plot.own, xy[near])
    return near[abs(changes).mean(0) >= IN_DOUBT], float(np.sqrt(np.mean(changes.sum(1) ** 2)))
