"""Batches for teaching: crops of the checked ground, and drawn scenes that stand for all other fields."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.training import crops
from tobaccostream.training.crops import CROP_PX, log_uniform
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.synthesis import Nursery
from tobaccostream.training.teaching.light import relit
from tobaccostream.training.teaching.patches import Patch
from tobaccostream.training.teaching.quilts import quilted
from tobaccostream.training.teaching.settings import TEACH
from tobaccostream.training.weathering import weathered

TILE_PX = CROP_PX // 2  # a check is small, so four share a crop
SEAM_PX = 6  # beside another tile, nothing is taught
ODD_PX = (11, 60)


@dataclass(frozen=True)
class Drill:
    checked: list[Labelled]
    known: np.ndarray  # for each of their pixels, its weight: 0 where nobody has checked
    drawn: list[Labelled]


def drills(patches: list[list[Patch]], lacks_ground: bool, seed: int) -> Iterator[Drill]:
    """Each check comes up as often as another, however many looks show it."""
    rng = np.random.default_rng(seed)
    if lacks_ground:
        patches = [[*own, *(quilted(patch, rng) for patch in own if len(patch.picture.boxes))] for own in patches]
    masked = [[(patch, _with_mask(patch)) for patch in own] for own in patches]
    nursery = Nursery([], [], [], rng)
    scenes = [nursery.scene() for _ in range(TEACH.drawn_scenes)]

    def tile() -> Labelled:
        own = masked[rng.integers(len(masked))]
        return _tile(*own[rng.integers(len(own))], rng)

    while True:
        joined = [_joined([tile() for _ in range(4)]) for _ in range(TEACH.crops)]
        drawn = [
            crops.cut(scenes[rng.integers(len(scenes))], rng.uniform(0.85, 1.1), rng) for _ in range(TEACH.drawn_crops)
        ]
        yield Drill(
            [relit(Labelled(each.image[..., :3].copy(), each.boxes), rng) for each in joined],
            np.stack([each.image[..., 3] for each in joined]) * np.float32(TEACH.ground_weight / 255),
            [weathered(each, rng) for each in drawn],
        )


def _with_mask(patch: Patch) -> Labelled:
    """Return the picture with its weights as a fourth channel, which then moves with it."""
    known = np.zeros(patch.picture.image.shape[:2], np.uint8)
    for part in shapely.get_parts(patch.ground):
        if part.area:
            cv2.fillPoly(known, [(shapely.get_coordinates(part.exterior) - 0.5).round().astype(np.int32)], 255)
    for centre, width in zip(boxes.centres(patch.picture.boxes), boxes.sides(patch.picture.boxes).min(1)):
        cv2.circle(known, centre.astype(int).tolist(), int(TEACH.own_ground * width), 255 / TEACH.ground_weight, -1)
    return Labelled(np.dstack([patch.picture.image, known]), patch.picture.boxes)


def _tile(patch: Patch, masked: Labelled, rng: np.random.Generator) -> Labelled:
    scale = log_uniform(rng, *(ODD_PX if rng.random() < TEACH.odd_scale else TEACH.plant_px)) / patch.plant_px
    bounds = np.reshape(patch.outline.bounds, (2, 2))
    centre = bounds.mean(0) + rng.uniform(-1, 1, 2) * np.maximum((np.ptp(bounds, axis=0) - TILE_PX / scale) / 2, 0)
    if len(masked.boxes) and rng.random() < TEACH.on_plant:
        plant = boxes.centres(masked.boxes)[rng.integers(len(masked.boxes))]
        centre = np.clip(centre, plant - TILE_PX / scale / 4, plant + TILE_PX / scale / 4)
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
    turn = geometry.similarity(scale, angle, TILE_PX / 2 + rng.uniform(-SEAM_PX, SEAM_PX, 2))
    mirror = np.diag([rng.choice([1, -1]) * rng.uniform(0.9, 1.1), 1, 1])
    return masked.warped(turn @ mirror @ geometry.similarity(shift=-centre), (TILE_PX, TILE_PX))


def _joined(tiles: list[Labelled]) -> Labelled:
    image = np.vstack([np.hstack([each.image for each in pair]) for pair in (tiles[:2], tiles[2:])])
    seam = slice(TILE_PX - SEAM_PX, TILE_PX + SEAM_PX)
    image[seam, :, 3] = image[:, seam, 3] = 0
    corners = TILE_PX * np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    return Labelled(image, np.vstack([tile.boxes + np.tile(corner, 2) for tile, corner in zip(tiles, corners)]))
