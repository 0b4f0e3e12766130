"""Render a field on two days, as video, photos or an orthomosaic, so that the detector has its say in a comparison."""

from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from rasterio.transform import Affine

from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Survey
from tobaccostream.records.comparison import Comparison
from tobaccostream.simulation import camera, field, scoring, seasons
from tobaccostream.simulation.field import Field, Planting
from tobaccostream.simulation.flight import HOME, Flight, legs
from tobaccostream.simulation.land import Terraces
from tobaccostream.simulation.seasons import Outcome, Season

VIDEO, PHOTOS, ORTHOMOSAIC = "video", "photos", "orthomosaic"
SIZE_M, MIDDLE = (26, 26), 13 + 13j
PX_PER_M = 100
UTM = "EPSG:32648"
RASTER_OFF_M = np.array([2.4, -1.8])
PHOTO_EVERY_S = 0.6
DAYS_APART = 21


@dataclass(frozen=True)
class Footage:
    """One day's."""

    kind: str
    path: Path
    flight: Flight

    def true_places(self, survey: Survey, xy: np.ndarray) -> dict[int, int]:
        if self.kind == ORTHOMOSAIC:
            metres = _to_utm(*survey.plants.degrees.T).T - _to_utm(*HOME) - RASTER_OFF_M
            distance, nearest = (each[:, 0] for each in Neighbours(xy).nearest(metres))
            return dict(zip(survey.plants.id[distance < scoring.SAME_M].tolist(), nearest[distance < scoring.SAME_M]))
        sources = {shot.source for shot in survey.field_map.shots}
        if self.kind == PHOTOS:
            return seasons.true_places(survey, {name: (self.flight, int(Path(name).stem)) for name in sources}, xy)
        return seasons.true_places(survey, dict.fromkeys(sources, self.flight), xy)


def rendered(
    seed: int, kinds: tuple[str, str], folder: Path, terraces: bool = False, sprites: list[np.ndarray] | None = None
) -> tuple[Season, list[Footage]]:
    """On the later day the plants are twice as wide, and the soil, the height and the heading are others."""
    rng = np.random.default_rng(seed)
    land = Flight([], speed=3, rate=5, terraces=Terraces(0.8, 7, level_at=(13, 13)) if terraces else None)
    heading, gaps, irregularity = rng.uniform(0, 180), rng.uniform(0.06, 0.1), rng.uniform(0.6, 1.3)
    planting = field.plant(SIZE_M, seed, heading_deg=heading, missing=gaps, irregularity=irregularity, diameter_m=0.24)
    season = seasons.grown(planting.only(land.plantable), rng, rng.uniform(0.03, 0.4), rng.choice([0, 0.5, 0.9]))
    days = []
    for day, (kind, own) in enumerate(zip(kinds, season.plantings())):
        height = rng.uniform(7, 8) + 2.5 * day
        route = legs((0, 0), 2, 0.6 * height, 12, height, heading_deg=rng.uniform(0, 360))
        shift = MIDDLE - np.mean([complex(point.east, point.north) for point in route])
        route = [replace(point, east=point.east + shift.real, north=point.north + shift.imag) for point in route]
        flight = replace(land, route=route, canopy_m=0.15 * (1 + day), gps_shift_m=(3 * day, 0), seed=seed + day)
        drawn = _drawn(own, seed + day, day * int(rng.integers(1, 7)), sprites)
        days.append(Footage(kind, _saved(kind, drawn, flight, folder / ("earlier", "later")[day], day), flight))
    return season, days


def _drawn(planting: Planting, seed: int, soil: int, sprites: list[np.ndarray] | None) -> Field:
    return field.draw(planting, PX_PER_M, seed, sprites=sprites, weed_m=0.15, soil_kind=soil)


def _saved(kind: str, drawn: Field, flight: Flight, stem: Path, day: int) -> Path:
    if kind == VIDEO:
        camera.film(drawn, flight, stem.with_suffix(".mp4"), wind_m=0.008)
        subtitles = camera.subtitles(flight, gimbal=False, start=camera.TAKE_OFF + timedelta(DAYS_APART * day))
        stem.with_suffix(".SRT").write_text(subtitles, encoding="utf-8")
        return stem.with_suffix(".mp4")
    if kind == PHOTOS:
        stem.mkdir()
        for frame in _photo_frames(flight):
            camera.photograph(drawn, flight, frame, stem / f"{frame:04}.jpg", tagged=False)
        return stem
    picture = drawn.leaves[..., :3] + drawn.soil * (1 - drawn.leaves[..., 3:] / np.float32(255))
    bands = picture.clip(1, 254).astype(np.uint8).transpose(2, 0, 1)[::-1]
    east, north = _to_utm(*HOME) + RASTER_OFF_M
    transform = Affine(1 / PX_PER_M, 0, east, 0, -1 / PX_PER_M, north + SIZE_M[1])
    with rasterio.open(stem.with_suffix(".tif"), "w", "GTiff", *bands.shape[::-1], UTM, transform, "uint8") as file:
        file.write(bands)
    return stem.with_suffix(".tif")


def _photo_frames(flight: Flight) -> range:
    return range(0, len(flight), round(PHOTO_EVERY_S * flight.rate))


def _to_utm(lat: np.ndarray | float, lon: np.ndarray | float) -> np.ndarray:
    return np.array(pyproj.Transformer.from_crs(4326, UTM).transform(lat, lon))


def scored(comparison: Comparison, season: Season, earlier: Footage, later: Footage) -> Outcome:
    owed = seasons.is_owed(season, tuple(each.flight for each in (earlier, later) if each.kind != ORTHOMOSAIC))
    before = earlier.true_places(comparison.earlier, season.earlier_xy)
    return seasons.scored(comparison, season, owed, before, later.true_places(comparison.later, season.later_xy))
