"""The running count's tracks: every plant that may exist, and which have proved to be the same."""

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.support import limits
from tobaccostream.tracking import weights
from tobaccostream.tracking.settings import CONFIRM

_ROW = np.dtype(
    [("parent", "i8"), ("id", "i8"), ("support", "f8"), ("views", "f8"), ("sightings", "i4"), ("counted", "?")]
)


class Tracks:
    """A union-find over all the detections, in their order.

    A track gets an ID when it is first confirmed, and IDs are never reused.
    """

    def __init__(self) -> None:
        self._store = np.zeros(1024, _ROW)
        self.rows = self._store[:0]
        self.count = 0
        self.last_id = 0

    def add(self, count: int) -> np.ndarray:
        start, end = len(self.rows), len(self.rows) + count
        if self.count > limits.PLANTS:
            raise InputError(f"The survey is over the limit of {limits.PLANTS:,} plants. Count it in parts.")
        if end > len(self._store):
            self._store = np.concatenate([self.rows, np.zeros(end, _ROW)])
        self.rows = self._store[:end]
        self.rows["parent"][start:] = np.arange(start, end)
        return np.arange(start, end)

    def resolve(self, tracks: np.ndarray) -> np.ndarray:
        parent = self.rows["parent"]
        roots = parent[tracks]
        while (roots != parent[roots]).any():
            roots = parent[roots]
        parent[tracks] = roots
        return roots

    def observe(self, tracks: np.ndarray, weight: np.ndarray, confidence: np.ndarray | None = None) -> None:
        """Record one look at each track: a sighting with its confidence, or else a miss."""
        np.add.at(self.rows["views"], tracks, weight)
        if confidence is not None:
            np.add.at(self.rows["support"], tracks, weight * confidence)
            np.add.at(self.rows["sightings"], tracks, 1)

    def merge(self, first: np.ndarray, second: np.ndarray) -> None:
        """Join tracks in pairs; no track may be in two. The earlier ID lasts."""
        rows, kept, gone = self.rows, np.minimum(first, second), np.maximum(first, second)
        for column in ("support", "views", "sightings"):
            rows[column][kept] += rows[column][gone]
        ids = np.stack([rows["id"][kept], rows["id"][gone]])
        rows["id"][kept] = np.where(ids.all(0), ids.min(0), ids.max(0))
        self.count -= int((rows["counted"][kept] & rows["counted"][gone]).sum())
        rows["counted"][kept] |= rows["counted"][gone]
        rows["counted"][gone] = False
        rows["parent"][gone] = kept

    def confidence(self, tracks: np.ndarray) -> np.ndarray:
        return weights.mean_confidence(self.rows["support"][tracks], self.rows["views"][tracks])

    def judge(self, tracks: np.ndarray, in_view: bool) -> None:
        """Confirm or reject. A track still `in_view` gets its ID at a second sighting; one that has left, now."""
        tracks = np.unique(self.resolve(tracks))
        rows = self.rows
        counted = self.confidence(tracks) >= CONFIRM.confidence
        self.count += int(counted.sum()) - int(rows["counted"][tracks].sum())
        rows["counted"][tracks] = counted
        unnamed = tracks[counted & (rows["id"][tracks] == 0) & (rows["sightings"][tracks] > in_view)]
        rows["id"][unnamed] = self.last_id + 1 + np.arange(len(unnamed))
        self.last_id += len(unnamed)
