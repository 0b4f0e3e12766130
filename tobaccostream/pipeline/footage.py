"""Open what the user named: files, or a live feed."""

import os
import threading
from collections.abc import Sequence

import numpy as np

from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike
from tobaccostream.pipeline.files import Files, open_files
from tobaccostream.pipeline.live import Live
from tobaccostream.pipeline.rasters import Rasters
from tobaccostream.sources import addresses, photos
from tobaccostream.sources.grouping import Found
from tobaccostream.support.storage import typed_path

Source = PathLike | Sequence[PathLike] | np.ndarray


def listed(sources: Source) -> list[PathLike]:
    """Return the paths or addresses. A picture given as an array has none."""
    if isinstance(sources, np.ndarray):
        return []
    named = list(sources) if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]
    if not all(isinstance(each, str | os.PathLike) for each in named):
        raise InputError("A source is a path, a list of paths, a live address, or one picture as a NumPy array.")
    return named


def open_footage(sources: Source, options: Options, stop: threading.Event) -> Files | Rasters | Live:
    named = listed(sources)
    if not any(map(addresses.is_address, named)):
        if options.listen or options.record or options.duration:
            raise InputError("Listening, recording and a duration are for a live address, not for files.")
        if isinstance(sources, np.ndarray):
            photo = photos.held(sources)
            return Files([photo.path], stop, Found([[photo]], [], {photo.path: None}))
        if not named or not all(str(each).strip() for each in named):
            raise InputError("Name a video, a photo, a folder or a live address.")
        return open_files([typed_path(each) for each in named], options, stop)
    if len(named) > 1:
        raise InputError("A live address is counted alone.")
    if options.video:
        raise InputError("An annotated video is made from files. Record the feed, then count the recording.")
    return Live(str(named[0]), options, stop)
