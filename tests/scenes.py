"""Scripted flights for the tests that need no pictures."""

import numpy as np

from tobaccostream.agronomy import assessment
from tobaccostream.mapping import flight as whole_flight
from tobaccostream.records import Run, Stated
from tobaccostream.simulation import scoring, scripted


def mapped(looks, height_m=None, row_spacing_m=None, **evidence):
    return whole_flight.mapped(looks, stated=Stated(height_m, row_spacing_m), **evidence)


def flown(planting, flight, **script):
    """Return the map of a scripted flight, and its score."""
    looks = list(scripted.looks(planting, flight, scripted.Script(**script)))
    field_map = mapped(looks)
    return field_map, scored(field_map, planting, {"flight": flight}, looks)


def scored(field_map, planting, flights, looks):
    due = np.zeros(len(planting.plants), bool)
    for name, flight in flights.items():
        frames = [look.shot.index for look in looks if look.shot.source == name]
        due |= scoring.owed(flight, planting.plants, planting.diameters, frames)
    return scoring.score(field_map, field_map.plants, flights, planting.plants, due)


def assessed(field_map, **run):
    return assessment.assess(field_map, Run(["flight"], **run))
