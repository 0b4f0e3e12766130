"""Draw a registration as the estimator saw it, for `--debug`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.outputs.album import Album, jpeg
from tobaccostream.records import Link, Look
from tobaccostream.registration import verify
from tobaccostream.registration.linking import Attempt

PANEL_PX = 960  # the long side of each look
MATCHED, UNMATCHED, KEYPOINT, WHITE = (255, 170, 40), (0, 110, 255), (0, 230, 255), (255, 255, 255)
UNVERIFIED_LIGHT = 0.4
CAPTION_PX = 52
KEY = "blue: matched, with its miss from the plane.  orange: not matched.  yellow: the start.  dark: not verified"


class LinkPictures:
    """Writes a picture for each registration, named by its two looks."""

    def __init__(self, folder: Path, album: Album, looks: Sequence[Look]) -> None:
        self.folder, self.album, self.looks = folder, album, looks

    def __call__(self, attempt: Attempt) -> None:
        ends = attempt.first, attempt.second
        panels = [
            self._panel(attempt, side, self.looks[look], self.album.thumbnail(look)) for side, look in enumerate(ends)
        ]
        height = max(map(len, panels))
        picture = np.hstack(
            [cv2.copyMakeBorder(each, CAPTION_PX, height - len(each), 0, 4, cv2.BORDER_CONSTANT) for each in panels]
        )
        for line, text in enumerate((str(attempt), KEY), 1):
            cv2.putText(picture, text, (8, 21 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.55, WHITE, 1, cv2.LINE_AA)
        self.folder.mkdir(exist_ok=True)
        self._path(*ends, "linked" if attempt.link else "refused").write_bytes(jpeg(picture))

    def dropped(self, links: Iterable[Link]) -> None:
        """Rename the pictures of links that the map left out."""
        for link in links:
            self._path(link.first, link.second, "linked").replace(self._path(link.first, link.second, "dropped"))

    def _path(self, first: int, second: int, outcome: str) -> Path:
        return self.folder / f"{second:05}-{first:05}-{outcome}.jpg"

    def _panel(self, attempt: Attempt, side: int, look: Look, thumbnail: np.ndarray) -> np.ndarray:
        zoom, link = PANEL_PX / max(look.shot.size), attempt.link
        panel = cv2.resize(thumbnail, geometry.scaled_size(look.shot.size, zoom))
        centres = boxes.centres(look.found.boxes)
        matched = np.zeros(len(centres), bool)
        if link:
            pixels = geometry.grid(look.shot.size, *panel.shape[1::-1])
            in_first = geometry.project(np.linalg.inv(link.plane), pixels) if side else pixels
            first_size = self.looks[link.first].shot.size
            verified = verify.covers(link.verified, in_first, first_size) & (geometry.margin(in_first, first_size) > 0)
            panel = (panel * np.where(verified, 1, UNVERIFIED_LIGHT).reshape(*panel.shape[:2], 1)).astype(np.uint8)
            matched[link.pairs[:, side]] = True
            if side:
                misses = np.stack([centres[link.pairs[:, 1]], centres[link.pairs[:, 1]] - link.residuals], 1)
                cv2.polylines(panel, (misses * zoom).round().astype(np.int32), False, WHITE, 1, cv2.LINE_AA)
        for centre, width, paired in zip(centres * zoom, boxes.diameters(look.found.boxes) * zoom, matched):
            cv2.circle(
                panel,
                centre.round().astype(int),
                max(round(width / 2), 2),
                MATCHED if paired else UNMATCHED,
                1,
                cv2.LINE_AA,
            )
        if attempt.start:
            for point in (attempt.start.target if side else attempt.start.source) * zoom:
                cv2.circle(panel, point.round().astype(int), 2, KEYPOINT, -1)
        return panel
