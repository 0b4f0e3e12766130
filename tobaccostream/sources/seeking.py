"""One frame of a video, by its time, without reading what comes before it."""

from pathlib import Path

import av

from tobaccostream.records import Frame, Shot
from tobaccostream.sources.pictures import as_frame, orientation
from tobaccostream.sources.video import FORMATS, picture_stream

SAME_TIME_S = 0.001


def frame_at(path: Path, shot: Shot) -> Frame | None:
    """Return None where the file's index does not lead to that time, as in a feed's recording or a damaged file."""
    try:
        with av.open(f"file:{path}", options=FORMATS, metadata_errors="replace") as container:
            if container.format.name == "avi":  # its stamps are in decoding order, and would give a neighbouring frame
                return None
            stream = picture_stream(container, path)
            stream.thread_type, tick = "AUTO", float(stream.time_base)
            wanted = (stream.start_time or 0) + round(shot.time_s / tick)
            container.seek(wanted, stream=stream)
            for picture in container.decode(stream):
                late_s = ((picture.pts or 0) - wanted) * tick
                if late_s > SAME_TIME_S:
                    break
                if late_s > -SAME_TIME_S:
                    (turns, mirrored), aspect = orientation(picture), stream.sample_aspect_ratio
                    return as_frame(picture, shot.source, shot.index, shot.time_s, turns, shot.fix, aspect, mirrored)
    except av.FFmpegError:
        pass
    return None
