"""Who is who: every plant that may exist, the evidence for it, and which have proved to be the same."""

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.support import limits

CONFIRMING = 0.42  # mean confidence over the looks that had the plant in view; a miss counts as zero
DOUBT = 0.06  # a miss's worth that every plant starts with, so that one glimpse at the edge needs more confidence
_ROW = np.dtype(
    [("parent", "i8"), ("id", "i8"), ("support", "f8"), ("views", "f8"), ("sightings", "i4"), ("counted", "?"),
     ("doubtful", "?")]
)  # fmt: skip


class Identities:
    """A union-find over tracks. A track gets an ID when it is first confirmed; IDs are never reused."""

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

    def compact(self, start: int, tracks: np.ndarray) -> np.ndarray:
        """Free the rows from `start` on that have merged into others. `tracks` must be all that refer to them.

        Return the tracks' new numbers.
        """
        tracks = self.resolve(tracks)
        kept = np.unique(tracks[tracks >= start])
        end = start + len(kept)
        self._store[start:end] = self._store[kept]
        self._store[end : len(self.rows)] = np.zeros(1, _ROW)
        self.rows = self._store[:end]
        self.rows["parent"][start:] = np.arange(start, end)
        return np.where(tracks >= start, start + np.searchsorted(kept, tracks), tracks)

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
        return self.rows["support"][tracks] / (self.rows["views"][tracks] + DOUBT)

    def judge(self, tracks: np.ndarray, in_view: bool) -> None:
        """Confirm or reject. A track still `in_view` gets its ID at a second sighting; one that has left, now."""
        tracks = np.unique(self.resolve(tracks))
        rows = self.rows
        counted = self.confidence(tracks) >= CONFIRMING
        self.count += int(counted.sum()) - int(rows["counted"][tracks].sum())
        rows["counted"][tracks] = counted
        unnamed = tracks[counted & (rows["id"][tracks] == 0) & (rows["sightings"][tracks] > in_view)]
        rows["id"][unnamed] = self.last_id + 1 + np.arange(len(unnamed))
        self.last_id += len(unnamed)
