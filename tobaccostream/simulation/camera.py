"""Render a flight over a field, and save it as a drone would: video with subtitles, or tagged photos."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from PIL import ExifTags, Image

from tobaccostream.simulation.field import Field
from tobaccostream.simulation.flight import Flight

MESH_PX = 16
SKY = (235, 205, 180)
TAKE_OFF = datetime(2026, 6, 12, 9, 30)


def picture(field: Field, flight: Flight, frame: int, wind_m: float = 0) -> np.ndarray:
    if flight.trees or flight.tall_crop:
        raise ValueError("trees and a taller crop are not drawn: only scripted looks have them")
    width, height = flight.size
    columns, rows = ((np.arange(-1, side / MESH_PX + 1) + 0.5) * MESH_PX for side in flight.size)
    mesh, inner = np.stack(np.meshgrid(columns, rows), -1), np.s_[MESH_PX : MESH_PX + height, MESH_PX : MESH_PX + width]

    def layer(image: np.ndarray, above_m: float, sway_m: float, beyond: dict[str, Any]) -> np.ndarray:
        ground = flight.to_ground(frame, mesh, above_m)
        ground = ground + sway_m * np.sin(ground[..., ::-1] * 5 + frame / flight.rate * 7)
        texel = np.nan_to_num(ground * (field.px_per_m, -field.px_per_m) + (-0.5, len(image) - 0.5), nan=-1e4)
        lookup = cv2.resize(texel.astype(np.float32), None, fx=MESH_PX, fy=MESH_PX)[inner]
        return cv2.remap(image, lookup, None, cv2.INTER_LINEAR, **beyond)

    soil = layer(field.soil, 0, 0, {"borderValue": cv2.mean(field.soil[::50, ::50])[:3]})
    *colour, cover = cv2.split(layer(field.leaves, flight.canopy_m, wind_m, {}))
    image = cv2.add(cv2.merge(colour), cv2.multiply(soil, cv2.merge([~cover] * 3), scale=1 / 255))
    sky = np.isnan(flight.to_ground(frame, mesh[1:-1, 0], 0)[:, 0]).sum()
    image[: sky * MESH_PX] = SKY
    haze = flight.states[frame, 5]
    return cv2.convertScaleAbs(image, alpha=1 - haze, beta=185 * haze) if haze > 0.01 else image


def encode(
    images: Iterable[np.ndarray],
    path: Path,
    rate: float,
    codec: str = "libx264",
    pixels: str = "yuv420p",
    **options: str,
) -> None:
    with av.open(str(path), "w") as container:
        settings = {"preset": "veryfast", "crf": "23", "g": str(round(rate)), "bf": "0", "sc_threshold": "0", **options}
        stream: Any = container.add_stream(codec, Fraction(rate).limit_denominator(1001), settings)
        for number, image in enumerate(images):
            if not number:
                stream.height, stream.width, stream.pix_fmt = *image.shape[:2], pixels
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())


def film(field: Field, flight: Flight, path: Path, wind_m: float = 0, **options: str) -> None:
    encode((picture(field, flight, frame, wind_m) for frame in range(len(flight))), path, flight.rate, **options)


def subtitles(flight: Flight, gimbal: bool = True, start: datetime = TAKE_OFF) -> str:
    """Return telemetry as a recent DJI drone writes it, ten cues a second."""

    def clock(seconds: float) -> str:
        return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}".replace(".", ",")

    cues = []
    for number, frame in enumerate(range(0, len(flight), max(round(flight.rate / 10), 1)), 1):
        fix, time_s = flight.fix(frame), frame / flight.rate
        text = f"[focal_len: 24.00] [latitude: {fix.lat:.6f}] [longitude: {fix.lon:.6f}] [rel_alt: {fix.height_m:.2f}]"
        text += f" [gb_yaw: {fix.yaw_deg:.1f} gb_pitch: {fix.pitch_deg:.1f} gb_roll: 0.0]" * gimbal
        when = start + timedelta(seconds=time_s)
        cues.append(f"{number}\n{clock(time_s)} --> {clock(time_s + 0.1)}\n{when:%Y-%m-%d %H:%M:%S}\n{text}\n")
    return "\n".join(cues)


def photograph(field: Field, flight: Flight, frame: int, path: Path, tagged: bool = True) -> None:
    fix, exif, tags = flight.fix(frame), Image.Exif(), ExifTags.GPS
    exif[ExifTags.IFD.GPSInfo] = {
        tags.GPSLatitudeRef: "N", tags.GPSLatitude: (int(fix.lat), 0, fix.lat % 1 * 3600),
        tags.GPSLongitudeRef: "E", tags.GPSLongitude: (int(fix.lon), 0, fix.lon % 1 * 3600),
    }  # fmt: skip
    taken = TAKE_OFF + timedelta(seconds=frame / flight.rate)
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
    values = {"RelativeAltitude": fix.height_m, "GimbalYawDegree": fix.yaw_deg, "GimbalPitchDegree": fix.pitch_deg}
    xmp = " ".join(f'drone-dji:{key}="{value:+.2f}"' for key, value in values.items())
    extras: dict[str, Any] = {"exif": exif, "xmp": f"<rdf:Description {xmp}/>".encode()} if tagged else {}
    Image.fromarray(cv2.cvtColor(picture(field, flight, frame), cv2.COLOR_BGR2RGB)).save(path, quality=90, **extras)
