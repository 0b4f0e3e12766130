"""The ground under the map, and close-ups: from the footage while it is there, and else from what the result keeps."""

import threading
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tobaccostream import geometry
from tobaccostream.dashboard.workbench.asking import numbers, version_for
from tobaccostream.errors import InputError
from tobaccostream.outputs import gallery
from tobaccostream.outputs.album import decoded, jpeg
from tobaccostream.outputs.mosaic import tiles
from tobaccostream.outputs.mosaic.painting import Painter
from tobaccostream.pipeline import editing
from tobaccostream.pipeline.seeking import Pictures
from tobaccostream.records import Survey

GEOTIFF = "mosaic.tif"
CLOSE_UP_PX = 264
COARSEST = 600  # a look's long side in a tile's pixels: with less, a screen would need too many looks decoded
KEPT = {"Cache-Control": "private, max-age=86400"}  # each address names its map, so its picture never changes
NO_FOOTAGE = "The footage is not where it was counted. Put it back, or beside the result's folder, for finer pictures."
NEVER_KEPT = "This result has no footage to go back to, as after a live count, so there are no finer pictures."


class Ground:
    """The sources of one map's pictures."""

    def __init__(self, folder: Path, survey: Survey) -> None:
        self.survey, self.footage, self.geotiff = survey, None, None
        self.lock = threading.Lock()  # one tile at a time, so that a correction never waits for many
        try:
            self.footage = Pictures(survey.field_map, survey.run, folder)
            self.footage.of(0)  # other footage may have taken its name
        except (InputError, OSError):
            self.footage = None
        if survey.field_map.origin and (folder / GEOTIFF).is_file():
            self.geotiff = folder / GEOTIFF

    @cached_property
    def painter(self) -> Painter:
        return Painter(self.survey.field_map)

    @cached_property
    def mosaic(self) -> np.ndarray:
        return decoded(self.survey.gallery.mosaic)

    def tile(self, corner: np.ndarray, pixel: float) -> np.ndarray | None:
        with self.lock:
            if self.footage and self.survey.field_map.evidence:
                return tiles.from_looks(self.painter, self.footage.of, corner, pixel)
            return tiles.from_geotiff(self.survey.field_map, self.geotiff, corner, pixel) if self.geotiff else None


_grounds: dict[tuple[Path, int], Ground] = {}  # of the result that was last looked at, as its pictures are large
_opening = threading.Lock()


def ground_of(folder: Path, version: editing.Version, afresh: bool = False) -> Ground:
    """`afresh` notices footage that has been put back or taken away."""
    with _opening:
        known = _grounds.get((folder, version.ground))
        lacks_footage = not (known and known.footage and known.footage.is_there)
        if not known or known.survey.gallery.mosaic != version.survey.gallery.mosaic or (afresh and lacks_footage):
            _grounds.clear()
            _grounds[folder, version.ground] = Ground(folder, version.survey)
        return _grounds[folder, version.ground]


def mosaic(folder: Path, request: Request) -> Response:
    return Response(version_for(folder, request).survey.gallery.mosaic, media_type="image/jpeg")


def detail(folder: Path, request: Request) -> Response:
    """Say between which sizes of pixel, on the map, tiles can be had."""
    ground = ground_of(folder, version_for(folder, request), afresh=True)
    field_map = ground.survey.field_map
    if not (ground.footage and field_map.evidence) and not ground.geotiff:
        return JSONResponse({"why_not": NO_FOOTAGE if ground.survey.run.paths else NEVER_KEPT})
    views = zip(field_map.views.to_map, field_map.sizes)
    finest = float(np.median([geometry.magnification(to_map, size[None] / 2)[0] for to_map, size in views]))
    return JSONResponse({"finest": finest, "coarsest": finest * max(np.median(field_map.sizes.max(1)) / COARSEST, 1)})


def tile(folder: Path, request: Request) -> Response:
    x, y, pixel = numbers(request, "x", "y", "pixel")
    if pixel <= 0 or (image := ground_of(folder, version_for(folder, request)).tile(np.array([x, y]), pixel)) is None:
        raise HTTPException(404)
    if image[..., 3].all():
        return Response(jpeg(image[..., :3], 90), media_type="image/jpeg", headers=KEPT)
    return Response(bytes(cv2.imencode(".png", image)[1]), media_type="image/png", headers=KEPT)


def close_up(folder: Path, request: Request) -> Response:
    """Give a square about a plant of some width: in a look's pixels or, with no look, on the map."""
    ground = ground_of(folder, version_for(folder, request))
    (x, y, width), kept = numbers(request, "x", "y", "width"), ground.survey.gallery
    centre = np.array([[x, y]])
    if "look" in request.query_params:
        look = int(numbers(request, "look")[0])
        if not ground.footage or not 0 <= look < len(ground.survey.field_map.shots):
            raise HTTPException(404)
        square = _square(ground.footage.of(look), centre[0], width)
    elif len(there := np.flatnonzero(np.hypot(*(kept.crop_xy - centre).T) < width / 2)):
        return Response(kept.crops[there[0]], media_type="image/jpeg")
    elif kept.mosaic:
        zoom = geometry.magnification(kept.to_mosaic, centre)[0]
        square = _square(ground.mosaic, geometry.project(kept.to_mosaic, centre)[0], width * zoom)
    else:
        raise HTTPException(404)
    return Response(jpeg(square), media_type="image/jpeg")


def _square(image: np.ndarray, centre: np.ndarray, width: float) -> np.ndarray:
    zoom = CLOSE_UP_PX / (gallery.CROP_PLANTS * max(width, 1))
    move = geometry.similarity(zoom, 0, (CLOSE_UP_PX - 1) / 2 - (centre - 0.5) * zoom)[:2]
    return gallery.ringed(
        cv2.warpAffine(image, move, (CLOSE_UP_PX,) * 2, flags=cv2.INTER_CUBIC, borderValue=(114,) * 3)
    )
