"""One field on two days, with every death and replanting known, and a comparison held against that."""

from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.agronomy import assessment
from tobaccostream.geometry import neighbours
from tobaccostream.mapping.flight import mapped
from tobaccostream.records import Run, Survey
from tobaccostream.records.comparison import DIED, NEW, SURVIVED, Comparison
from tobaccostream.simulation import field, scoring, scripted, telemetry
from tobaccostream.simulation.field import Planting
from tobaccostream.simulation.flight import Flight, legs
from tobaccostream.simulation.land import Terraces
from tobaccostream.simulation.scripted import Script

SIDE_M, MIDDLE = 50, 25 + 25j
GROUNDS = ("flat", "hill", "terraces")
EDGE_M = 0.25  # a place is owed when a plant this much wider would have been wholly in view


@dataclass(frozen=True)
class Season:
    """Every planting place, and the width of its plant on each day: 0 where there is none."""

    size_m: tuple[float, float]
    earlier_xy: np.ndarray
    later_xy: np.ndarray  # a plant leans as it grows, and a replacement is set by hand
    earlier_m: np.ndarray
    later_m: np.ndarray

    @property
    def died(self) -> np.ndarray:
        return (self.earlier_m > 0) & (self.later_m == 0)

    @property
    def replanted(self) -> np.ndarray:
        return (self.earlier_m == 0) & (self.later_m > 0)

    def plantings(self) -> tuple[Planting, Planting]:
        earlier, later = (
            Planting(self.size_m, xy[widths > 0], widths[widths > 0], xy[widths == 0])
            for xy, widths in ((self.earlier_xy, self.earlier_m), (self.later_xy, self.later_m))
        )
        return earlier, later


def grown(
    planting: Planting,
    rng: np.random.Generator,
    dead: float,
    in_patches: float = 0,
    growth: float = 2,
    replanted: float = 0.5,
    lean_m: float = 0.012,
) -> Season:
    """Let a share `dead` of the plants die, `in_patches` of them in round patches, and replant a share of the gaps."""
    xy, count = np.vstack([planting.plants, planting.gaps]), len(planting.plants)
    before = np.r_[planting.diameters, np.zeros(len(planting.gaps))]
    after = before * growth * np.exp(rng.normal(0, 0.08, len(xy)))
    while (after[:count] == 0).mean() < dead * in_patches:
        after[np.linalg.norm(xy - xy[rng.integers(count)], axis=1) < rng.uniform(1, 3)] = 0
    alive = np.flatnonzero(after)
    after[rng.choice(alive, max(len(alive) - round((1 - dead) * count), 0), replace=False)] = 0

    is_new = (before == 0) & (rng.random(len(xy)) < replanted)
    after[is_new] = np.median(planting.diameters) * growth**0.5 * np.exp(rng.normal(0, 0.14, is_new.sum()))
    moved = rng.normal(0, 1, xy.shape) * np.where(is_new, 0.04, lean_m)[:, None]
    return Season(planting.size_m, xy, xy + moved, before, after)


@dataclass(frozen=True)
class Pair:
    season: Season
    flights: tuple[Flight, Flight]
    scripts: tuple[Script, Script]
    about: str

    def surveyed(self, day: int) -> Survey:
        planting, script = self.season.plantings()[day], self.scripts[day]
        looks = scripted.looks(planting, self.flights[day], script, ground_seed=day)
        return assessment.assess(mapped(looks), Run([script.source], model={"name": "scripted"}))


def pair(
    seed: int,
    ground: str | None = None,
    irregularity: float | None = None,
    dead: float | None = None,
    other_field: bool = False,
) -> Pair:
    """Return two scripted flights over one field. Height, heading and ground differ, and GPS is 3 m off or none.

    `other_field` keeps the flights and the layout of the rows, and draws the plants afresh.
    """
    rng = np.random.default_rng(seed)
    ground = ground or GROUNDS[rng.integers(len(GROUNDS))]
    irregularity = rng.uniform(0.3, 1.5) if irregularity is None else irregularity
    dead, in_patches = dead or rng.uniform(0.03, 0.4), rng.choice([0, 0.5, 0.9])
    land = _land(ground, rng)
    flights = _flight(land, 0j, rng), _flight(land, rng.uniform(2, 7) * np.exp(2j * np.pi * rng.random()), rng)

    spacings = rng.uniform(0.95, 1.3), rng.uniform(0.45, 0.6)
    rows = rng.uniform(0, 180), rng.choice([0, rng.uniform(0, 1.5)]) * bool(irregularity), rng.uniform(0.04, 0.1)
    planting = field.plant(
        (SIDE_M, SIDE_M), seed + other_field * 2**20, *spacings, *rows, irregularity, rng.uniform(0.2, 0.26)
    )
    season = grown(planting.only(land.plantable), rng, dead, in_patches, growth=rng.uniform(1.3, 2))
    has_gps = rng.random(2) < 0.65
    earlier, later = (_script(*each, rng) for each in zip(flights, has_gps, ("earlier", "later")))
    about = (
        f"{ground}, irregularity {irregularity:.1f}, {dead:.0%} dead ({in_patches:.0%} of them in patches),"
        f" GPS on {has_gps.sum()} days"
    )
    return Pair(season, flights, (earlier, later), about)


