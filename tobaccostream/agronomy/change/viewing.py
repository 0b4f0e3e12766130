"""Whether a plant at some place would have been counted on a day. Only then does its absence mean anything."""

from functools import cached_property

import numpy as np
import shapely

from tobaccostream.agronomy import census, corrections, cover, ground, sightings
from tobaccostream.agronomy.change.carrying import Carried
from tobaccostream.agronomy.change.day import Day
from tobaccostream.agronomy.change.settings import PAIR, VIEW, WEED
from tobaccostream.geometry import boxes, camera
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import outages
from tobaccostream.mapping.settings import DOUBT
from tobaccostream.records import FieldMap, Quality
from tobaccostream.registration.maps import stand

SPOTS = np.mgrid[0:1:5j, 0:1:13j].reshape(2, -1).T  # of a picture, that outline its useful part
REFERENCES = 400  # plants, and as many spots between the rows, whose colours are the standard
PATCH = 8  # neighbouring places
MOST = 0.75  # of them


class View:
    def __init__(self, day: Day, is_weed: np.ndarray) -> None:
        self.day, self.field_map = day, day.survey.field_map
        self.plants = day.places[day.stand.is_plant & ~is_weed]
        found, run = self.field_map.plants, day.survey.run
        rejected = found.xy[np.isin(found.id, corrections.rejected(run.corrections))]
        self.weeds = Neighbours(np.vstack([day.places.xy[is_weed], rejected]))  # green, and known to be no plant
        self.index, self.step = Neighbours(self.plants.xy), float(np.median(abs(day.stand.step)))
        self.width = float(np.median(self.plants.diameter))

    def shows(self, places: Carried) -> np.ndarray:
        """Return which places lie well inside a sound picture."""
        is_shown = np.zeros(len(places), bool)
        for stretch in np.unique(places.stretch[places.is_known]):
            own = np.flatnonzero(places.stretch == stretch)
            depth = self._depth(places.xy[own], self._seen(stretch)) - 2 * places.error[own]
            is_shown[own] = depth > 0

            # A picture's outline on the map is off on hills and terraces, where its own plants are not.
            at_edge = own[abs(depth) < VIEW.near_edge * self.step]
            at_edge = at_edge[self.index.nearest(places.xy[at_edge])[0][:, 0] < VIEW.near_plants * self.step]
            if not self.field_map.orthomosaic:
                boxed, widths_inside = sightings.of_gaps(self.field_map, places.xy[at_edge])
                is_inside = widths_inside > np.maximum(VIEW.inside, VIEW.least_inside * self.step / boxed.diameter)
                is_shown[at_edge] = is_inside & self._is_sound[boxed.look]
        return is_shown & ~self.is_glimpsed(places.xy)

    def is_glimpsed(self, xy: np.ndarray) -> np.ndarray:
        """Return which places have one look where the flight has several. A miss there is final, and so is parallax."""
        is_glimpsed, is_known = np.zeros(len(xy), bool), np.isfinite(xy[:, 0])
        if np.median(self.plants.sightings) >= VIEW.usual_looks:
            distance, near = self.index.nearest(xy[is_known], VIEW.witnesses)
            is_near = distance < VIEW.near_plants * self.step
            is_glimpsed[is_known] = (is_near & (self.plants.sightings[near] == 1)).sum(1) > is_near.sum(1) / 2
        return is_glimpsed

    def is_under_a_plant(self, places: Carried) -> np.ndarray:
        """Return which places are too near a counted plant to be told from it."""
        distance, nearest = (each[:, 0] for each in self.index.nearest(places.xy))
        return distance < np.maximum(PAIR.covered * self.plants.diameter[nearest], PAIR.same_place * self.step)

    def is_near_a_plant(self, places: Carried) -> np.ndarray:
        """Return which places could be a counted plant's, if parallax had moved them."""
        is_near = np.zeros(len(places), bool)
        is_near[places.is_known] = self.index.nearest(places.xy[places.is_known])[0][:, 0] < VIEW.parallax * self.step
        return is_near

    def is_sighted(self, xy: np.ndarray) -> np.ndarray:
        """Return where some look found a plant as sure and as large as the crop's, which the count left out."""
        evidence = self.field_map.evidence
        if not evidence or not evidence.ids.any():
            return np.zeros(len(xy), bool)
        confidence = np.concatenate([look.found.confidence for look in evidence.looks])
        is_sure = (evidence.ids == 0) & (confidence > VIEW.sure * np.median(confidence[evidence.ids > 0]))
        found = np.vstack([look.found.boxes for look in evidence.looks])[is_sure]
        to_map = self.field_map.views.to_map[evidence.look_of[is_sure]]
        lifted = np.insert(found.reshape(-1, 2, 2), 2, 1, axis=2) @ to_map.transpose(0, 2, 1)
        corners = lifted[..., :2] / lifted[..., 2:].clip(1e-9)
        is_large = np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1) / np.sqrt(2) > WEED.width * self.width
        return Neighbours(corners[is_large].mean(1)).nearest(xy)[0][:, 0] < VIEW.on_the_spot * self.step

    def is_green(self, xy: np.ndarray) -> np.ndarray:
        """Return which places without a counted plant may hold one all the same."""
        looks_empty, is_green = self._cover_at(xy)
        is_green |= self._is_overgrown(xy)
        unjudged = ~looks_empty & ~is_green & (self.weeds.nearest(xy)[0][:, 0] > PAIR.same_place * self.step)
        is_green[unjudged] = self._looks_green(xy[unjudged])
        return is_green

    def looks_empty(self, xy: np.ndarray) -> np.ndarray:
        """Return which places the count itself looked at in a sound picture, and found bare."""
        return self._cover_at(xy)[0] & self._is_sound[sightings.of_ground(self.field_map, xy, self.width).look]

    def _cover_at(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return cover.at_places(self.day.survey.gallery.cover, sightings.of_ground(self.field_map, xy, self.width))

    def is_a_trace(self, xy: np.ndarray) -> np.ndarray:
        """Return which places have far too little green for a sound plant, where the mosaic shows the plants near.

        A count calls a gap green for a mere speck, which may be a runt. Specks in many gaps are more than weeds
        explain: they may be the stumps that hail leaves.
        """
        green, gaps = len(self.day.survey.green), len(self.day.survey.gaps)
        if not len(xy) or green > WEED.in_gaps * (green + gaps):
            return np.zeros(len(xy), bool)
        near = self.index.nearest(xy, min(PATCH, len(self.plants)))[1]
        own, theirs = np.split(self._levels(np.vstack([xy, self.plants.xy[near.ravel()]])), [len(xy)])
        shows_plants = (theirs.reshape(near.shape) > VIEW.green_patch).mean(1) >= MOST
        return (own < VIEW.trace) & shows_plants & ~self._is_overgrown(xy)

    def _is_overgrown(self, xy: np.ndarray) -> np.ndarray:
        is_overgrown = np.zeros(len(xy), bool)
        for area in self.day.survey.bare_areas:
            if area.facts["kind"] == census.OVERGROWN:
                is_overgrown |= shapely.contains_xy(area.geometry, xy)
        return is_overgrown

    def _looks_green(self, xy: np.ndarray) -> np.ndarray:
        """Judge by the mosaic, where the count itself saw no place to look at."""
        if not len(xy):
            return np.zeros(0, bool)
        level = self._levels(xy)
        distance, near = Neighbours(xy).nearest(xy, PATCH)
        green_beside = ((level[near] > VIEW.green_patch) & (distance < VIEW.near_plants * self.step)).sum(1)
        return (level > VIEW.green) | (green_beside > PATCH / 2)

    def _levels(self, xy: np.ndarray) -> np.ndarray:
        """Return how green the mosaic is, from 0 as its soil to 1 as its plants. NaN where it cannot say."""
        greenness, plants = self.day.greenness, self.day.stand[self.day.stand.is_plant]
        if not greenness:
            return np.full(len(xy), np.nan)
        plants = plants[:: len(plants) // REFERENCES + 1]
        between = plants.where + 0.5j * plants.apart * plants.step / abs(plants.step)
        values = greenness(np.vstack([plants.xy, stand.as_xy(between), xy]), self.width)
        leaf, soil = np.nanmedian(values[: 2 * len(plants)].reshape(2, -1), axis=1)
        if not leaf > min(soil, 0) + cover.LEAST_GREEN:
            return np.full(len(xy), np.nan)
        soil = min(soil, leaf / 2)  # between closed rows there is leaf too
        return (values[2 * len(plants) :] - soil) / (leaf - soil)

    def _depth(self, xy: np.ndarray, seen: shapely.Geometry) -> np.ndarray:
        """Return how far inside some ground each place is; negative outside."""
        edge = shapely.get_coordinates(shapely.segmentize(seen, self.step / 4))
        shapely.prepare(seen)
        return Neighbours(edge).nearest(xy)[0][:, 0] * np.where(shapely.contains_xy(seen, xy), 1, -1)

    def _seen(self, stretch: int) -> shapely.Geometry:
        if raster := self.field_map.orthomosaic:
            spoilt = shapely.union_all(shapely.from_wkt([raster.smeared, raster.mismatched]))
            return ground.seen(self.field_map).difference(spoilt).buffer(-VIEW.inside * self.width, quad_segs=2)
        looks = np.flatnonzero(self._is_sound & (self.field_map.views.stretch == stretch))
        smallest_px = VIEW.smallest * np.quantile(boxes.diameters(self.plants.box) / self.plants.diameter, 0.02)
        outlines = self._useful_parts(looks, smallest_px)
        return shapely.union_all([shapely.Polygon(), *outlines[shapely.area(outlines) > 0]])

    def _useful_parts(self, looks: np.ndarray, smallest_px: float) -> np.ndarray:
        """Return each look's ground, less its rim and whatever is too far off. `smallest_px` is of a map unit."""
        shots, views = [self.field_map.shots[look] for look in looks], self.field_map.views[looks]
        windows = np.array([shot.window_px for shot in shots]).reshape(-1, 1, 4)
        corner, side = windows[..., :2], windows[..., 2:] - windows[..., :2]

        def landed(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Return where pixels are on the map, and how many of them a map unit is there."""
            lifted = np.insert(pixels, 2, 1, axis=2) @ views.to_map.transpose(0, 2, 1)
            depth = lifted[..., 2].clip(1e-9)
            return lifted[..., :2] / depth[..., None], np.sqrt(depth**3 / abs(np.linalg.det(views.to_map))[:, None])

        rim = VIEW.inside * self.width * landed(corner + side / 2)[1][..., None]
        pixels = corner + rim + SPOTS * (side - 2 * rim).clip(0)
        xy, unit_px = landed(pixels)
        rays = np.insert(pixels, 2, 1, axis=2) @ np.array([camera.rays(shot).T for shot in shots]).reshape(-1, 3, 3)
        slant = abs(rays @ views.normal[..., None])[..., 0] / np.linalg.norm(rays, axis=2)
        is_useful = (slant > np.cos(np.radians(DOUBT.flattest_deg))) & (unit_px > smallest_px)
        xy = np.where(is_useful[..., None], xy, xy[np.arange(len(xy)), is_useful.argmax(1), None])
        return shapely.convex_hull(shapely.linestrings(xy))

    @cached_property
    def _is_sound(self) -> np.ndarray:
        return sound_looks(self.field_map)


def sound_looks(field_map: FieldMap) -> np.ndarray:
    """Return which looks would have shown a plant. One that found plants of its own has proved it."""
    views, quality = field_map.views, Quality(*field_map.views.quality.T)
    has_plants = np.bincount(field_map.plants.look, minlength=len(views)) > 0
    is_spoilt = np.zeros(len(views), bool)
    for level, least in ((quality.sharpness, VIEW.blurred), (quality.highlight - quality.shadow, VIEW.faded)):
        is_spoilt |= level < least * np.quantile(np.asarray(level)[field_map.plants.look], 0.75)
    return np.isin(np.arange(len(views)), outages.sound_looks(field_map)) & (has_plants | ~is_spoilt)
