"""Who is near whom, and who is joined to whom."""

from functools import partial

import cv2
import numpy as np

from tobaccostream.support import limits, threads

_EXACT_TREE = {"algorithm": 4, "leaf_max_size": 12}
_EXACT_SEARCH = {"checks": -1, "eps": 0.0}
SHARED_FROM = 20_000  # queries; fewer are answered sooner than threads would pay back


class Neighbours:
    """An exact nearest-neighbour index. OpenCV's, because importing SciPy's takes as long as a short count."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = np.ascontiguousarray(points, np.float32)
        self.tree = cv2.flann_Index(self.points, _EXACT_TREE) if len(points) else None

    def nearest(self, queries: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return distances and indices, `count` a query, nearest first. Too few points give infinite distances."""
        distance, index = np.full((len(queries), count), np.inf), np.zeros((len(queries), count), np.intp)
        if self.tree is not None and len(queries):
            some = min(count, len(self.points))
            queries = np.ascontiguousarray(np.clip(queries, -1e9, 1e9), np.float32)
            search = partial(self.tree.knnSearch, knn=some, params=_EXACT_SEARCH)
            if len(queries) < SHARED_FROM:
                index[:, :some], squared = search(queries)
            else:
                parts = threads.mapped(search, np.array_split(queries, limits.WORKERS), limits.WORKERS)
                index[:, :some], squared = map(np.concatenate, zip(*parts))
            distance[:, :some] = np.sqrt(squared)
        return distance, index


def spacing(points: np.ndarray) -> np.ndarray:
    """Return each point's distance to its nearest neighbour."""
    return Neighbours(points).nearest(points, 2)[0][:, 1]


def assign(first: np.ndarray, second: Neighbours, gate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each of `first` its nearest point within its gate. A point wanted twice goes to the nearer."""
    distance, partner = (each[:, 0] for each in second.nearest(first))
    close = np.flatnonzero(distance <= gate)
    close = close[np.argsort(distance[close], kind="stable")]
    chosen = close[np.unique(partner[close], return_index=True)[1]]
    return chosen, partner[chosen]


def spread(points: np.ndarray, count: int) -> np.ndarray:
    """Choose up to `count` of the points, each the furthest from those before it."""
    where = points @ [1, 1j]
    chosen, clear = [], abs(where - where.mean())
    for _ in range(min(count, len(points))):
        chosen.append(int(clear.argmax()))
        away = abs(where - where[chosen[-1]])
        clear = np.minimum(clear, away) if len(chosen) > 1 else away
    return np.array(chosen, int)


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the connected groups of `count` things, joined in pairs, from 0."""
    root = np.arange(count)
    while (apart := root[first] != root[second]).any():
        ends = root[first[apart]], root[second[apart]]
        np.minimum.at(root, np.maximum(*ends), np.minimum(*ends))
        while (root != root[root]).any():
            root = root[root]
    return np.unique(root, return_inverse=True)[1]
