"""Decode a video on all cores and do nothing else: `python benchmarks/decoding.py keys|references|all VIDEO`.

It prints the seconds, without the start-up, and the frames decoded. No count that needs those frames can be quicker.
"""

import sys
import time

import av

from tobaccostream.support import limits

which, video = sys.argv[1:]
with av.open(video, options={"skip_frame": "all"}) as container:
    start, stream = time.perf_counter(), container.streams.video[0]
    stream.thread_type, stream.thread_count, stream.codec_context.options = "AUTO", limits.CORES + 1, {}
    stream.codec_context.skip_frame = "NONREF" if which == "references" else "DEFAULT"
    packets = (each for each in container.demux(stream) if which != "keys" or each.is_keyframe or not each.size)
    frames = sum(len(packet.decode()) for packet in packets)
print(time.perf_counter() - start, frames)
