"""A stored result's looks on demand, in any order, for as long as its footage is there."""

import threading
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.pipeline import revisiting
from tobaccostream.pipeline.files import Files
from tobaccostream.pipeline.footage import listed, open_footage
from tobaccostream.pipeline.rasters import Rasters
from tobaccostream.records import FieldMap, Frame, Run
from tobaccostream.sources import seeking
from tobaccostream.sources.photos import Photos

KEPT_BYTES = 300e6  # of decoded pictures: a screen of the map takes about ten, and one of 4K is 25 MB


class Pictures:
    """Opening raises InputError if the footage is gone. One picture is decoded at a time."""

    def __init__(self, field_map: FieldMap, run: Run, result: Path) -> None:
        self._map, self._paths = field_map, listed(revisiting.locate(run, result, None))
        with closing(open_footage(self._paths, Options(), threading.Event())) as opened:
            assert isinstance(opened, Files | Rasters)
            self._footage = opened
        self._lock = threading.Lock()
        self._decoded = lru_cache(max(int(KEPT_BYTES / (3 * field_map.sizes.prod(1).max())), 2))(self._decode)
        self._halved = lru_cache(self._decoded.cache_info().maxsize)(self._halve)

    @property
    def is_there(self) -> bool:
        return all(Path(each).exists() for each in self._paths)

    def of(self, look: int, halvings: int = 0) -> np.ndarray:
        """Return the look's picture, at full size or halved so many times. Raise InputError if it is not there."""
        with self._lock:
            picture = self._halved(look, halvings) if halvings else self._decoded(look)
        if picture is None:
            shot = self._map.shots[look]
            raise InputError(f"The footage no longer holds frame {shot.index} of {shot.source} as it was counted.")
        return picture

    def _halve(self, look: int, halvings: int) -> np.ndarray | None:
        picture, share = self._decoded(look), 0.5**halvings
        return None if picture is None else cv2.resize(picture, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)

    def _decode(self, look: int) -> np.ndarray | None:
        try:
            for frame in filter(None, self._candidates(look)):
                if revisiting._is_same(frame, self._map, look):
                    return frame.render(frame.shot.size)
            return next(revisiting.pictures(self._map, self._paths, [look]))[1]  # reads from the start, as a count does
        except (InputError, OSError):
            return None

    def _candidates(self, look: int) -> list[Frame | None]:
        footage, shot = self._footage, self._map.shots[look]
        if isinstance(footage, Rasters):
            return [footage.picture_at(self._map.views.to_map[look])]
        name = Path(shot.source).name
        photos = [photo for photo in footage.photos.photos if photo.path.name == name]
        in_videos = [seeking.frame_at(video.path, shot) for video in footage.videos if video.path.name == name]
        return [*in_videos, *(Photos(photos).frames() if photos else ())]
