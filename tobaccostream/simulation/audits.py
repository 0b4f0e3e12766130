"""Audit scripted flights whose counts have a known fault, with a checker who knows the true field."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy import assessment
from tobaccostream.agronomy.audit import cells, drawing, estimating
from tobaccostream.agronomy.audit.framing import Framer
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.mapping.flight import mapped
from tobaccostream.records import FieldMap, Places, Run
from tobaccostream.simulation import field, scripted
from tobaccostream.simulation.flight import Flight, legs

FAULTS = ("right", "1% short", "5% short", "30% short in patches", "last row missed", "5% doubled")
MARGIN_M, LEG_M, HEIGHT_M = 4, 7, 12
PATCHES = 6


@cache
def surveyed(side_m: int, seed: int) -> tuple[FieldMap, Flight, np.ndarray]:
    """Return the map of a square field on a bumpy slope with bare ground all round, its flight, and the true plants."""
    crop, whole_m = field.plant((side_m, side_m), seed, heading_deg=0), side_m + 6 * MARGIN_M
    planting = field.Planting((whole_m, whole_m), crop.plants + 3 * MARGIN_M, crop.diameters, crop.gaps + 3 * MARGIN_M)
    route = legs((3 * MARGIN_M + 3, 3 * MARGIN_M), round((side_m - 6) / LEG_M) + 1, LEG_M, side_m, HEIGHT_M + 2)
    flight = Flight(route, speed=4, slope_deg=4, bumps_m=0.3, seed=seed)
    return mapped(scripted.looks(planting, flight, scripted.Script(every=24))), flight, planting.plants


def with_fault(plants: Places, fault: str, rng: np.random.Generator) -> Places:
    """Nothing gives the fault away: the wrong plants are as confident as the rest."""
    share = {"1% short": 0.01, "5% short": 0.05, "30% short in patches": 0.3, "5% doubled": 0.05}.get(fault, 0)
    order = rng.permutation(len(plants))
    if fault == "30% short in patches":
        order = np.argsort(Neighbours(plants.xy[order[:PATCHES]]).nearest(plants.xy)[0][:, 0])
    chosen = order[: round(share * len(plants))]
    if fault == "last row missed":
        chosen = np.flatnonzero(plants.xy[:, 0] < plants.xy[:, 0].min() + 2 * np.median(plants.diameter))
    if fault != "5% doubled":
        return plants[np.delete(np.arange(len(plants)), chosen)]
    twins = plants[chosen]
    apart = rng.normal(0, 0.3, twins.xy.shape) * twins.diameter[:, None]
    return plants + replace(twins, id=plants.id.max() + 1 + np.arange(len(twins)), xy=twins.xy + apart)


def audits(fault: str, side_m: int, field_seed: int, draws: int, rounds: int = 1) -> Iterator[dict[str, Any]]:
    """Yield the figures of so many audits of one faulty count, each with the `count` and the `truth`."""
    right, flight, truth = surveyed(side_m, field_seed)
    field_map = replace(right, plants=with_fault(right.plants, fault, np.random.default_rng(field_seed)))
    survey = assessment.assess(field_map, Run(["flight"]))
    divided = cells.divide(survey)
    framer = Framer(field_map, divided)

    @cache
    def in_look(look: int) -> np.ndarray:
        return flight.to_picture(field_map.shots[look].index, truth, flight.canopy_m)[0]

    @cache
    def check(look: int, outline: shapely.Geometry) -> int:
        return int(shapely.contains_xy(outline, in_look(look)).sum())

    for seed in range(field_seed * draws, (field_seed + 1) * draws):
        drawn, framed = drawing.draw(divided, framer, seed, rounds)
        found = estimating.figures(drawn, [check(each.look, each.outline) for each in framed], survey.count)
        yield found | {"count": survey.count, "truth": len(truth), "drawn": sum(each.counted for each in drawn)}
