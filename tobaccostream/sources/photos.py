"""Still photos, with the position and angles that DJI writes into EXIF and XMP."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from tobaccostream.errors import InputError
from tobaccostream.records import NAN, Fix, Frame, Shot, Size
from tobaccostream.sources import depth, dji
from tobaccostream.support import limits
from tobaccostream.support.threads import mapped

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif", ".hif", ".avif"}
# Raw photos must be developed, with the lens's corrections, before they look like what the detector learnt from.
OTHER_SUFFIXES = {".dng", ".gpr", ".raw", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".jxl", ".jp2"}
CONVERT = "Export such photos as JPEG, with their GPS data, into the same folder."
WIDEST_LENS_MM = 20  # full-frame equivalent, on a DJI camera that can zoom
# What a multispectral or thermal camera writes beside each colour picture: grey bands, false colour, heat.
COMPANION = re.compile(r".*_MS_(G|R|RE|NIR)|DJI_.*\d_[FT]", re.IGNORECASE)
_XMP = re.compile(rb"drone-dji:(\w+)(?:=[\"']|>)([-+]?\d+(?:\.\d+)?)")
# OpenCV prints a line for each TIFF tag that it does not know. What it cannot decode is reported here, by name.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not COMPANION.fullmatch(path.stem)


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str
    fix: Fix
    taken: datetime | None  # by the local clock
    band: bool = False  # one grey band of a multispectral camera
    pixels: np.ndarray | None = field(default=None, compare=False, repr=False)  # of one that is in no file


def held(pixels: np.ndarray) -> Photo:
    """Take a picture that a program holds, as OpenCV has it."""
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InputError(
            "A picture must be an array of uint8 with the shape (height, width, 3), in BGR order, as cv2.imread"
            f" gives it. This is {pixels.dtype} with the shape {pixels.shape}."
        )
    limits.require_picture("The picture", pixels.shape[1], len(pixels))
    return Photo(Path("picture"), "picture", Fix(), None, pixels=np.array(pixels, order="C"))


def describe(path: Path, name: str | None = None) -> Photo:
    """Read a photo's header, and refuse it before decoding if it is no photo or is too large."""
    try:
        with warnings.catch_warnings(action="ignore"), _opened(path) as image:
            limits.require_picture(path, *image.size)
            exif, xmp, grey = image.getexif(), image.info.get("xmp") or b"", Image.getmodebase(image.mode) == "L"
            gps, camera = exif.get_ifd(ExifTags.IFD.GPSInfo), exif.get_ifd(ExifTags.IFD.Exif)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over the limit of {limits.PICTURE_PIXELS // 10**6} megapixels.") from error
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a picture that can be read.") from error
    xmp = xmp if isinstance(xmp, bytes) else xmp.encode()
    stated = defaultdict(lambda: NAN, {key.decode(): float(value) for key, value in _XMP.findall(xmp)})
    position = dji.on_earth(_degrees(gps, ExifTags.GPS.GPSLatitude), _degrees(gps, ExifTags.GPS.GPSLongitude))
    gimbal = (stated[f"Gimbal{axis}Degree"] for axis in ("Yaw", "Pitch", "Roll"))
    yaw, pitch = dji.yaw_and_pitch(*gimbal, drone_yaw=stated["FlightYawDegree"])  # type: ignore[misc]
    fix = Fix(*position, stated["RelativeAltitude"], yaw, pitch, _focal_mm(camera))
    taken = None
    with suppress(ValueError):
        taken = datetime.strptime(str(camera.get(ExifTags.Base.DateTimeOriginal)), "%Y:%m:%d %H:%M:%S")
    from_a_drone = b"drone-dji:" in xmp or b"BandName" in xmp or path.name.upper().startswith("DJI_")
    return Photo(path, name or path.name, fix, taken, band=grey and from_a_drone)


def _is_heif(path: Path) -> bool:
    """Go by the contents, since phones and messengers also give such photos the suffix .jpg."""
    with path.open("rb") as file:
        return file.read(8)[4:] == b"ftyp"


def _cut_short(heif: Path) -> bool:
    """Say whether its last box runs past its end: libheif would fill the missing tiles in silence."""
    data, start = heif.read_bytes(), 0
    while start < len(data):
        size = int.from_bytes(data[start : start + 4])
        start += (int.from_bytes(data[start + 8 : start + 16]) if size == 1 else size) or len(data) - start
    return start > len(data)


def _opened(path: Path) -> Image.Image:
    if _is_heif(path):
        import pillow_heif

        pillow_heif.register_heif_opener()
    return Image.open(path)


def _focal_mm(camera: dict) -> float:
    """Some cameras include their digital zoom in the focal length. It is too short for that on the others."""
    focal_mm = float(camera.get(ExifTags.Base.FocalLengthIn35mmFilm) or NAN)
    zoom = float(camera.get(ExifTags.Base.DigitalZoomRatio) or 1)
    return focal_mm if focal_mm >= WIDEST_LENS_MM * zoom else dji.zoomed(focal_mm, zoom)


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
    image = None
    with suppress(OSError, ValueError, EOFError, RuntimeError, SyntaxError):  # each decoder fails in its own way
        if not _is_heif(path):
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        elif not _cut_short(path):
            with _opened(path) as opened:
                image = cv2.cvtColor(np.asarray(ImageOps.exif_transpose(opened).convert("RGB")), cv2.COLOR_RGB2BGR)
    if image is None:
        raise InputError(f"{path} is damaged and cannot be decoded.")
    return image if image.dtype == np.uint8 else depth.in_8_bits(image, depth.gain(image[::8, ::8]))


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
            pixels = _decoded(photo.path) if photo.pixels is None else photo.pixels
            return still(pixels, photo.name, time_s, photo.fix)
        except InputError:
            return None
