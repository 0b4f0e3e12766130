"""Open what the user named: files, or a live feed."""

import threading
from collections.abc import Sequence

from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike
from tobaccostream.pipeline.files import Files, open_files
from tobaccostream.pipeline.live import Live
from tobaccostream.pipeline.rasters import Rasters
from tobaccostream.sources import addresses
from tobaccostream.support.storage import typed_path


def listed(sources: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return list(sources) if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]


def open_footage(
    sources: PathLike | Sequence[PathLike], options: Options, stop: threading.Event
) -> Files | Rasters | Live:
    named = listed(sources)
    if not any(map(addresses.is_address, named)):
        if options.listen or options.record or options.duration:
            raise InputError("Listening, recording and a duration are for a live address, not for files.")
        if not named or not all(str(each).strip() for each in named):
            raise InputError("Name a video, a photo, a folder or a live address.")
        return open_files([typed_path(each) for each in named], options, stop)
    if len(named) > 1:
        raise InputError("A live address is counted alone.")
    if options.video:
        raise InputError("An annotated video is made from files. Record the feed, then count the recording.")
    return Live(str(named[0]), options, stop)
