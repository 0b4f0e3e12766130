"""Choose the earlier looks that a look should be compared with. Each choice is a few, so the cost stays flat."""

from collections.abc import Iterator

import numpy as np

from tobaccostream import geometry
from tobaccostream.mapping.atlas import Atlas
from tobaccostream.mapping.settings import REVISIT

GOLDEN = 0.6180339887  # steps of this share visit a list evenly, however long it is


def after_a_loss(atlas: Atlas, look: int, predicted_pose: np.ndarray | None) -> list[int]:
    """The last look was no help: return those where the camera should now be, and the two before it."""
    last, tries = atlas.rows[look - 1], [look - 2, look - 3]
    if predicted_pose is not None:
        tries = atlas.near(predicted_pose, last["stretch"], last["reach"])[: REVISIT.tries].tolist() + tries
    return [other for other in dict.fromkeys(tries) if 0 <= other < look - 1]


def in_other_stretches(atlas: Atlas, look: int) -> list[int]:
    """Return the nearest by GPS, and the next few of a sweep through them all."""
    stretch = atlas.rows["stretch"]
    others = np.flatnonzero((stretch != stretch[look]) & ~atlas.rows["retired"])
    metres = atlas.metres_from(look)[others]
    nearest = others[np.argsort(metres, kind="stable")[: min(REVISIT.searches // 2, np.isfinite(metres).sum())]]
    if len(others) > REVISIT.searches:
        count = REVISIT.searches - len(nearest)
        others = others[((look * count + np.arange(count)) * GOLDEN % 1 * len(others)).astype(int)]
    return list(dict.fromkeys([*nearest.tolist(), *others.tolist()]))


def of_the_same_ground(atlas: Atlas, look: int, new_plants: np.ndarray) -> Iterator[int]:
    """Yield looks to link, until all the ground that was seen before is tied to a look that saw it.

    One link a place is enough, as that look is tied to the ones before it. The caller makes each link before it
    asks for the next.
    """
    spots = np.vstack([new_plants, geometry.grid(atlas.shots[look].size, *REVISIT.grid)])
    depth = atlas.overlapping(look, spots)
    needs_any, needs_older = np.ones((2, len(spots)), bool)

    def older(other: int) -> np.ndarray:
        return (depth[other] > REVISIT.older_depth) & (abs(look - other) > REVISIT.recent)

    def worth(other: int) -> float:
        untied = needs_any & (depth[other] > -REVISIT.slack)
        return np.count_nonzero(untied) + REVISIT.older_worth * np.count_nonzero(needs_older & older(other))

    for _ in range(REVISIT.tries):
        for other in atlas.linked[look] & depth.keys():
            needs_older &= ~older(other)
            needs_any &= depth.pop(other) <= 0
        if not depth or worth(best := max(depth, key=worth)) < REVISIT.least_spots:
            return
        yield best
        if best not in atlas.linked[look]:
            del depth[best]
