"""Ground for a lesson that has none. A correction shows a plant, but nobody checked what lies round it, and a model
that meets a new field's plants without its ground takes every weed for one.

So the ground round it is cut into scraps too small to hold a plant, and sewn together again in another order. That
keeps the field's colours and grain, and leaves no plant whole.
"""

from dataclasses import replace

import cv2
import numpy as np
import shapely

from tobaccostream.geometry import boxes
from tobaccostream.training.teaching.patches import Patch
from tobaccostream.training.teaching.settings import TEACH

FADE = (0.55, 0.8)  # plant widths from its centre, over which a plant's own picture gives way to the quilt


def quilted(patch: Patch, rng: np.random.Generator) -> Patch:
    image, found = patch.picture.image, patch.picture.boxes
    y, x = np.mgrid[: image.shape[0], : image.shape[1]].astype(np.float32)
    kept = np.zeros(image.shape[:2], np.float32)
    for centre, width in zip(boxes.centres(found), boxes.diameters(found)):
        kept = np.maximum(kept, np.interp(np.hypot(x - centre[0], y - centre[1]) / width, FADE, (1, 0)))
    clear = np.argwhere(kept == 0)[:, ::-1]
    if not len(clear):
        return patch
    side, quilt, weight = TEACH.scrap * patch.plant_px, np.zeros(image.shape), np.zeros(kept.shape)
    for shift in (0, side / 2):  # two layers, each fading out at its seams, which the other covers
        (column, across), (row, down) = np.divmod(x + shift, side), np.divmod(y + shift, side)
        sources = clear[rng.integers(len(clear), size=(int(row.max()) + 1, int(column.max()) + 1))]
        where = sources[row.astype(int), column.astype(int)] + np.dstack([across, down]) - side / 2
        layer = cv2.remap(image, where.astype(np.float32), None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        share = (np.sin(np.pi * across / side) * np.sin(np.pi * down / side)) ** 2 + 1e-4
        quilt, weight = quilt + layer * share[..., None], weight + share
    sewn = image * kept[..., None] + quilt * ((1 - kept) / weight)[..., None]
    picture = replace(patch.picture, image=sewn.astype(np.uint8))
    return replace(patch, picture=picture, outline=shapely.box(0, 0, *picture.size))
