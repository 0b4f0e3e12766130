"""Where each look lies on the map. The map only finds earlier looks; it never decides who is who."""

from dataclasses import replace

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import camera
from tobaccostream.mapping.pose_graph import Link, relaxed
from tobaccostream.records import Shot

METRES_PER_DEGREE = 111_000
NEARBY = 80
KNOWN_PLANE = 0.1**2  # squared travel over the ground, in heights, that fixes a look's normal
TOLD_LINKS = 100
STRAIN = 0.04  # in heights: a link that misses by this much has closed a loop, and the map is solved again
_ROW = np.dtype(
    [("pose", "f8", (3, 3)), ("normal", "f8", 3), ("stretch", "i4"), ("degrees", "f8", 2), ("reach", "f8"),
     ("flat", "f8", (3, 3)), ("size", "f8", 2), ("weight", "f8"), ("retired", "?")]
)  # fmt: skip


class Atlas:
    """A pose is the similarity from a look's flat view to the map of its stretch."""

    def __init__(self) -> None:
        self.shots: list[Shot] = []
        self.links: list[Link] = []
        self.linked: list[set[int]] = []
        self._relaxed_at = 0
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
        flat = camera.flattening(shot, camera.AHEAD)
        self.rows[look] = (np.eye(3), np.zeros(3), look, (shot.fix.lat, shot.fix.lon), reach, flat, shot.size, 0, False)
        return look

    def normal(self, look: int) -> np.ndarray | None:
        return camera.facing(self.rows["normal"][look]) if self.rows["normal"][look].any() else None

    def to_map(self, look: int) -> np.ndarray:
        return self.rows["pose"][look] @ self.rows["flat"][look]

    def between(self, first: int, second: int) -> np.ndarray:
        return np.linalg.solve(self.to_map(second), self.to_map(first))

    def link(self, link: Link) -> np.ndarray:
        """Record a link. If it joins two stretches, the smaller moves into the larger, and its looks are returned."""
        rows, ends = self.rows, [link.first, link.second]
        self.links.append(link)
        unknown = np.linalg.norm(rows["normal"][link.first]) < KNOWN_PLANE
        for end, other, normal in zip(ends, ends[::-1], link.move.normals):
            self._set_normal(end, rows["normal"][end] + normal * (link.move.sideways**2 + 1e-4))
            rows["weight"][end] += link.weight
            self.linked[end].add(other)
        first, second = (np.flatnonzero(rows["stretch"] == rows["stretch"][end]) for end in ends)
        placed = rows["pose"][link.first] @ np.linalg.inv(link.move.flat)
        if first[0] == second[0]:
            self._pull(link, placed)
            return np.empty(0, int)
        shift = placed @ np.linalg.inv(rows["pose"][link.second])
        moved, kept, shift = (
            (second, first, shift) if len(second) <= len(first) else (first, second, np.linalg.inv(shift))
        )
        rows["pose"][moved] = shift @ rows["pose"][moved]
        rows["stretch"][moved] = rows["stretch"][kept[0]]
        if unknown and link.move.sideways**2 >= KNOWN_PLANE:
            self._tell_earlier(link.first)
        return moved

    def _pull(self, link: Link, placed: np.ndarray) -> None:
        """Move a look towards where a further link puts it, so that it stays by the older ground ahead of it."""
        rows, pose = self.rows, self.rows["pose"][link.second]
        strain = np.linalg.norm((placed - pose)[:2, 2]) / np.hypot(*pose[:2, 0])
        if strain > STRAIN and len(rows) > self._relaxed_at * 1.02 + 2:  # ever rarer, so the cost per look is flat
            rows["pose"], self._relaxed_at = relaxed(rows["pose"], self.links, 100), len(rows)
        else:
            pose += (placed - pose) * link.weight / rows["weight"][link.second]

    def _tell_earlier(self, look: int) -> None:
        """A camera that only turns shows nothing of the ground's plane, so it learns that from the look after it."""
        rows, told = self.rows, {look}
        start = max(len(self.links) - TOLD_LINKS, 0)
        for link in reversed(self.links[start:]):
            if link.second in told and np.linalg.norm(rows["normal"][link.first]) < KNOWN_PLANE:
                self._set_normal(link.first, link.move.turn.T @ rows["normal"][link.second])
                told.add(link.first)
        if len(told) > 1:
            for number, link in enumerate(self.links[start:], start):
                flat = camera.between_flats(rows["flat"][link.first], rows["flat"][link.second], link.move.matched)
                self.links[number] = replace(link, move=replace(link.move, flat=flat))
            rows["pose"] = relaxed(rows["pose"], self.links, 100)

    def _set_normal(self, look: int, weighted: np.ndarray) -> None:
        self.rows["normal"][look] = weighted
        self.rows["flat"][look] = camera.flattening(self.shots[look], camera.facing(weighted))

    def near(self, pose: np.ndarray, stretch: int, reach: float) -> np.ndarray:
        """Return the looks of a stretch that may overlap a view, nearest first."""
        rows = self.rows
        height = np.hypot(rows["pose"][:, 0, 0], rows["pose"][:, 1, 0])
        apart = np.linalg.norm(rows["pose"][:, :2, 2] - pose[:2, 2], axis=1)
        apart /= rows["reach"] * height + reach * np.hypot(*pose[:2, 0])
        close = np.flatnonzero((rows["stretch"] == stretch) & (apart < 1.5) & ~rows["retired"])
        return close[np.argsort(apart[close], kind="stable")]

    def overlapping(self, look: int, spots: np.ndarray) -> dict[int, np.ndarray]:
        """Return, for looks near this one, how far inside each the spots fall, as a share of its short side."""
        row = self.rows[look]
        close = self.near(row["pose"], row["stretch"], row["reach"])
        close = close[close != look]
        if len(close) > NEARBY:  # on ground flown many times, a sample of near and far looks covers it as well
            close = close[np.linspace(0, len(close) - 1, NEARBY).astype(int)]
        rows = self.rows[close]
        lifted = np.linalg.solve(rows["pose"] @ rows["flat"], self.to_map(look)) @ np.c_[spots, np.ones(len(spots))].T
        pixels = (lifted[:, :2] / lifted[:, 2:].clip(1e-9)).transpose(0, 2, 1)
        depth = geometry.margin(pixels, rows["size"].T[:, :, None]) / rows["size"].min(1, keepdims=True)
        return {int(close[n]): depth[n] for n in np.flatnonzero(depth.max(1) > -0.02)}

    def metres_from(self, look: int) -> np.ndarray:
        """Return every look's distance from this one by GPS; NaN without."""
        offset = self.rows["degrees"] - self.rows["degrees"][look]
        east = ((offset[:, 1] + 180) % 360 - 180) * np.cos(np.radians(self.rows["degrees"][look, 0]))
        return np.hypot(offset[:, 0], east) * METRES_PER_DEGREE
