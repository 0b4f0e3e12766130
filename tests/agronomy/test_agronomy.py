import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests.scenes import assessed, flown, mapped
from tobaccostream.agronomy import assessment, corrections, numbering, rows, sightings
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.outputs import wording
from tobaccostream.simulation import field, scoring, scripted
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE, Flight, Waypoint, legs

FIELD = field.plant((46, 46), seed=6, bend_m=1.2)
SURVEY = Flight(legs((12, 10), 4, 7, 24, 10), speed=4)
TRUE_DENSITY = 0.95 * 10_000 / (1.1 * 0.55)


@pytest.fixture(scope="module")
def placed():
    return flown(FIELD, SURVEY, every=16, telemetry=True)[0]


def box(west, south, east, north):
    (lat0, lon0), (lat1, lon1) = HOME + np.array([[south, west], [north, east]]) / METRES_PER_DEGREE
    return shapely.box(lon0, lat0, lon1, lat1).wkt


@pytest.mark.parametrize(
    "flight",
    [
        SURVEY,
        replace(SURVEY, route=legs((12, 10), 4, 7, 24, 21), slope_deg=18, bumps_m=0.4, take_off_m=-3),
        replace(SURVEY, route=legs((14, 8), 3, 7, 20, 9, tilt_deg=30)),
    ],
    ids=["flat", "hill with a misleading height", "tilted"],
)
def test_spacing_density_gaps_and_position(flight):
    field_map = flown(FIELD, flight, every=16, telemetry=True)[0]
    survey = assessed(field_map)
    assert survey.summary["row_spacing_m"] == pytest.approx(1.1, rel=0.04)
    assert survey.summary["plant_spacing_m"] == pytest.approx(0.55, rel=0.04)
    assert survey.summary["plants_per_ha"] == pytest.approx(TRUE_DENSITY, rel=0.06)
    assert survey.summary["plants_per_mu"] == pytest.approx(survey.summary["plants_per_ha"] / 15, abs=1)
    due = scoring.owed(flight, FIELD.gaps, np.full(len(FIELD.gaps), 1.6))
    assert scoring.score(field_map, survey.gaps, {"flight": flight}, FIELD.gaps, due).f1 > 0.93
    some = survey.plants[::20]
    true = [flight.to_ground(field_map.shots[n].index, (b[:2] + b[2:]) / 2, 0.2) for n, b in zip(some.look, some.box)]
    assert np.median(np.linalg.norm(((some.degrees - HOME) * METRES_PER_DEGREE)[:, ::-1] - true, axis=1)) < 1.3


def test_without_a_scale_no_metres_are_invented():
    looks = list(scripted.looks(FIELD, SURVEY, scripted.Script(16)))
    field_map = mapped(looks)
    summary = assessed(field_map).summary
    assert summary["stand_percent"] == pytest.approx(95, abs=1.5)
    assert {summary[key] for key in summary if key.endswith(("_m", "_ha", "_mu", "_acre"))} == {None}
    for scaled in (mapped(looks, row_spacing_m=1.1), mapped(looks, height_m=9.8)):
        survey = assessed(scaled)
        assert survey.summary["plant_spacing_m"] == pytest.approx(0.55, rel=0.03)
        assert np.isnan(survey.plants.degrees).all()


