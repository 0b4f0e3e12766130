"""Two days of a field, as maps made straight from the truth: bent, turned and a little noisy, as real ones are."""

from dataclasses import dataclass, replace

import numpy as np

from tests.agronomy import plantings
from tobaccostream import geometry
from tobaccostream.records.comparison import DIED, NEW, SURVIVED
from tobaccostream.simulation import field, seasons

GPS_OFF_M = np.array([2.4, -1.8])


def season_of(seed=0, size=(26, 24), dead=0.15, in_patches=0.4, irregularity=1, missing=0.06, **growing):
    planting = field.plant(size, seed, irregularity=irregularity, missing=missing, diameter_m=0.24)
    return seasons.grown(planting, np.random.default_rng(seed + 1), dead, in_patches, **growing)


def bent(xy, seed, by=0.25):
    """Bend a map as hills and drift do."""
    phase = np.random.default_rng(seed).uniform(0, 6, 2)
    return xy + by * np.sin(xy[:, ::-1] / 7 + phase)


def map_of(xy, widths, seed=0, shown=None, turn_deg=0, has_gps=True, flown=None, **facts):
    """Each plant's ID is its place's number, from 1."""
    rng, kept = np.random.default_rng(seed), np.flatnonzero((widths > 0) & (True if shown is None else shown))
    on_map = plantings.turned(bent(xy, seed)[kept], turn_deg) + rng.normal(0, 0.006, (len(kept), 2))
    field_map = plantings.map_of(on_map, flown, **facts)
    plants = replace(field_map.plants, id=kept + 1, diameter=widths[kept] * rng.normal(1, 0.03, len(kept)))
    field_map = replace(field_map, plants=plants)
    if has_gps:
        return field_map
    field_map = field_map.moved(np.tile(geometry.similarity(0.11), (len(field_map.shots), 1, 1)))
    views = replace(field_map.views, placed=~field_map.views.placed)
    return replace(field_map, views=views, origin=None, scale_from=None)


def earlier_of(season, plots=(), run=None, **how):
    return plantings.surveyed(map_of(season.earlier_xy, season.earlier_m, 1, **how), plots, **run or {})


def later_of(season, plots=(), run=None, **how):
    return plantings.surveyed(map_of(season.later_xy + GPS_OFF_M, season.later_m, 2, **how), plots, **run or {})


@dataclass
class Said:
    """The places, by their numbers, of which a comparison says each thing."""

    died: set
    new: set
    mispaired: int


def said(comparison):
    changes = comparison.changes
    died, new, survived = (changes[changes.change == each] for each in (DIED, NEW, SURVIVED))
    return Said(set(died.earlier_id - 1), set(new.later_id - 1), int((survived.earlier_id != survived.later_id).sum()))


def assert_right(comparison, season, owed=True, found=0.97):
    """Nothing false is said, and nearly all that is true."""
    own = said(comparison)
    assert own.mispaired == 0
    for places, is_true in ((own.died, season.died), (own.new, season.replanted)):
        assert places <= set(np.flatnonzero(is_true))
        assert len(places) >= found * (is_true & owed).sum() - 1
