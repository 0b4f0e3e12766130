"""What goes wrong between the field and the count. Each fault turns a scenario into what a count would be given."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tobaccostream.records import Detections, Look, Outage, Stated, Texture
from tobaccostream.simulation import keypoints, scenarios, scripted, telemetry
from tobaccostream.simulation.flight import Flight, Waypoint
from tobaccostream.simulation.scenarios import Scenario

FEET = 3.281  # in a metre
NAME = "flight"


@dataclass(frozen=True)
class Footage:
    """A look's index stays its frame of the true flight, whatever is done to its time."""

    scenario: Scenario
    looks: list[Look]
    records: np.ndarray | None
    stated: Stated
    flights: dict[str, Flight]
    owed: list[Look]  # the looks whose plants the count owes, lost ones too
    outages: tuple[Outage, ...] = ()

    def retimed(self, looks: list[Look], start_s: float, speed: float) -> "Footage":
        """Return some of the looks on another clock, with the whole recording's telemetry."""
        moved = [replace(look, shot=replace(look.shot, time_s=(look.shot.time_s - start_s) / speed)) for look in looks]
        return replace(self, looks=moved, owed=looks).beside(self.records)

    def beside(self, records: np.ndarray | None) -> "Footage":
        assert records is not None
        return replace(self, looks=list(telemetry.joined(self.looks, records)), records=records)


def filmed(scenario: Scenario) -> Footage:
    flight, script = scenario.flight, scenario.script
    looks = list(scripted.looks(scenario.planting, flight, script, flight.seed))
    records = telemetry.records(flight, script.dialect) if script.telemetry else None
    return Footage(scenario, looks, records, scenario.stated, {NAME: flight}, looks)


def _with_gps(rng: np.random.Generator) -> Scenario:
    return scenarios.scenario(rng, {name: scenarios.DRONES[name] for name in scenarios.DIALECTS})


def _zoomed(scenario: Scenario, zoom: float) -> Scenario:
    """Fly higher with a zoom, so that the pictures overlap as before."""
    flight = scenario.flight
    rise = _height(scenario) * (zoom - 1)
    route = [replace(point, height=point.height + rise) for point in flight.route]
    return replace(scenario, flight=replace(flight, route=route, zoom=zoom))


def _height(scenario: Scenario) -> float:
    """Return the usual height above the crop, as a careful user would give it."""
    states = scenario.flight.states
    return float(np.median(states[:, 2] - scenario.flight.elevation(states[:, :2]))) - scenario.flight.canopy_m


def none(rng: np.random.Generator) -> Footage:
    return filmed(scenarios.scenario(rng))


def trimmed(rng: np.random.Generator) -> Footage:
    footage = filmed(_with_gps(rng))
    start_s, end_s = rng.uniform(1, 3.5), footage.looks[-1].shot.time_s - rng.choice([0, rng.uniform(1, 2)])
    kept = [look for look in footage.looks if start_s <= look.shot.time_s <= end_s] or footage.looks[-1:]
    return footage.retimed(kept, kept[0].shot.time_s, 1)


def other_speed(rng: np.random.Generator) -> Footage:
    footage = filmed(_with_gps(rng))
    return footage.retimed(footage.looks, 0, rng.choice([0.5, 1.5, 2, 2, 4, rng.uniform(1.1, 3)]))


def other_telemetry(rng: np.random.Generator) -> Footage:
    footage, other = filmed(_with_gps(rng)), _with_gps(rng)
    return footage.beside(telemetry.records(replace(other.flight, gps_shift_m=(60, -40)), other.script.dialect))


def other_take_off(rng: np.random.Generator) -> Footage:
    scenario = _with_gps(rng)
    level_m = scenario.flight.take_off_m + rng.choice([-rng.uniform(1, 8), rng.uniform(1, 4)])
    return filmed(replace(scenario, flight=replace(scenario.flight, take_off_m=level_m)))


def coarse_gps(rng: np.random.Generator) -> Footage:
    """Give cues once a second, to four or five decimals, and often a take-off that is not level with the field."""
    footage = other_take_off(rng) if rng.random() < 0.6 else filmed(_with_gps(rng))
    dialect = replace(telemetry.COARSE, decimals=int(rng.choice([4, 4, 5])))
    return footage.beside(telemetry.records(footage.scenario.flight, dialect))


