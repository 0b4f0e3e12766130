import numpy as np
import pytest

from tobaccostream import geometry
from tobaccostream.geometry import coverage, neighbours
from tobaccostream.geometry.stations import Stations

seeds = pytest.mark.parametrize("seed", range(8))


def some(rng, barrel=0.0):
    return Stations(rng.uniform(-1, 1, (5, 9)) * (9, 9, 2, 3, 0.6, 0.2, 0.2, 0.2, 1), barrel)


@seeds
def test_a_point_of_the_ground_is_seen_where_it_was_looked_for(seed):
    rng = np.random.default_rng(seed)
    stations, tangents = some(rng, 0.05), rng.uniform(-0.5, 0.5, (5, 20, 2))
    rays = stations.to_ground(tangents)
    assert rays @ stations.plane == pytest.approx(1)
    assert stations.bent(stations.sight(stations.place + rays)[0]) == pytest.approx(tangents, abs=1e-4)


@seeds
def test_the_transform_to_the_map_agrees_with_the_rays(seed):
    rng = np.random.default_rng(seed)
    stations, tangents = some(rng), rng.uniform(-0.5, 0.5, (5, 20, 2))
    landed = [geometry.project(*each) for each in zip(stations.to_map(), tangents)]
    assert np.array(landed) == pytest.approx((stations.place + stations.to_ground(tangents))[..., :2])


@seeds
def test_leaning_the_whole_changes_nothing_that_a_camera_sees(seed):
    rng = np.random.default_rng(seed)
    stations, tangents = some(rng), rng.uniform(-0.4, 0.4, (5, 20, 2))

    def seen_by_the_next(each):
        return each[np.roll(np.arange(5), 1)].sight(each.place + each.to_ground(tangents))[0]

    leant = stations.leant(rng.uniform(-0.2, 0.2, (1, 2)))
    ahead = abs(seen_by_the_next(stations)).max(2) < 2
    assert seen_by_the_next(leant)[ahead] == pytest.approx(seen_by_the_next(stations)[ahead])
    assert not np.allclose(leant.axes, stations.axes)


@seeds
def test_an_outline_carried_on_keeps_its_speed_and_its_turn(seed):
    rng = np.random.default_rng(seed)
    outline, angle, shift = geometry.corners((16, 9)) - (8, 4.5), rng.uniform(-0.5, 0.5), rng.normal(0, 3, 2)
    first, second, fourth = (geometry.project(geometry.similarity(1, n * angle, n * shift), outline) for n in (0, 1, 3))
    assert coverage.carried_on(first, second, 2) == pytest.approx(fourth)
    assert coverage.outlines_between(first, fourth, np.array([1 / 3]))[0] == pytest.approx(second)


@seeds
def test_spread_points_leave_no_place_further_than_they_are_apart(seed):
    points = np.random.default_rng(seed).normal(0, 1, (200, 2))
    chosen = points[neighbours.spread(points, 12)]
    assert neighbours.Neighbours(chosen).nearest(points)[0].max() <= neighbours.spacing(chosen).min() + 1e-6
