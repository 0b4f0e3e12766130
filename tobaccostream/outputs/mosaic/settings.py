from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    finer: float = 0.85  # a mosaic's pixel, in the album's: resampling at the same size would soften it
    coarsest: float = 4  # mosaic pixels: ground that a look shows more coarsely is too far off to use
    most_pixels: float = 4e9  # of the whole rectangle; a wider flight gets coarser pixels
    tile_px: int = 1024
    cell_px: int = 8  # the mesh on which looks are chosen and bent
    pictures_kept: int = 10  # decoded, for the next tiles
    most_halvings: int = 4  # of a look, for a tile on screen that is coarser than it
    pins: int = 4  # the nearest plants, which say how a look must be bent at a place
    pin_reach: float = 8  # plant widths, beyond which they say little
    whole_plant: float = 0.8  # plant widths from its centre, within which no seam is wanted
    sharpness_power: float = 2  # a look a third less sharp than usual is worth one well off its centre
    light_cells: int = 9  # across a look's short side: light that varies more slowly than this is evened out
    light_rounds: int = 60
    most_gain: float = 2.5
    quality: int = 90  # of the JPEG tiles
    cache_bytes: int = 64 << 20  # GDAL's


MOSAIC = Settings()
