"""Write the mosaic north up in the flight's UTM zone. Only a tile is ever in memory."""

import shutil
import warnings
from collections.abc import Generator
from functools import lru_cache
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.transform import Affine
from rasterio.windows import Window

from tobaccostream import geometry
from tobaccostream.geometry import affine
from tobaccostream.mapping import earth
from tobaccostream.outputs.album import Album
from tobaccostream.outputs.mosaic.painting import Painter
from tobaccostream.outputs.mosaic.settings import MOSAIC
from tobaccostream.records import FieldMap
from tobaccostream.sources.rasters import opening
from tobaccostream.sources.rasters.raster import WGS84, converted
from tobaccostream.support.storage import new_folder

NAME = "mosaic.tif"
COG = {
    "compress": "jpeg",
    "quality": MOSAIC.quality,
    "overview_resampling": "average",
    "num_threads": "all_cpus",
    "bigtiff": "if_safer",
}
PAINTING_SHARE = 0.7  # of the time, for the progress bar


class Grid:
    """The mosaic's pixels. A map that is not on the earth keeps its own axes."""

    def __init__(self, field_map: FieldMap, painter: Painter) -> None:
        self._origin = field_map.origin
        corners = painter.bounds[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        self.crs = _utm(*self._origin) if self._origin else None
        placed = (
            converted(earth.to_degrees(field_map, corners)[:, ::-1], WGS84, self.crs) if self.crs else corners * (1, -1)
        )
        (west, south), (east, north) = placed.min(0), placed.max(0)
        pixel = max(painter.layers[0].pixel, np.sqrt((east - west) * (north - south) / MOSAIC.most_pixels))
        self.transform = np.array([[pixel, 0, west], [0, -pixel, north], [0, 0, 1]])
        self.size = int(np.ceil((east - west) / pixel)), int(np.ceil((north - south) / pixel))

    def mesh(self, tile: Window) -> np.ndarray:
        """Return the map's places at the centres of a tile's cells, and of one more all round."""
        cells = -(-tile.width // MOSAIC.cell_px) + 2, -(-tile.height // MOSAIC.cell_px) + 2
        start = np.subtract((tile.col_off, tile.row_off), MOSAIC.cell_px)
        corners = geometry.corners(cells)
        placed = geometry.project(self.transform, start + corners * MOSAIC.cell_px)
        on_map = earth.to_metres(self._origin, converted(placed, self.crs, WGS84)) if self._origin else placed * (1, -1)
        return geometry.project(affine.fit(corners, on_map), geometry.grid(cells, *cells)).reshape(*cells[::-1], 2)

    def tiles(self) -> list[Window]:
        (width, height), side = self.size, MOSAIC.tile_px
        starts = ((left, top) for top in range(0, height, side) for left in range(0, width, side))
        return [Window(left, top, min(side, width - left), min(side, height - top)) for left, top in starts]


def _utm(lat: float, lon: float) -> str:
    return f"EPSG:{(32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60}"


def write(field_map: FieldMap, album: Album, folder: Path) -> Generator[float, None, None]:
    """Yield the share that is done. Raise OSError if the disk is full, leaving no part of the file."""
    painter, picture = Painter(field_map, album.thumbnail), lru_cache(MOSAIC.pictures_kept)(album.picture)
    grid, staging = Grid(field_map, painter), new_folder(folder / ".partial")
    tiles, draft, whole = grid.tiles(), staging.absolute() / "draft.tif", staging.absolute() / NAME
    # A map with no scale has no units, and a transform would claim some.
    placed = {"crs": grid.crs, "transform": Affine(*grid.transform[:2].ravel())} if field_map.scale_from else {}
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True, "bigtiff": "if_safer"}
    try:
        with opening.gdal(GDAL_CACHEMAX=MOSAIC.cache_bytes), warnings.catch_warnings(action="ignore"):
            file = rasterio.open(draft, "w", "GTiff", *grid.size, 4, dtype="uint8", alpha="yes", **placed, **layout)
        try:
            for number, tile in enumerate(tiles):
                mesh = grid.mesh(tile)
                if len(painter.under(mesh.reshape(-1, 2))):
                    painted = painter.paint(mesh, picture)[: tile.height, : tile.width]
                    with opening.gdal(GDAL_CACHEMAX=MOSAIC.cache_bytes):
                        file.write(painted.transpose(2, 0, 1), window=tile)
                    yield PAINTING_SHARE * number / len(tiles)
        finally:
            with opening.gdal():
                file.close()
        with opening.gdal(GDAL_CACHEMAX=MOSAIC.cache_bytes), warnings.catch_warnings(action="ignore"):
            # One with no place is opened as a picture, and only GDAL reads a TIFF that leaves out its empty tiles.
            rasterio.shutil.copy(draft, whole, driver="COG", sparse_ok=bool(placed), **COG)
        whole.replace(folder / NAME)
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(0, f"{NAME} could not be written ({error})") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
