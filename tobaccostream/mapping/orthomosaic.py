"""The map of an orthomosaic. Its windows' poses are known, so only the plants on their seams need settling."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.detection import tiles
from tobaccostream.geometry import boxes, camera, regularity
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping import raster_marks, verdict
from tobaccostream.mapping.settings import ROWS
from tobaccostream.records import Detections, Evidence, FieldMap, Look, Places, Views
from tobaccostream.records.orthomosaic import Orthomosaic
from tobaccostream.tracking import weights
from tobaccostream.tracking.settings import CONFIRM

SCALE_FROM = "the raster's georeferencing"
SEAM_M = 0.15  # two windows may both claim a plant this near their seam; neither may leave it to the other
CONTEXT_M = 3  # of the neighbouring windows' plants, which show how the rows run at a window's edge
SPECK, BESIDE = 0.45, 7  # under this share of so many neighbours' width, only a sure find is a plant
NOT_USED = "The raster gives its own scale, so the height was not used."


@dataclass(frozen=True)
class _Numbered(Detections):
    number: np.ndarray = None  # type: ignore[assignment]


def derive(evidence: Evidence) -> FieldMap:
    mosaic, looks = evidence.orthomosaic, evidence.looks
    assert mosaic is not None
    to_map = np.array([window.to_map for window in mosaic.windows])

    # Every detection on the map, and then each plant once.
    look = evidence.look_of
    box = np.concatenate([each.found.boxes for each in looks])
    confidence = np.concatenate([each.found.confidence for each in looks])
    on_map = np.concatenate([geometry.project_boxes(own, each.found.boxes) for own, each in zip(to_map, looks)])
    found = Places(
        evidence.ids, look, box, confidence, np.ones_like(look), boxes.centres(on_map), boxes.diameters(on_map)
    )
    depth = np.concatenate([window.depth_m(each.found.boxes) for window, each in zip(mosaic.windows, looks)])
    rows = _each_once(on_map, confidence, depth)
    rows = rows[shapely.contains_xy(shapely.from_wkt(mosaic.seen), found.xy[rows])]

    # The rows settle the unsure ones. A plant keeps the ID that it has had.
    credit = weights.mean_confidence(confidence[rows], np.ones(1))
    counted = _accepted(found[rows], credit, mosaic)
    plants, ids = found[rows[counted]], np.zeros(len(found), int)
    unnamed = plants.id == 0
    ids[rows[counted]] = np.where(unnamed, evidence.last_id + np.cumsum(unnamed), plants.id)
    plants = replace(plants, id=ids[rows[counted]])
    set_aside = found.xy[rows[~counted & (credit >= CONFIRM.confidence)]]
    return FieldMap(
        tuple(each.shot for each in looks),
        _per_look(looks, to_map, plants, mosaic.origin is not None),
        plants[np.argsort(plants.id)],
        set_aside=len(set_aside),
        scale_from=SCALE_FROM,
        origin=mosaic.origin,
        marks=tuple(raster_marks.marks(mosaic, plants, set_aside)),
        notes=(NOT_USED,) if evidence.stated.height_m else (),
        evidence=replace(evidence, ids=ids, last_id=evidence.last_id + int(unnamed.sum())),
    )


def _each_once(on_map: np.ndarray, confidence: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Return the detections that stand for the plants: on a seam, the surer of the two windows'."""
    claimed = depth > -SEAM_M
    on_seam = claimed & (depth < SEAM_M + boxes.diameters(on_map))
    kept = tiles.one_box_each(_Numbered(on_map, confidence, np.arange(len(depth)))[on_seam])
    return np.sort(np.r_[kept.number, np.flatnonzero(claimed & ~on_seam)])


def _accepted(found: Places, credit: np.ndarray, mosaic: Orthomosaic) -> np.ndarray:
    """Judge window by window, so that a crop in one part does not vouch for the woods in another."""
    cores = [geometry.project_boxes(np.array(each.to_map), np.array([each.core]))[0] for each in mosaic.windows]
    starts = np.searchsorted(found.look, np.arange(len(cores) + 1)).tolist()
    index, counted = shapely.STRtree(shapely.box(*np.transpose(cores))), np.zeros(len(found), bool)
    for look in np.unique(found.look):
        own = np.arange(starts[look], starts[look + 1])
        low, high = found.xy[own].min(0) - CONTEXT_M, found.xy[own].max(0) + CONTEXT_M
        beside = [np.arange(starts[each], starts[each + 1]) for each in index.query(shapely.box(*low, *high))]
        near = np.setdiff1d(np.concatenate(beside), own)
        near = np.r_[own, near[((found.xy[near] > low) & (found.xy[near] < high)).all(1)]]
        counted[own] = _in_a_crop(found.xy[near], found.diameter[near], credit[near])[: len(own)]
    return counted


def _in_a_crop(xy: np.ndarray, diameter: np.ndarray, credit: np.ndarray) -> np.ndarray:
    """No second look outvotes a weed, and much of a raster is not crop. So a fair find that does not stand as if
    planted is taken for a faint one, which only a row can vouch for."""
    counted = verdict.accepted(xy, diameter, credit)
    stands = credit >= ROWS.off_row
    stands[counted] |= regularity.is_planted(xy[counted])
    if counted.sum() < ROWS.least_plants:  # too few to show rows
        return counted & (Neighbours(xy[stands]).nearest(xy)[0][:, 0] < CONTEXT_M)
    credit = np.where(stands, credit, credit.clip(max=np.nextafter(CONFIRM.confidence, 0)))
    crop_width = np.median(diameter[counted][Neighbours(xy[counted]).nearest(xy, BESIDE)[1]], axis=1)
    is_speck = (diameter < SPECK * crop_width) & (credit < ROWS.off_row)
    return verdict.accepted(xy, diameter, credit * ~is_speck)


def _per_look(looks: tuple[Look, ...], to_map: np.ndarray, plants: Places, is_placed: bool) -> Views:
    """The plants are in the order of their looks. No other look vouches for one, so none is expected again."""
    starts = np.searchsorted(plants.look, np.arange(1, len(looks)))
    never, down = np.zeros(len(looks)), np.tile(camera.AHEAD, (len(looks), 1))
    widths, confidences = np.split(boxes.diameters(plants.box), starts), np.split(plants.confidence, starts)
    return Views(
        to_map=to_map,
        stretch=np.zeros(len(looks), int),
        normal=down,
        down=down,
        scale=np.array([look.scale for look in looks]),
        quality=np.array([astuple(look.quality) for look in looks]),
        plant_px=np.array([np.median(each) if len(each) else 0 for each in widths]),
        mean_confidence=np.array([each.mean() if len(each) else 0 for each in confidences]),
        expected=never,
        found_again=never,
        placed=np.full(len(looks), is_placed),
    )
