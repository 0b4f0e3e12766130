"""Small squares of the ground for a map on screen, painted when they are asked for."""

import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tobaccostream import geometry
from tobaccostream.geometry import affine
from tobaccostream.mapping import earth
from tobaccostream.outputs.mosaic.painting import Painter
from tobaccostream.outputs.mosaic.settings import MOSAIC
from tobaccostream.records import FieldMap

SIDE_PX = 256


def from_looks(
    painter: Painter, picture: Callable[[int, int], np.ndarray], corner: np.ndarray, pixel: float
) -> np.ndarray:
    """Return BGRA, given the tile's top left and its pixel's side on the map. `picture` halves a look so many times."""
    cells = SIDE_PX // MOSAIC.cell_px + 2
    mesh = corner + (geometry.grid((cells, cells), cells, cells) - 1) * MOSAIC.cell_px * pixel
    layers = {layer.number: layer for layer in painter.layers}

    def fitting(look: int) -> np.ndarray:
        shrink = geometry.magnification(layers[look].from_map, corner[None] + pixel * SIDE_PX / 2)[0] * pixel
        return picture(look, int(np.clip(np.log2(shrink), 0, MOSAIC.most_halvings)))

    return cv2.cvtColor(painter.paint(mesh.reshape(cells, cells, 2), fitting), cv2.COLOR_RGBA2BGRA)


def from_geotiff(field_map: FieldMap, path: Path, corner: np.ndarray, pixel: float) -> np.ndarray:
    """Return the same from the mosaic that was written with a map on the earth."""
    import rasterio
    from rasterio.transform import Affine
    from rasterio.vrt import WarpedVRT

    from tobaccostream.sources.rasters import opening
    from tobaccostream.sources.rasters.raster import WGS84, converted

    corners = geometry.corners((SIDE_PX, SIDE_PX))
    lon_lat = earth.to_degrees(field_map, corner + corners * pixel)[:, ::-1]
    with opening.gdal(), warnings.catch_warnings(action="ignore"), rasterio.open(path, driver="GTiff") as file:
        to_crs = Affine(*affine.fit(corners, converted(lon_lat, WGS84, file.crs.to_string()))[:2].ravel())
        grid = {"transform": to_crs, "width": SIDE_PX, "height": SIDE_PX, "add_alpha": file.count == 3}
        with WarpedVRT(file, crs=file.crs, resampling=rasterio.enums.Resampling.bilinear, **grid) as tile:
            return cv2.cvtColor(tile.read().transpose(1, 2, 0), cv2.COLOR_RGBA2BGRA)
