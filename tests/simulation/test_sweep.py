"""A few seeds of `benchmarks/sweep.py`: some faultless flights, and one with each fault."""

from dataclasses import replace

import pytest

from tobaccostream.simulation import faults, sweep

FAULTY = [2 * (4 * len(faults.FAULTS) + number) + 1 for number in range(len(faults.FAULTS))]


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_a_faultless_flight_is_right_and_called_reliable(seed):
    outcome = sweep.flown(seed)
    assert outcome.faultless and outcome.reliable and not outcome.unmarked_errors, outcome


@pytest.mark.parametrize("seed", FAULTY, ids=[fault.__name__ for fault in faults.FAULTS])
def test_each_figure_of_a_flight_with_a_fault_is_right_or_marked(seed):
    outcome = sweep.flown(seed)
    assert not outcome.faultless and not outcome.unmarked_errors, outcome


def test_the_sweep_sees_a_map_that_is_too_small_shifted_or_short_of_plants():
    footage = sweep.footage_of(2)[1]
    survey = sweep.surveyed(footage)
    field_map = survey.field_map
    plants = replace(field_map.plants, xy=field_map.plants.xy * 0.95 + (4, 0))[: int(0.9 * survey.count)]
    errors = sweep.errors(replace(survey, field_map=replace(field_map, plants=plants)), footage)
    assert errors == pytest.approx({"count": -0.1, "metres": 0.11, "position": 4}, rel=0.3)
