"""Live feeds. A link's thread stamps, records and queues each packet, and never waits for the thread that decodes.

gate, rtmp   accept a push          puller     call an address
link         one connection         receiver   one link after another, into the recorder and the backlog
clock        the flight's time      units      H.264 and HEVC packets in one form
decoding     whole pictures only    playback   the backlog as frames, and the spans that gave none
"""
