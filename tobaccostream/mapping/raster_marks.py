"""What spoils a raster's figures. Each plant has one look, so the picture and the plants found must show it."""

import numpy as np
import shapely

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Mark, Places
from tobaccostream.records.orthomosaic import Orthomosaic

COARSE_M = 0.015  # in larger pixels a young crop can go unseen altogether
ALLOWED = 0.02  # share of the count that may be at stake
A_CROP = 20  # plants, from which they are more than a few weeds
BESIDE_M = 1.5  # a crop comes this near to its own smeared part; a pond has a bank
TINY_M, NEIGHBOURS = 0.11, 7  # where so many neighbours' boxes are smaller, weeds look just like the crop
TINY_SHARE = 0.1  # of the count: a fifth of these may be missed
WEEDY = 0.1  # finds set aside, to each tiny plant
TWIN = 0.75  # a plant's twin is at most this share of the way to its next neighbour
AROUND, PAIRED = 30, 0.75  # of so many neighbours, this share have twins in a ghost; chance losses pair under a third
PARALLEL = 0.85  # the agreement of their directions, which two plants set in each hole do not have
FIGURES_OF_PLACES = ("count", "stand", "metres")  # twins also pass for rows
SPACING_M = (0.2, 1.3)  # field tobacco is set neither closer nor further apart in the row


def marks(mosaic: Orthomosaic, plants: Places, set_aside: np.ndarray) -> list[Mark]:
    """`set_aside` is where the finds are that were taken for weeds."""
    found = [Mark(reason, tuple(figures)) for reason, figures in mosaic.doubts]
    if not len(plants) and (pixel_m := mosaic.windows[0].pixel_m) >= COARSE_M:
        found += [Mark(f"A pixel is {pixel_m * 100:.1f} cm, too coarse to show young plants. Export or fly it finer.")]
    if len(plants) >= A_CROP:
        found += _smeared(mosaic, plants) + _mismatched(mosaic, plants) + _tiny(plants, set_aside)
        found += _ghosted(plants) or _misscaled(plants)
    return found


def _smeared(mosaic: Orthomosaic, plants: Places) -> list[Mark]:
    smears = shapely.get_parts(shapely.from_wkt(mosaic.smeared))
    if not len(smears):
        return []
    beside = shapely.STRtree(shapely.points(plants.xy)).query(smears, "dwithin", BESIDE_M)[0]
    area = shapely.area(smears[np.bincount(beside, minlength=len(smears)) >= A_CROP / 2]).sum()
    plant_ground = np.pi * np.median(Neighbours(plants.xy).nearest(plants.xy, NEIGHBOURS)[0][:, -1]) ** 2 / NEIGHBOURS
    if area <= ALLOWED * len(plants) * plant_ground:
        return []
    reason = f"{area:,.0f} m² of the raster at the crop are green but smeared, so no plant can be found there."
    return [Mark(f"{reason} Count the photos that it was made from, or fly with more overlap.", ("count", "stand"))]


def _mismatched(mosaic: Orthomosaic, plants: Places) -> list[Mark]:
    inside = int(shapely.contains_xy(shapely.from_wkt(mosaic.mismatched), plants.xy).sum())
    if inside <= ALLOWED * len(plants):
        return []
    reason = f"Rasters that overlap on {inside:,} plants do not match there, so some may be counted twice or missed."
    return [Mark(f"{reason} Process their photos as one orthomosaic, or count each with its own boundary.")]


def _tiny(plants: Places, set_aside: np.ndarray) -> list[Mark]:
    if (plants.diameter < TINY_M).sum() < A_CROP / 2 or not len(set_aside):
        return []
    index = Neighbours(plants.xy)
    is_tiny = np.median(plants.diameter[index.nearest(plants.xy, NEIGHBOURS)[1]], axis=1) < TINY_M
    distance, nearest = index.nearest(set_aside)
    weeds, tiny = (is_tiny[nearest] & (distance < BESIDE_M)).sum(), int(is_tiny.sum())
    if tiny < max(A_CROP, TINY_SHARE * len(plants)) or weeds < WEEDY * tiny:
        return []
    reason = f"{tiny:,} plants are about 10 cm across or less and stand among weeds, so others like them may be missed."
    return [Mark(f"{reason} Count again in a week, or check with `tobaccostream audit`.", ("count", "stand"))]


def _ghosted(plants: Places) -> list[Mark]:
    """Photos that were blended out of line show each plant twice, all with the same offset."""
    distance, near = Neighbours(plants.xy).nearest(plants.xy, min(AROUND, len(plants)))
    twin = near[:, 1]
    has_twin = (twin[twin] == np.arange(len(twin))) & (distance[:, 1] < TWIN * distance[:, 2])
    east, south = (plants.xy[twin] - plants.xy).T
    axis = has_twin * np.exp(2j * np.arctan2(south, east))  # doubled, so that both of a pair agree
    paired = has_twin[near].mean(1)
    is_ghost = has_twin & (paired > PAIRED) & (abs(axis[near].mean(1)) > PARALLEL * paired)
    doubles = int(is_ghost.sum()) // 2
    if doubles < max(A_CROP / 2, ALLOWED * len(plants)):
        return []
    reason = f"About {doubles:,} plants have a twin on the same side, as when stitching shows them twice."
    return [Mark(f"{reason} Look at the raster, and count the photos that it was made from.", FIGURES_OF_PLACES)]


def _misscaled(plants: Places) -> list[Mark]:
    """Gaps only lengthen the steps, so the shorter ones show the spacing. Lone weeds show none."""
    steps = Neighbours(plants.xy).nearest(plants.xy, 2)[0][:, 1]
    shorter, usual = np.quantile(steps, [0.25, 0.5])
    is_even = shorter > 0.8 * usual
    if not is_even or (usual > SPACING_M[0] and shorter < SPACING_M[1]):
        return []
    reason = f"By the raster's own scale the plants are {usual:.2f} m apart, which is unlike tobacco."
    return [Mark(f"{reason} Check its coordinate system: feet may have been taken for metres.", ("metres", "position"))]
