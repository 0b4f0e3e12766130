"""Random flights that keep to the manual's advice: a seed gives the ground, the crop, the route and the drone."""

from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.records import Stated
from tobaccostream.simulation import field, telemetry
from tobaccostream.simulation.field import Planting
from tobaccostream.simulation.flight import Flight, Waypoint, legs
from tobaccostream.simulation.keypoints import Surface
from tobaccostream.simulation.land import TallCrop, Terraces, Tree
from tobaccostream.simulation.scripted import Script

SIDE_M, MIDDLE = 60, 30 + 30j
SIZE = (1920, 1080)
STRIDE = 0.25  # of the picture's short side, between looks
GROUNDS = {"flat": 4, "hill": 2, "terraces": 3, "two heights": 1, "trees": 1}  # and how often each comes up
ROUTES = {"legs": 3, "turning": 3, "by hand": 2, "tilted": 2, "pass": 1, "return": 1, "hover": 0.5}
DRONES = {"none": 2, "row spacing": 1, "consumer": 5, "enterprise": 2}
DIALECTS = {"consumer": telemetry.CONSUMER, "enterprise": telemetry.ENTERPRISE}


@dataclass(frozen=True)
class Scenario:
    ground: str
    route: str
    drone: str
    planting: Planting
    cell_m2: float  # the ground that each planting place has
    flight: Flight
    script: Script
    stated: Stated

    def __str__(self) -> str:
        point = self.flight.route[0]
        return (
            f"{self.ground}, {self.route}, {self.drone}; {point.height:.0f} m, {self.flight.speed:.1f} m/s,"
            f" tilt {max(each.tilt_deg for each in self.flight.route):.0f}°"
        )


def pick(rng: np.random.Generator, weights: dict[str, float] | dict[str, int]) -> str:
    return str(rng.choice(list(weights), p=np.divide(list(weights.values()), sum(weights.values()))))


def scenario(rng: np.random.Generator, drones: dict[str, int] = DRONES) -> Scenario:
    ground, route, drone = pick(rng, GROUNDS), pick(rng, ROUTES), pick(rng, drones)
    if route == "hover" and drone in DIALECTS:
        route = "return"  # a hover's metres rest on its height alone, which is a fault
    height = rng.uniform(6, 9) if route == "tilted" else rng.uniform(7, 12)
    flight = Flight(
        _route(route, height, rng),
        speed=rng.uniform(2.5, 4.5),
        size=SIZE,
        canopy_m=rng.uniform(0.12, 0.35),
        barrel=rng.uniform(0, 0.05),
        take_off_m=rng.normal(0, 0.12),
        seed=int(rng.integers(2**31)),
        readout_s=rng.uniform(0, 0.025),
        gps_wander_s=rng.uniform(35, 70),
    )
    flight = _over(ground, flight, rng)

    row_m, step_m = rng.uniform(0.85, 1.3), rng.uniform(0.45, 0.6)
    rows = rng.uniform(0, 180), rng.choice([0, rng.uniform(0, 1.5)]), rng.uniform(0.02, 0.1), rng.uniform(0.3, 1.1)
    planting = field.plant((SIDE_M, SIDE_M), flight.seed, row_m, step_m, *rows, diameter_m=rng.uniform(0.24, 0.42))
    stride_s = STRIDE * SIZE[1] / flight.focal_px * height / flight.speed
    script = Script(
        every=round(stride_s * flight.rate),
        missed=rng.uniform(0, 0.04),
        false_boxes=int(rng.integers(3)),
        telemetry=drone in DIALECTS,
        dialect=DIALECTS.get(drone, telemetry.CONSUMER),
        surface=Surface(rng.uniform(0.5, 0.8), rng.uniform(0.1, 0.6), rng.uniform(0.1, 0.5)),
    )
    stated = Stated(row_spacing_m=round(row_m, 2) if drone == "row spacing" else None)
    return Scenario(ground, route, drone, planting.only(flight.plantable), row_m * step_m, flight, script, stated)


def _route(kind: str, height: float, rng: np.random.Generator) -> list[Waypoint]:
    """Return a route about the middle of the field, at any heading."""
    heading, length = rng.uniform(0, 360), rng.uniform(16, 26)
    if kind == "by hand":
        route = _wander(height, heading, rng)
    elif kind == "hover":
        route = [Waypoint(0, 0, height, heading, wait_s=4)]
    elif kind == "pass":
        route = legs((0, 0), 1, 0, rng.uniform(24, 36), height, heading_deg=heading)
    elif kind == "return":
        start, end = legs((0, 0), 1, 0, length, height, heading_deg=heading)
        route = [start, replace(end, wait_s=rng.uniform(0, 2)), start]
    else:
        count = int(rng.integers(2, 5)) if kind == "legs" else int(rng.integers(2, 4))
        tilt = rng.uniform(15, 42) if kind == "tilted" else 0
        apart = rng.uniform(0.45, 0.8) * height
        route = legs(
            (0, 0), count, apart, length, height, heading_deg=heading, tilt_deg=tilt, turning=kind == "turning"
        )
    shift = MIDDLE - np.mean([complex(point.east, point.north) for point in route])
    return [replace(point, east=point.east + shift.real, north=point.north + shift.imag) for point in route]


def _wander(height: float, heading_deg: float, rng: np.random.Generator) -> list[Waypoint]:
    """Return a pilot's loop, which faces roughly where it goes, and whose height and tilt keep changing."""
    way, here, route = rng.choice([-1, 1]), 0j, []
    for _ in range(8):
        tilt = rng.choice([0, rng.uniform(0, 25)])
        route.append(Waypoint(here.real, here.imag, height * rng.uniform(0.85, 1.2), heading_deg, tilt))
        here += rng.uniform(0.6, 0.9) * height * 1j * np.exp(-1j * np.radians(heading_deg + rng.normal(0, 15)))
        heading_deg += way * rng.uniform(25, 75)
    return route


def _over(ground: str, flight: Flight, rng: np.random.Generator) -> Flight:
    """Put ground under a level flight. On a hill, the drone took off from anywhere near."""
    middle = (MIDDLE.real, MIDDLE.imag)
    if ground == "hill":
        flight = replace(flight, slope_deg=rng.uniform(4, 15), bumps_m=rng.uniform(0, 0.5))
    elif ground == "terraces":
        steps = Terraces(rng.uniform(0.5, 1.4), rng.uniform(5, 9), 1, rng.uniform(0, 360), rng.uniform(0, 2), middle)
        flight = replace(flight, terraces=steps)
    elif ground == "two heights":
        return replace(flight, tall_crop=TallCrop(rng.uniform(0.7, 1.3), middle, rng.uniform(0, 360)))
    elif ground == "trees":
        sites = middle + rng.uniform(-9, 9, (3, 2))
        return replace(flight, trees=tuple(Tree(x, y, rng.uniform(1, 2), rng.uniform(2.5, 4)) for x, y in sites))
    else:
        return flight
    levels = flight.elevation(flight.states[:, :2])
    lift = (levels.mean() + levels.max()) / 2
    route = [replace(point, height=point.height + lift) for point in flight.route]
    return replace(flight, route=route, take_off_m=lift + rng.uniform(-6, 3))
