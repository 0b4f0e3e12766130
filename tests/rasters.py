"""Rendered fields as the rasters that people really have."""

import numpy as np
import pyproj
import rasterio
from rasterio.transform import Affine

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.simulation import field
from tobaccostream.simulation.flight import HOME

UTM, PIXEL_M = "EPSG:32648", 0.0125
EAST, NORTH = np.round(pyproj.Transformer.from_crs(4326, UTM).transform(*HOME))  # of a field's south-west corner


def painted(planting, pixel_m=PIXEL_M, seed=1):
    """Return the field from straight above, as red, green and blue bands."""
    drawn = field.draw(planting, 1 / pixel_m, seed, weed_m=0.15)
    picture = drawn.leaves[..., :3] + drawn.soil * (1 - drawn.leaves[..., 3:] / np.float32(255))
    return picture.clip(1, 254).astype(np.uint8).transpose(2, 0, 1)[::-1]


def in_utm(bands, pixel_m=PIXEL_M):
    return Affine(pixel_m, 0, EAST, 0, -pixel_m, NORTH + bands.shape[1] * pixel_m)


def write(path, bands, transform=None, crs=UTM, driver="GTiff", **options):
    count, height, width = bands.shape
    transform = transform or in_utm(bands)
    with rasterio.open(path, "w", driver, width, height, count, crs, transform, bands.dtype, **options) as file:
        file.write(bands)
    return path


def metres(places):
    """Return how far east and north of the field's corner some of a survey's places are, by their degrees."""
    return np.stack(pyproj.Transformer.from_crs(4326, UTM).transform(*places.degrees.T), 1) - (EAST, NORTH)


def assert_counted(survey, truth):
    assert abs(survey.count - len(truth)) <= 0.01 * len(truth)
    assert np.mean(Neighbours(metres(survey.plants)).nearest(truth)[0] < 0.15) >= 0.98
    assert survey.reliable, survey.summary["warnings"]