def _land(ground: str, rng: np.random.Generator) -> Flight:
    """Return a flight with no route, which stands for the ground."""
    land = Flight([], speed=3.5, size=(1920, 1080), rate=10)
    if ground == "hill":
        return replace(land, slope_deg=rng.uniform(4, 12), bumps_m=rng.uniform(0.1, 0.5))
    if ground == "terraces":
        shape = rng.uniform(0.5, 1.3), rng.uniform(6, 9), 1, rng.uniform(0, 360), rng.uniform(0, 2)
        return replace(land, terraces=Terraces(*shape, level_at=(MIDDLE.real, MIDDLE.imag)))
    return land


def _flight(land: Flight, aside: complex, rng: np.random.Generator) -> Flight:
    height, count = rng.uniform(8, 13), int(rng.integers(2, 4))
    route = legs((0, 0), count, 0.6 * height, rng.uniform(16, 22), height, heading_deg=rng.uniform(0, 360))
    shift = MIDDLE + aside - np.mean([complex(point.east, point.north) for point in route])
    levels = land.elevation(np.array([(point.east + shift.real, point.north + shift.imag) for point in route]))
    lift, off = (levels.mean() + levels.max()) / 2, 3 * np.exp(2j * np.pi * rng.random())
    return replace(
        land,
        route=[replace(p, east=p.east + shift.real, north=p.north + shift.imag, height=height + lift) for p in route],
        take_off_m=lift,
        barrel=rng.uniform(0, 0.04),
        readout_s=rng.uniform(0, 0.02),
        canopy_m=rng.uniform(0.15, 0.35),
        gps_shift_m=(off.real, off.imag),
        seed=int(rng.integers(2**31)),
    )


def _script(flight: Flight, has_gps: bool, source: str, rng: np.random.Generator) -> Script:
    stride_s = 0.25 * min(flight.size) / flight.focal_px * (flight.route[0].height - flight.take_off_m) / flight.speed
    every, missed = round(stride_s * flight.rate), rng.uniform(0, 0.04)
    return Script(every, missed, int(rng.integers(3)), telemetry=has_gps, source=source, dialect=telemetry.CONSUMER)


@dataclass(frozen=True)
class Tally:
    """Of one kind of change. A true one is owed if its place was well in view on both days."""

    owed: int
    missed: int
    false: int

    @property
    def f1(self) -> float:
        return scoring.Score(self.owed, self.missed, 0, self.false).f1 if self.owed else float(not self.false)

    @property
    def error(self) -> float:
        return (self.false - self.missed) / max(self.owed, 1)


@dataclass(frozen=True)
class Outcome:
    died: Tally
    new: Tally
    mispaired: int  # survivors whose two IDs are of different plants
    survivors: int


def is_owed(season: Season, flights: tuple[Flight, ...]) -> np.ndarray:
    widths = np.full(len(season.later_xy), np.median(season.later_m[season.later_m > 0]) + 2 * EDGE_M)
    return np.all([scoring.owed(flight, season.later_xy, widths) for flight in flights], axis=0)


def true_places(survey: Survey, flights: dict[str, Flight | tuple[Flight, int]], xy: np.ndarray) -> dict[int, int]:
    """Return the true place of each counted plant that has one, by its ID."""
    distance, nearest = scoring.identified(survey.field_map, survey.plants, flights, xy)
    is_true = distance < 0.45 * np.median(neighbours.spacing(xy))
    return dict(zip(survey.plants.id[is_true].tolist(), nearest[is_true].tolist()))


def scored(
    comparison: Comparison, season: Season, owed: np.ndarray, earlier: dict[int, int], later: dict[int, int]
) -> Outcome:
    """`earlier` and `later` are as from `true_places`. A change that the count itself missed is missed."""
    changes = comparison.changes

    def places(kind: str, ids: np.ndarray, known: dict[int, int]) -> np.ndarray:
        return np.array([known.get(each, -1) for each in ids[changes.change == kind].tolist()], int)

    def tally(said: np.ndarray, is_true: np.ndarray) -> Tally:
        right = np.unique(said[np.append(is_true, False)[said]])
        return Tally(
            int((is_true & owed).sum()), int((is_true & owed).sum() - owed[right].sum()), len(said) - len(right)
        )

    before, after = places(SURVIVED, changes.earlier_id, earlier), places(SURVIVED, changes.later_id, later)
    return Outcome(
        tally(places(DIED, changes.earlier_id, earlier), season.died),
        tally(places(NEW, changes.later_id, later), season.replanted),
        int(((before != after) & (before >= 0) & (after >= 0)).sum()),
        len(before),
    )


def scored_pair(comparison: Comparison, flown: Pair) -> Outcome:
    season, (first, second) = flown.season, flown.flights
    earlier = true_places(comparison.earlier, {flown.scripts[0].source: first}, season.earlier_xy)
    later = true_places(comparison.later, {flown.scripts[1].source: second}, season.later_xy)
    return scored(comparison, season, is_owed(season, flown.flights), earlier, later)
