"""Maps made straight from a planting, for the tests of what is drawn from a map. The axes are east and south."""

from dataclasses import replace

import numpy as np
import shapely

from tobaccostream import geometry
from tobaccostream.agronomy import assessment
from tobaccostream.geometry import boxes
from tobaccostream.mapping import earth
from tobaccostream.records import FieldMap, Places, Run, Shot, Views
from tobaccostream.simulation.flight import HOME

PX_PER_M, SIZE = 60, (1200, 1200)


def block(rows=20, places=39, row_m=1.1, step_m=0.5, stagger=0.2, seed=0, noise=0.03):
    """Return the places of a plot whose rows run south from the origin, with each one's row and number along it."""
    rng = np.random.default_rng(seed)
    row, place = np.mgrid[:rows, :places].reshape(2, -1)
    xy = np.c_[(row + 0.5) * row_m, (place + 0.5) * step_m + rng.uniform(-stagger, stagger, rows)[row]]
    return xy + rng.normal(0, noise, xy.shape), row, place


def turned(xy, degrees):
    return geometry.project(geometry.similarity(angle=np.radians(degrees)), np.asarray(xy, float))


def map_of(xy, flown=None, **facts):
    """Return a map with plants there, whose looks cover `flown` (west, north, east, south) or else 15 m around."""
    west, north, east, south = flown or (*(xy.min(0) - 15), *(xy.max(0) + 15))
    side = SIZE[0] / PX_PER_M
    lines = [np.linspace(a, b - side, int((b - a) / side * 1.5) + 1) for a, b in ((west, east), (north, south))]
    corners = np.stack(np.meshgrid(*lines), -1).reshape(-1, 2)
    count, plants = len(corners), len(xy)
    down, ones = np.tile([0.0, 0, 1], (count, 1)), np.ones(count)
    to_map = np.array([geometry.similarity(1 / PX_PER_M, 0, corner) for corner in corners])
    quality = np.tile([40, 120, 200, 0, 0.5], (count, 1))
    views = Views(to_map, np.zeros(count, int), down, down, ones, quality, 20 * ones, 0.9 * ones, ones, ones, ones > 0)
    look = abs(xy[:, None] - corners - side / 2).max(2).argmin(1)
    box = boxes.from_centres((xy - corners[look]) * PX_PER_M, np.full(2, 0.3 * PX_PER_M))
    found = Places(np.arange(plants) + 1, look, box, np.full(plants, 0.9), np.full(plants, 4), xy, np.full(plants, 0.3))
    shots = tuple(Shot("flight", index, index, SIZE) for index in range(count))
    return replace(FieldMap(shots, views, found, scale_from="the GPS track", origin=HOME), **facts)


def outline(west, north, east, south, degrees=0, off=(0, 0)):
    corners = turned(shapely.get_coordinates(shapely.box(west, north, east, south)), degrees) + off
    return shapely.Polygon(earth.to_degrees(map_of(np.zeros((1, 2))), corners)[:, ::-1]).wkt


def surveyed(field_map, plots=(), **run):
    return assessment.assess(field_map, Run(["flight"], plots=list(dict(plots).items()), **run))
