"""An endless, seeded stream of training batches."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tobaccostream.training import cutouts
from tobaccostream.training.crops import Pyramid, cut, mosaic
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.synthesis import Nursery
from tobaccostream.training.weathering import weathered

SCENES_KEPT = 150
CROPS_PER_SCENE = 20  # drawing a scene costs about as much as twenty crops


@dataclass(frozen=True)
class Share:
    """One labelled set and its part in the mixture."""

    pictures: list[Labelled]
    weight: float = 1
    masks: list[np.ndarray | None] = field(default_factory=list)  # one a picture: take cut-outs from this set


def batches(
    shares: list[Share], synthetic: float, size: int, seed: int | np.random.Generator
) -> Iterator[list[Labelled]]:
    """Yield lists of `size` crops. `synthetic` is the weight of planted scenes beside the shares' weights."""
    rng = np.random.default_rng(seed)
    pyramids = [[Pyramid(picture) for picture in share.pictures] for share in shares]
    weights = np.array([*(share.weight for share in shares), synthetic], float)
    nursery = _nursery(shares, pyramids, rng) if synthetic else None
    scenes: list[Labelled] = []

    def crop() -> Labelled:
        source = rng.choice(len(weights), p=weights / weights.sum())
        if source < len(shares) or nursery is None:
            return pyramids[source][rng.integers(len(pyramids[source]))].crop(rng)
        if len(scenes) < 10 or rng.random() < 1 / CROPS_PER_SCENE:
            scenes[:] = [nursery.scene(), *scenes[:SCENES_KEPT]]
        return cut(scenes[rng.integers(len(scenes))], rng.uniform(0.85, 1.1), rng)

    while True:
        yield [weathered(mosaic(crop(), crop(), rng) if rng.random() < 0.25 else crop(), rng) for _ in range(size)]


def _nursery(shares: list[Share], pyramids: list[list[Pyramid]], rng: np.random.Generator) -> Nursery:
    families = [
        [sprite for picture, masks in zip(share.pictures, share.masks) for sprite in cutouts.plants(picture, masks)]
        for share in shares
    ]
    ground = [cutouts.ground(picture, rng) for share in shares if share.masks for picture in share.pictures]
    backdrops = [pyramid for group in pyramids for pyramid in group if not len(pyramid.levels[0].boxes)]
    return Nursery(families, [squares for squares in ground if len(squares) > 5], backdrops, rng)