def zoom(rng: np.random.Generator) -> Footage:
    return filmed(_zoomed(_with_gps(rng), rng.choice([2, rng.uniform(1.15, 2)])))


def height_alone(rng: np.random.Generator) -> Footage:
    scenario = _zoomed(scenarios.scenario(rng, {"none": 1}), rng.choice([1, 1.3, 2]))
    return filmed(replace(scenario, stated=Stated(height_m=round(_height(scenario)))))


def height_in_feet(rng: np.random.Generator) -> Footage:
    scenario = scenarios.scenario(rng)
    return filmed(replace(scenario, stated=replace(scenario.stated, height_m=round(FEET * _height(scenario)))))


def untied_look(rng: np.random.Generator) -> Footage:
    """Add a photo from a corner of the field, with a position and no heading."""
    footage = filmed(_with_gps(rng))
    scenario, corner = footage.scenario, rng.choice([5.0, scenarios.SIDE_M - 5], 2)
    point = Waypoint(corner[0], corner[1], scenario.flight.elevation(corner) + rng.uniform(4, 6), rng.uniform(0, 360))
    hover = replace(scenario.flight, route=[point])
    photo = next(scripted.looks(scenario.planting, hover, replace(scenario.script, source="photo"), hover.seed + 1))
    photo = replace(photo, shot=replace(photo.shot, fix=replace(photo.shot.fix, yaw_deg=np.nan)))
    looks = [*footage.looks, photo]
    return replace(footage, looks=looks, owed=looks, flights={**footage.flights, "photo": hover})


def blank(rng: np.random.Generator) -> Footage:
    footage = none(rng)
    start_s = rng.uniform(0.2, 0.8) * footage.looks[-1].shot.time_s
    end_s = start_s + rng.uniform(1, 4)
    kept = [look for look in footage.looks if not start_s < look.shot.time_s < end_s]
    end_s = end_s if end_s < footage.looks[-1].shot.time_s else np.inf
    return replace(footage, looks=kept, outages=(Outage(NAME, start_s, end_s, "The picture was blank"),))


def glitches(rng: np.random.Generator) -> Footage:
    """Garble a few looks in a row: their keypoints are noise, and no plant is found in them."""
    footage = none(rng)
    looks, first = list(footage.looks), int(rng.uniform(0.2, 0.7) * len(footage.looks)) + 1
    for number in range(first, min(first + int(rng.integers(1, 6)), len(looks))):
        texture = _noise(300, (0, 0), scenarios.SIZE, rng)
        looks[number] = replace(looks[number], found=Detections(), texture=texture)
    return replace(footage, looks=looks)


def passer_by(rng: np.random.Generator) -> Footage:
    """Move a thing with 20 keypoints across the pictures, as a tractor or a shadow would. Often, the camera hovers."""
    scenario = scenarios.scenario(rng, {"none": 1})
    if rng.random() < 0.6:
        route = [replace(scenario.flight.route[0], wait_s=4)]
        scenario = replace(scenario, route="hover", flight=replace(scenario.flight, route=route))
    footage, thing = filmed(scenario), _noise(20, (100, 300), (400, 600), rng)
    step = np.array([rng.uniform(20, 70), rng.uniform(-10, 10)], np.float32)
    looks = [
        replace(look, texture=look.texture + replace(thing, points=thing.points + step * (number % 20)))
        for number, look in enumerate(footage.looks)
    ]
    return replace(footage, looks=looks)


def _noise(count: int, low: tuple[int, int], high: tuple[int, int], rng: np.random.Generator) -> Texture:
    points = rng.uniform(low, high, (count, 2)).astype(np.float32)
    return Texture(points, rng.integers(0, 256, (count, keypoints.BYTES), np.uint8))


FAULTS: tuple[Callable[[np.random.Generator], Footage], ...] = (
    trimmed,
    other_speed,
    other_telemetry,
    other_take_off,
    coarse_gps,
    zoom,
    height_alone,
    height_in_feet,
    untied_look,
    blank,
    glitches,
    passer_by,
)