@pytest.mark.parametrize("seed", range(4))
def test_rows_and_gaps_are_found_at_any_heading(seed):
    rng = np.random.default_rng(seed)
    planting = field.plant((30, 30), seed, heading_deg=rng.uniform(0, 180), bend_m=seed, missing=0.04 + 0.04 * seed)
    found = rows.find(planting.plants)
    inner = planting.gaps[(abs(planting.gaps - 15) < 12).all(1)]
    gaps = found.xy[found.empty]
    assert (Neighbours(gaps).nearest(inner)[0] < 0.22).mean() > 0.96
    assert (Neighbours(planting.gaps).nearest(gaps)[0] < 0.22).mean() > 0.96
    numbered = numbering.in_walking_order(found)
    assert numbered.planting.max() == 0
    first, last = rows.ends_of(numbered.row)
    middles = numbered.xy[(first + last) // 2][last - first > 30]
    assert np.median(np.linalg.norm(np.diff(middles, axis=0), axis=1)) < 2


def test_scattered_points_have_no_rows():
    assert not any(len(rows.find(np.random.default_rng(n).uniform(0, 20, (30 * n, 2)))) for n in range(2, 30))


def test_a_road_along_the_rows_is_not_planted_area():
    planting = field.plant((40, 40), seed=2, heading_deg=0)
    kept = abs(planting.plants[:, 0] - 20) > 2.5
    planting = replace(planting, plants=planting.plants[kept], diameters=planting.diameters[kept])
    summary = assessed(flown(planting, Flight(legs((12, 10), 3, 8, 20, 10), 4), every=16, telemetry=True)[0]).summary
    assert summary["plants_per_ha"] == pytest.approx(TRUE_DENSITY, rel=0.06)
    assert len(summary["blocks"]) == 2 and sum(block["count"] for block in summary["blocks"]) == summary["count"]
    assert sum(row["count"] for row in summary["rows"]) >= 0.99 * summary["count"]


def test_a_boundary_counts_each_plot_and_lists_the_neighbour_apart(placed):
    survey = assessed(placed, plots=[("near", box(10, 10, 20, 30)), ("half flown", box(25, 28, 35, 48))])
    near, half = survey.summary["plots"]
    assert near["count"] == pytest.approx(TRUE_DENSITY * 0.02, rel=0.06) and near["missed_share"] == 0
    assert half["missed_share"] == pytest.approx(0.5, abs=0.1) and not survey.reliable
    assert survey.count == near["count"] + half["count"] == len(placed.plants) - len(survey.outside)
    assert set(survey.gaps.plot) == {"near", "half flown"}


def test_a_ground_count_gives_the_papers_figures(placed):
    summary = assessed(placed, expected=2 * len(placed.plants)).summary
    assert (summary["relative_error"], summary["accuracy"]) == (-0.5, 0.5)
    assert "accuracy" not in wording.closing(assessed(placed, expected=len(placed.plants) // 3).summary)
    json.dumps(summary, allow_nan=False)


def test_corrections_change_the_count_and_can_be_undone(placed):
    first = assessed(placed)
    middle = first.plants.id[np.argmin(np.linalg.norm(first.plants.xy - first.plants.xy.mean(0), axis=1))]
    rejected = assessment.assess(placed, corrections.rejecting(first, middle))
    assert (rejected.count, len(rejected.gaps)) == (first.count - 1, len(first.gaps) + 1)
    filled = assessment.assess(placed, corrections.filling(rejected, rejected.gaps.id[0]))
    assert (filled.count, len(filled.gaps)) == (first.count, len(first.gaps))
    assert filled.plants.id.max() == first.plants.id.max() + 1
    assert assessment.assess(placed, corrections.undoing(filled)).count == rejected.count


def test_a_hover_is_placed_by_height_and_compass():
    flight = Flight([Waypoint(20, 20, 10, yaw_deg=70, wait_s=1)], 1)
    survey = assessed(flown(FIELD, flight, every=99, telemetry=True)[0])
    assert survey.summary["row_spacing_m"] == pytest.approx(1.1, rel=0.05)
    shot, plant = survey.field_map.shots[survey.plants.look[0]], survey.plants[[0]]
    true = flight.to_ground(shot.index, (plant.box[0, :2] + plant.box[0, 2:]) / 2, 0.2)
    assert np.linalg.norm(((plant.degrees[0] - HOME) * METRES_PER_DEGREE)[::-1] - true) < 1.5


def test_rounding_errors_do_not_choose_the_picture_of_a_gap(counted):
    field_map, xy = counted[0].field_map, counted[0].gaps.xy
    shown = [sightings.of_gaps(field_map, xy + error)[0] for error in (-1e-6, 1e-6)]
    assert (
        len(xy) and np.allclose(shown[0].box, shown[1].box, atol=0.01) and np.array_equal(shown[0].look, shown[1].look)
    )
