"""Where each look lies on the map. The map only finds earlier looks; it never decides who is who."""

from dataclasses import dataclass

import numpy as np

from tobaccostream import geometry
from tobaccostream.records import Shot
from tobaccostream.tracking import ground

METRES_PER_DEGREE = 111_000
NEARBY = 24
_ROW = np.dtype(
    [("pose", "f8", (3, 3)), ("normal", "f8", 3), ("stretch", "i4"), ("degrees", "f8", 2), ("reach", "f8")]
)  # fmt: skip


@dataclass(frozen=True)
class Link:
    first: int
    second: int
    move: ground.Move
    weight: float


class Atlas:
    """A pose is the similarity from a look's flat view to the map of its stretch."""

    def __init__(self) -> None:
        self.shots: list[Shot] = []
        self.links: list[Link] = []
        self.linked: list[set[int]] = []
        self._store = np.zeros(256, _ROW)
        self.rows = self._store[:0]

    def add(self, shot: Shot) -> int:
        """Start a stretch with one look, and return the look's number."""
        look = len(self.shots)
        self.shots.append(shot)
        self.linked.append(set())
        if look == len(self._store):
            self._store = np.concatenate([self._store, np.zeros(look, _ROW)])
        self.rows = self._store[: look + 1]
        reach = np.hypot(*shot.size) / 2 / shot.focal_px
        self.rows[look] = (np.eye(3), np.zeros(3), look, (shot.fix.lat, shot.fix.lon), reach)
        return look

    def normal(self, look: int) -> np.ndarray | None:
        return ground.facing(self.rows["normal"][look]) if self.rows["normal"][look].any() else None

    def to_map(self, look: int, pose: np.ndarray | None = None) -> np.ndarray:
        normal = self.normal(look)
        flat = ground.flattening(self.shots[look], ground.AHEAD if normal is None else normal)
        return (self.rows["pose"][look] if pose is None else pose) @ flat

    def between(self, first: int, second: int) -> np.ndarray:
        return np.linalg.solve(self.to_map(second), self.to_map(first))

    def link(self, link: Link) -> np.ndarray:
        """Record a link. If it joins two stretches, the smaller moves into the larger, and its looks are returned."""
        rows, ends = self.rows, [link.first, link.second]
        self.links.append(link)
        for end, other, normal in zip(ends, ends[::-1], link.move.normals):
            rows["normal"][end] += normal * (link.move.travel @ link.move.travel + 1e-4)
            self.linked[end].add(other)
        first, second = (np.flatnonzero(rows["stretch"] == rows["stretch"][end]) for end in ends)
        placed = rows["pose"][link.first] @ np.linalg.inv(link.move.flat)
        if first[0] == second[0]:
            if link.second == len(rows) - 1 and link.second - link.first > 3:
                rows["pose"][link.second] = placed  # follow the older ground, so that drift never hides it
            return np.empty(0, int)
        shift = placed @ np.linalg.inv(rows["pose"][link.second])
        moved, kept, shift = (second, first, shift) if len(second) <= len(first) else (first, second, np.linalg.inv(shift))
        rows["pose"][moved] = shift @ rows["pose"][moved]
        rows["stretch"][moved] = rows["stretch"][kept[0]]
        return moved

    def near(self, pose: np.ndarray, stretch: int, reach: float) -> np.ndarray:
        """Return the looks of a stretch that may overlap a view, nearest first."""
        rows = self.rows
        height = np.hypot(rows["pose"][:, 0, 0], rows["pose"][:, 1, 0])
        apart = np.linalg.norm(rows["pose"][:, :2, 2] - pose[:2, 2], axis=1)
        apart /= rows["reach"] * height + reach * np.hypot(*pose[:2, 0])
        close = np.flatnonzero((rows["stretch"] == stretch) & (apart < 1.5))
        return close[np.argsort(apart[close], kind="stable")]

    def overlapping(self, look: int, spots: np.ndarray) -> dict[int, np.ndarray]:
        """Return, for looks near this one, how far inside each the spots fall, as a share of its short side."""
        row = self.rows[look]
        close = self.near(row["pose"], row["stretch"], row["reach"])
        close = close[close != look]
        if len(close) > NEARBY:  # on ground flown many times, a sample of near and far looks covers it as well
            close = close[np.unique(np.linspace(0, 1, NEARBY) ** 1.5 * (len(close) - 1)).astype(int)]
        on_map, found = geometry.project(self.to_map(look), spots), {}
        for other in close.tolist():
            size = self.shots[other].size
            found[other] = geometry.margin(geometry.project(np.linalg.inv(self.to_map(other)), on_map), size) / min(size)
        return found

    def metres_from(self, look: int) -> np.ndarray:
        """Return every look's distance from this one by GPS; NaN without."""
        offset = self.rows["degrees"] - self.rows["degrees"][look]
        east = ((offset[:, 1] + 180) % 360 - 180) * np.cos(np.radians(self.rows["degrees"][look, 0]))
        return np.hypot(offset[:, 0], east) * METRES_PER_DEGREE
