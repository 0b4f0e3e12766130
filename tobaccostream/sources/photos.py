"""Still photos, with the position and angles that DJI writes into EXIF and XMP."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from tobaccostream.errors import InputError
from tobaccostream.records import NAN, Fix, Frame, Shot, Size
from tobaccostream.support import limits
from tobaccostream.support.threads import mapped

SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"}
_BAND = re.compile(r"_MS_(G|R|RE|NIR)$", re.IGNORECASE)  # a Mavic 3M's grey pictures
_XMP = re.compile(rb"drone-dji:(\w+)(?:=\"|>)([-+]?\d+(?:\.\d+)?)")


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not _BAND.search(path.stem)


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str
    fix: Fix
    taken: datetime | None


def describe(path: Path, name: str | None = None) -> Photo:
    """Read a photo's header, and refuse it before decoding if it is no photo or is too large."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            limits.require_picture(path, *image.size)
            exif, xmp = image.getexif(), image.info.get("xmp") or b""
            gps, camera = exif.get_ifd(ExifTags.IFD.GPSInfo), exif.get_ifd(ExifTags.IFD.Exif)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over the limit of {limits.PICTURE_PIXELS // 10**6} megapixels.") from error
    except OSError as error:
        raise InputError(f"{path} is not a picture that can be read.") from error
    dji = {key.decode(): float(value) for key, value in _XMP.findall(xmp if isinstance(xmp, bytes) else xmp.encode())}
    lat, lon = _degrees(gps, ExifTags.GPS.GPSLatitude), _degrees(gps, ExifTags.GPS.GPSLongitude)
    if not (abs(lat) <= 90 and abs(lon) <= 180) or lat == lon == 0:
        lat = lon = NAN
    angles = (dji.get(key, NAN) for key in ("RelativeAltitude", "GimbalYawDegree", "GimbalPitchDegree"))
    fix = Fix(lat, lon, *angles, float(camera.get(ExifTags.Base.FocalLengthIn35mmFilm) or NAN))  # type: ignore[call-arg]
    taken = None
    with suppress(ValueError):
        taken = datetime.strptime(str(camera.get(ExifTags.Base.DateTimeOriginal)), "%Y:%m:%d %H:%M:%S")
    return Photo(path, name or path.name, fix, taken)


def _degrees(gps: dict, tag: int) -> float:
    try:
        degrees, minutes, seconds = map(float, gps[tag])
    except (KeyError, TypeError, ValueError):
        return NAN
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if gps.get(tag - 1) in ("S", "W") else 1)


def read_pixels(path: Path) -> np.ndarray:
    """Return the upright picture as BGR."""
    describe(path)
    return _decoded(path)


def _decoded(path: Path) -> np.ndarray:
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(f"{path} is damaged and cannot be decoded.")
    return image


def still(image: np.ndarray, name: str = "", time_s: float = 0, fix: Fix | None = None) -> Frame:
    def render(size: Size) -> np.ndarray:
        small = image
        while small.shape[1] >= 2 * size[0]:  # halving is exact and many times quicker than a general area filter
            small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cv2.resize(small, size, interpolation=cv2.INTER_LINEAR)

    return Frame(Shot(name, 0, time_s, (image.shape[1], image.shape[0]), fix or Fix()), render)


class Photos:
    """The photos of one survey, in the order taken. `damage` names those that could not be decoded."""

    def __init__(self, photos: list[Photo]) -> None:
        self.photos = photos
        self.damage: str | None = None

    def frames(self) -> Iterator[Frame]:
        broken = []
        for photo, frame in zip(self.photos, mapped(self._frame, self.photos, limits.WORKERS)):
            if frame:
                yield frame
            else:
                broken.append(photo.name)
                self.damage = f"{len(broken)} of the photos could not be decoded, such as {broken[0]}."
        if len(broken) == len(self.photos):
            raise InputError(f"{self.photos[0].path} is not a picture that can be decoded.")

    def _frame(self, photo: Photo) -> Frame | None:
        start = self.photos[0].taken
        time_s = (photo.taken - start).total_seconds() if photo.taken and start else 0
        try:
            return still(_decoded(photo.path), photo.name, time_s, photo.fix)
        except InputError:
            return None
