"""Share out all the ground seen among small cells, and weigh how often each should be drawn.

Each spot belongs to its nearest site: a plant, an empty place, or a point of a grid over the rest. So a cell's edges
run midway between plants, where no checker has to judge.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from tobaccostream.agronomy import ground
from tobaccostream.agronomy.audit.settings import AUDIT
from tobaccostream.geometry import neighbours
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import cameras
from tobaccostream.records import Listed, Survey

CELLS_A_PICTURE = 60  # where no plants show how large a cell should be
ROWS_FROM = 6  # plants, from which their spacing does
NEAREST = 30  # sites, among which are all that border a cell


@dataclass(frozen=True)
class Cells:
    sites: Neighbours  # the first are `places`
    xy: np.ndarray  # of each site
    cell: np.ndarray  # of each site; -1 outside the plots
    places: Listed  # the counted plants, and then the empty places
    plants: int
    side: float  # of a cell, on the map
    weight: np.ndarray  # of each cell: 1 or more in and beside the crop, and less on open ground
    plot: np.ndarray  # its name, or "" without a boundary
    room: np.ndarray  # its planting places
    is_open: np.ndarray

    def ground_of(self, sites: np.ndarray) -> shapely.Geometry:
        """Return the ground that is nearer to these sites than to any other."""
        near = np.unique(self.sites.nearest(self.xy[sites], min(NEAREST, len(self.xy)))[1])
        points, first = np.unique(self.xy[near], axis=0, return_index=True)
        limit = shapely.multipoints(self.xy[sites]).buffer(2 * self.side, quad_segs=2).convex_hull
        if len(points) < 2:
            return limit
        parts = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), extend_to=limit, ordered=True))
        return shapely.union_all(shapely.make_valid(parts[np.isin(near[first], sites)])).intersection(limit)


def divide(survey: Survey) -> Cells:
    places = survey.plants + survey.gaps + survey.green
    side = _side(survey, places)
    spare, distance = _spare_ground(survey, np.vstack([places.xy, survey.outside.xy]), side)
    spare_plot, is_owed = _plots_of(survey, spare)
    own = _paired(places, side)
    planted = int(own.max(initial=-1)) + 1
    cell = np.r_[own, np.where(is_owed, planted + np.cumsum(is_owed) - 1, -1), np.full(len(survey.outside), -1)]
    xy = np.vstack([places.xy, spare, survey.outside.xy])

    # Ground in and beside the crop is drawn evenly, and the rest more thinly if there is much of it.
    bare = shapely.union_all([area.geometry for area in survey.bare_areas])
    shapely.prepare(bare)
    is_bare = shapely.contains_xy(bare, spare[is_owed])
    is_open = np.r_[np.zeros(planted, bool), ~is_bare & (distance[is_owed] > AUDIT.verge * side)]
    weight = np.ones(len(is_open))
    if planted and is_open.any():
        # A crop that was missed most likely adjoins the one that was found.
        nearness = 1 / distance[is_owed][is_open[planted:]].clip(max=AUDIT.far * side)
        weight[is_open] = np.minimum(AUDIT.open_weight * planted * nearness / nearness.sum(), 1)

    # Doubt adds to that: an unsure plant, an empty place, or a green one.
    is_doubtful = np.r_[survey.plants.confidence < AUDIT.sure, np.ones(len(places) - survey.count, bool)]
    doubt = np.bincount(own, is_doubtful, len(weight))
    weight += doubt * min(AUDIT.doubt_weight * planted / max(doubt.sum(), 1), 2)

    plot = np.r_[np.full(planted, "", object), spare_plot[is_owed]]
    plot[own] = places.plot if survey.plots else ""
    room = np.r_[np.bincount(own), AUDIT.cell_places * is_bare]
    return Cells(Neighbours(xy), xy, cell, places, survey.count, side, weight, plot, room, is_open)


def _side(survey: Survey, places: Listed) -> float:
    if (places.ground > 0).any():
        return float(np.sqrt(AUDIT.cell_places * np.median(places.ground[places.ground > 0])))
    heights = cameras.stations(survey.field_map)[1]
    widest = float(np.median(heights)) / np.sqrt(CELLS_A_PICTURE)
    if len(places) < ROWS_FROM:
        return widest
    return float(np.clip(AUDIT.cell_places * np.median(neighbours.spacing(places.xy)), widest / 4, widest))


def _spare_ground(survey: Survey, taken: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid over the ground seen that is clear of the planting places, and each point's distance from one."""
    under, heights, _ = cameras.stations(survey.field_map)
    near = shapely.buffer(shapely.points(under.real, under.imag), AUDIT.reach_heights * heights, quad_segs=4)
    seen = ground.seen(survey.field_map).intersection(shapely.union_all(near))
    west, north, east, south = np.nan_to_num(seen.bounds)
    step = max(side, np.sqrt((east - west) * (south - north) / AUDIT.most_cells))
    grid = np.mgrid[west + step / 2 : east : step, north + step / 2 : south : step].reshape(2, -1).T
    shapely.prepare(seen)
    grid = grid[shapely.contains_xy(seen, grid)]
    distance = Neighbours(taken).nearest(grid)[0][:, 0]
    is_clear = distance > AUDIT.clearing * side
    return grid[is_clear], distance[is_clear]


def _plots_of(survey: Survey, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's plot, the innermost if it has several, and whether the count answers for it."""
    names, is_owed = np.full(len(xy), "", object), np.full(len(xy), not survey.plots)
    for plot in sorted(survey.plots, key=lambda each: -each.geometry.area):
        shapely.prepare(plot.geometry)
        inside = shapely.contains_xy(plot.geometry, xy)
        names[inside], is_owed[inside] = plot.facts["name"], True
    return names, is_owed


def _paired(places: Listed, side: float) -> np.ndarray:
    """Number the cells: neighbours along a row share one, and so does a find that crowds one of them."""
    plot, in_row = np.unique(places.plot.astype(str), return_inverse=True)[1], places.row > 0
    along = np.where(in_row, (places.place - 1) // AUDIT.cell_places, np.arange(len(places)))
    key, strays = np.c_[plot, places.row, along], np.flatnonzero(~in_row)
    distance, nearest = (each[:, 0] for each in Neighbours(places.xy[in_row]).nearest(places.xy[strays]))
    crowds = distance < AUDIT.clearing * side / AUDIT.cell_places
    strays, hosts = strays[crowds], np.flatnonzero(in_row)[nearest[crowds]]
    same_plot = plot[strays] == plot[hosts]
    key[strays[same_plot]] = key[hosts[same_plot]]
    return np.unique(key, axis=0, return_inverse=True)[1].ravel()
