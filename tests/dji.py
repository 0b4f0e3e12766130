"""Write files as DJI's drones do. They follow public descriptions: no drone's own `djmd` track was at hand."""

import math
import struct
from fractions import Fraction
from pathlib import Path

import av
from PIL import ExifTags, Image

from tests.conftest import SAMPLE


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def protobuf(fields):
    """Encode {address: value}, such as {"3-1": 5}. A float is a double, a 1-tuple a float, and a zero is left out."""
    inner, data = {}, b""
    for address, value in fields.items():
        number, _, rest = address.partition("-")
        inner[int(number)] = {**inner.get(int(number), {}), rest: value} if rest else value
    for number, value in inner.items():
        value = protobuf(value) if isinstance(value, dict) else value
        if isinstance(value, bytes):
            data += varint(number << 3 | 2) + varint(len(value)) + value
        elif isinstance(value, tuple):
            data += varint(number << 3 | 5) + struct.pack("<f", *value) if value[0] else b""
        elif isinstance(value, float):
            data += varint(number << 3 | 1) + struct.pack("<d", value) if value else b""
        else:
            data += varint(number << 3) + varint(value) if value else b""
    return data


def message(schema, fix, first=True, zoom=1.0):
    """One frame's message. The drone faces 3° to the right of its gimbal."""
    body = "3-4" if schema in ("AVATA2", "dji_neo") else "3-3"
    unit = float if schema in ("Mini4_Pro", "Mavic4", "Mini5Pro") else math.radians
    fields = {"1-1-1": f"dvtm_{schema}.proto".encode()} if first else {}
    fields |= {
        "3-2-6-1": (zoom,) if schema in ("wm265e", "pm320") else 5500,  # elsewhere it is the colour temperature
        f"{body}-3-3": round(fix.yaw_deg * 10) + 30,
        f"{body}-4-1-1": int(schema == "Mini4_Pro"),
        f"{body}-4-1-2": unit(fix.lat),
        f"{body}-4-1-3": unit(fix.lon),
        f"{body}-4-2": 1_900_000,
        f"{body}-5-1": (fix.height_m * 1000,),
    }
    if body == "3-3":
        fields |= {"3-4-3-1": round(fix.pitch_deg * 10), "3-4-3-3": round(fix.yaw_deg * 10)}
    return protobuf(fields)


def with_djmd(path, messages, created=None):
    """Copy the sample, with a track of other data and then a `djmd` track of a message a frame."""
    with av.open(SAMPLE) as source, av.open(path, "w", format="mp4") as copy:
        copy.metadata.update({"creation_time": created} if created else {})
        pictures = copy.add_stream_from_template(source.streams.video[0])
        tracks = [copy.add_data_stream("bin_data") for _ in range(2)]
        for track in tracks:
            track.time_base = Fraction(1, 30)
        for track, packets in zip(tracks, ([b"\xff\x00debug"], messages)):
            for number, data in enumerate(packets):
                packet = av.Packet(data)
                packet.stream, packet.time_base = track, Fraction(1, 30)
                packet.pts, packet.dts, packet.duration = number, number, 1
                copy.mux(packet)
        for packet in source.demux():
            if packet.size:
                packet.stream = pictures
                copy.mux(packet)
    # FFmpeg writes data only under GoPro's tag.
    before, tag, index = Path(path).read_bytes().rpartition(b"moov")
    entries = index.split(b"stsd")
    for number, wanted in ((2, b"dbgi"), (3, b"djmd")):
        entries[number] = entries[number].replace(b"gpmd", wanted, 1)
    Path(path).write_bytes(before + tag + b"stsd".join(entries))
    return Path(path)


def photo(path, image=None, place=(25.3, 102.9), taken="2026:06:12 09:31:00", camera=None, form=None, **dji):
    """`dji` are the XMP values, and `camera` more EXIF ones by their names."""
    exif, tags = Image.Exif(), ExifTags.GPS
    exif[ExifTags.IFD.GPSInfo] = {
        tags.GPSLatitudeRef: "N", tags.GPSLatitude: (int(place[0]), 0, place[0] % 1 * 3600),
        tags.GPSLongitudeRef: "E" if place[1] > 0 else "W",
        tags.GPSLongitude: (int(abs(place[1])), 0, abs(place[1]) % 1 * 3600),
    }  # fmt: skip
    stated = {"DateTimeOriginal": taken, **(camera or {})}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in stated.items()}
    xmp = " ".join(f'drone-dji:{key}="{value:+.2f}"' for key, value in dji.items())
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image = image or Image.new("RGB", (64, 48), "brown")
    image.save(path, form, exif=exif.tobytes(), xmp=f"<rdf:Description {xmp}/>".encode())
    return Path(path)
