"""Count a seed's scripted flight, and hold what is said of it against the truth. Odd seeds have a fault."""

from dataclasses import dataclass

import numpy as np

from tobaccostream.agronomy import assessment
from tobaccostream.mapping import earth
from tobaccostream.mapping.flight import mapped
from tobaccostream.records import FieldMap, Run, Survey
from tobaccostream.simulation import faults, scoring
from tobaccostream.simulation.faults import Footage
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE

ALLOWED = {"count": 0.02, "metres": 0.07, "position": 3}  # shares of the count and of the density, and metres
LEAST_PLANTS = 10  # in a stretch, to measure its scale by


@dataclass(frozen=True)
class Outcome:
    seed: int
    fault: str
    scenario: str
    errors: dict[str, float]  # of the figures that were stated, under the names of ALLOWED
    marked: list[str]  # figures
    reasons: list[str]

    @property
    def reliable(self) -> bool:
        return not self.reasons

    @property
    def faultless(self) -> bool:
        return self.fault == faults.none.__name__

    @property
    def unmarked_errors(self) -> list[str]:
        """The figures that are wrong and have no mark of their own."""
        return [name for name, error in self.errors.items() if abs(error) > ALLOWED[name] and name not in self.marked]

    def __str__(self) -> str:
        forms = {"count": "count {:+.1%}", "metres": "density {:+.1%}", "position": "position {:.1f} m"}
        errors = ", ".join(forms[name].format(error) for name, error in self.errors.items())
        return f"seed {self.seed}: fault {self.fault}; {self.scenario}; {errors}"


def footage_of(seed: int) -> tuple[str, Footage]:
    fault = faults.FAULTS[seed // 2 % len(faults.FAULTS)] if seed % 2 else faults.none
    return fault.__name__, fault(np.random.default_rng(seed))


def surveyed(footage: Footage) -> Survey:
    telemetry = {} if footage.records is None else {faults.NAME: footage.records}
    field_map = mapped(footage.looks, telemetry, footage.stated, footage.outages)
    return assessment.assess(field_map, Run(list(footage.flights)))


def flown(seed: int) -> Outcome:
    fault, footage = footage_of(seed)
    survey = surveyed(footage)
    marked, reasons = survey.summary["unreliable_figures"], survey.summary["unreliable_because"]
    return Outcome(seed, fault, str(footage.scenario), errors(survey, footage), marked, reasons)


def errors(survey: Survey, footage: Footage) -> dict[str, float]:
    """Return the error of the count, and those of the density and the median position if they are stated."""
    field_map, planting = survey.field_map, footage.scenario.planting
    plants, due = field_map.plants, _owed(footage, planting.plants, planting.diameters)
    found = {"count": scoring.score(field_map, plants, dict(footage.flights), planting.plants, due).error}
    distance, nearest = scoring.identified(field_map, plants, dict(footage.flights), planting.plants)
    known, true_xy = distance < scoring.SAME_M, planting.plants[nearest]

    if field_map.scale_from and known.any():
        found["metres"] = 1 / _area_ratio(field_map, known, true_xy) - 1
        # Banks and trees leave it open which ground is planted. Elsewhere, the stated density must hold too.
        flight, density = footage.scenario.flight, survey.summary["plants_per_ha"]
        if density and not (flight.terraces or flight.trees):
            empty = _owed(footage, planting.gaps, np.full(len(planting.gaps), np.median(planting.diameters)))
            true_density = due.sum() / (due.sum() + empty.sum()) * 10_000 / footage.scenario.cell_m2
            found["metres"] = max(found["metres"], density / true_density - 1, key=abs)

    xy = ((earth.degrees_of(field_map, plants) - HOME) * METRES_PER_DEGREE)[:, ::-1]
    if (placed := known & np.isfinite(xy).all(1)).any():
        found["position"] = float(np.median(np.linalg.norm(xy - true_xy, axis=1)[placed]))
    return found


def _owed(footage: Footage, xy: np.ndarray, diameters: np.ndarray) -> np.ndarray:
    due = np.zeros(len(xy), bool)
    for name, flight in footage.flights.items():
        due |= scoring.owed(
            flight, xy, diameters, [each.shot.index for each in footage.owed if each.shot.source == name]
        )
    return due


def _area_ratio(field_map: FieldMap, known: np.ndarray, true_xy: np.ndarray) -> float:
    """Return how many times too large the map makes the ground, over all its plants."""
    stretch, ratios, weights = field_map.views.stretch[field_map.plants.look], [], []
    for number in np.unique(stretch[known]):
        own = known & (stretch == number)
        if own.sum() >= LEAST_PLANTS:
            affine = np.linalg.lstsq(np.c_[true_xy[own], np.ones(own.sum())], field_map.plants.xy[own])[0]
            ratios.append(abs(np.linalg.det(affine[:2])))
            weights.append(own.sum())
    return float(np.average(ratios, weights=weights)) if ratios else 1
