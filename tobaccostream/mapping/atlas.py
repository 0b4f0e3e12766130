"""A rough map, kept up link by link. It finds earlier looks and starts the cameras' fit; it decides no identity."""

from dataclasses import replace

import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import camera
from tobaccostream.geometry.camera import Move
from tobaccostream.mapping import pose_graph
from tobaccostream.mapping.settings import REVISIT, VET
from tobaccostream.records import Link, Shot

METRES_PER_DEGREE = 111_000
KNOWN_PLANE = 0.1**2  # squared travel over the ground, in heights, that fixes a look's normal
STILL_WORTH = 1e-4  # what a move of no length counts for in a look's normal
TAUGHT = 1.01  # a normal learnt from another look counts as just known
RELAX_GROWTH = 1.02  # the map is solved again only once it has grown by this, so that the cost per look is flat
NEAR = 1.5  # looks whose centres are within this many times their reaches may overlap, if tilted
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
        self._moves: list[Move] = []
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
        move = camera.move(
            self.shots[link.first], self.shots[link.second], link.plane, link.ties, self.normal(link.first)
        )
        self.links.append(link)
        self._moves.append(move)
        unknown = np.linalg.norm(rows["normal"][link.first]) < KNOWN_PLANE
        for end, other, normal in zip(ends, ends[::-1], move.normals):
            self._set_normal(end, rows["normal"][end] + normal * (move.sideways**2 + STILL_WORTH))
            rows["weight"][end] += _weight(link)
            self.linked[end].add(other)
        placed = rows["pose"][link.first] @ np.linalg.inv(move.flat)
        if rows["stretch"][link.first] == rows["stretch"][link.second]:
            self._pull(link, placed)
            return np.empty(0, int)
        kept, moved = (np.flatnonzero(rows["stretch"] == rows["stretch"][end]) for end in ends)
        shift = placed @ np.linalg.inv(rows["pose"][link.second])
        if len(moved) > len(kept):
            kept, moved, shift = moved, kept, np.linalg.inv(shift)
        rows["pose"][moved] = shift @ rows["pose"][moved]
        rows["stretch"][moved] = rows["stretch"][kept[0]]
        if unknown and move.sideways**2 >= KNOWN_PLANE and len(self.linked[link.first]) > 1:
            self.share_normals()
            self.relax()
        return moved

    def relax(self) -> np.ndarray:
        """Solve the map over all the links, and return how far each misses, in heights."""
        flat = np.reshape([move.flat for move in self._moves], (-1, 3, 3))
        weight = np.array([_weight(link) for link in self.links])
        self.rows["pose"], miss = pose_graph.relaxed(self.rows["pose"], self._ends(), flat, weight, VET.rough_miss / 2)
        self._relaxed_at = len(self.rows)
        return miss

    def _pull(self, link: Link, placed: np.ndarray) -> None:
        """Move a look towards where a further link puts it, so that it stays by the older ground ahead of it."""
        rows, pose = self.rows, self.rows["pose"][link.second]
        strain = np.linalg.norm((placed - pose)[:2, 2]) / np.hypot(*pose[:2, 0])
        if strain > REVISIT.strain and len(rows) > self._relaxed_at * RELAX_GROWTH + 2:
            self.relax()
        elif strain < VET.rough_miss:
            pose += (placed - pose) * _weight(link) / rows["weight"][link.second]

    def share_normals(self) -> None:
        """A camera that only turns or hovers shows nothing of the ground's plane, so it learns that along its links."""
        rows, (first, second) = self.rows, self._ends().T
        turns = np.reshape([move.turn for move in self._moves], (-1, 3, 3))
        own = rows["normal"].copy()
        unknown = np.linalg.norm(own, axis=1) < KNOWN_PLANE
        told, heard = np.zeros_like(own), ~unknown
        if not heard.any() and len(first):
            heard[np.linalg.norm(own, axis=1).argmax()] = True
        told[heard] = own[heard]
        while (onward := heard[first] != heard[second]).any():
            ahead, back = onward & heard[first], onward & heard[second]
            np.add.at(told, second[ahead], (turns[ahead] @ told[first[ahead], :, None])[..., 0])
            np.add.at(told, first[back], (told[second[back], None] @ turns[back])[:, 0])
            heard[first[onward]] = heard[second[onward]] = True
            told /= np.linalg.norm(told, axis=1, keepdims=True).clip(1e-12)
        taught = unknown & heard
        for look in np.flatnonzero(taught).tolist():
            self._set_normal(look, told[look] * KNOWN_PLANE * TAUGHT)
        for number in np.flatnonzero(taught[first] | taught[second]).tolist():
            link = self.links[number]
            flat = camera.between_flats(rows["flat"][link.first], rows["flat"][link.second], link.ties)
            self._moves[number] = replace(self._moves[number], flat=flat)

    def _ends(self) -> np.ndarray:
        return np.array([(link.first, link.second) for link in self.links], int).reshape(-1, 2)

    def _set_normal(self, look: int, weighted: np.ndarray) -> None:
        self.rows["normal"][look] = weighted
        self.rows["flat"][look] = camera.flattening(self.shots[look], camera.facing(weighted))

    def near(self, pose: np.ndarray, stretch: int, reach: float) -> np.ndarray:
        """Return the looks of a stretch that may overlap a view, nearest first."""
        rows = self.rows
        height = np.hypot(rows["pose"][:, 0, 0], rows["pose"][:, 1, 0])
        apart = np.linalg.norm(rows["pose"][:, :2, 2] - pose[:2, 2], axis=1)
        apart /= rows["reach"] * height + reach * np.hypot(*pose[:2, 0])
        close = np.flatnonzero((rows["stretch"] == stretch) & (apart < NEAR) & ~rows["retired"])
        return close[np.argsort(apart[close], kind="stable")]

    def overlapping(self, look: int, spots: np.ndarray) -> dict[int, np.ndarray]:
        """Return, for looks near this one, how far inside each the spots fall, as a share of its short side."""
        row = self.rows[look]
        close = self.near(row["pose"], row["stretch"], row["reach"])
        close = close[close != look]
        if len(close) > REVISIT.candidates:  # on ground flown many times, a sample of near and far covers it as well
            close = close[np.linspace(0, len(close) - 1, REVISIT.candidates).astype(int)]
        rows = self.rows[close]
        lifted = np.linalg.solve(rows["pose"] @ rows["flat"], self.to_map(look)) @ np.c_[spots, np.ones(len(spots))].T
        pixels = (lifted[:, :2] / lifted[:, 2:].clip(1e-9)).transpose(0, 2, 1)
        depth = geometry.margin(pixels, rows["size"].T[:, :, None]) / rows["size"].min(1, keepdims=True)
        return {int(close[n]): depth[n] for n in np.flatnonzero(depth.max(1) > -REVISIT.slack)}

    def metres_from(self, look: int) -> np.ndarray:
        """Return every look's distance from this one by GPS; NaN without."""
        offset = self.rows["degrees"] - self.rows["degrees"][look]
        east = ((offset[:, 1] + 180) % 360 - 180) * np.cos(np.radians(self.rows["degrees"][look, 0]))
        return np.hypot(offset[:, 0], east) * METRES_PER_DEGREE


def _weight(link: Link) -> float:
    return len(link.ties) * (VET.followed_trust if link.second == link.first + 1 else 1)
