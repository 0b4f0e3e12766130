"""The holes that the pilot is told to fly again."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests.agronomy.plantings import PX_PER_M, SIZE, block, map_of, turned
from tobaccostream import geometry
from tobaccostream.agronomy import holes
from tobaccostream.records import Shot

SIDE_M = SIZE[0] / PX_PER_M
PLANTED = block(rows=60, places=130)[0]


def flown(corners, planted=PLANTED, degrees=0):
    """Return the map of square looks with these north-west corners, and of the plants that they show."""
    corners = np.array(corners, float)
    shown = ((planted[:, None] > corners) & (planted[:, None] < corners + SIDE_M)).all(2)
    field_map = map_of(turned(planted[shown.any(1)], degrees))
    turn = geometry.similarity(angle=np.radians(degrees))
    to_map = np.array([turn @ geometry.similarity(1 / PX_PER_M, 0, corner) for corner in corners])
    return replace(
        field_map,
        shots=(Shot("flight", 0, 0, SIZE),) * len(corners),
        views=replace(field_map.views[np.zeros(len(corners), int)], to_map=to_map),
        plants=replace(field_map.plants, look=shown[shown.any(1)].argmax(1)),
    )


def leg(west):
    return [(west, north) for north in range(0, 41, 10)]


def missed_m2(field_map):
    return shapely.area(holes.seen_and_missed(field_map)[1]).tolist()


@pytest.mark.parametrize("degrees", np.random.default_rng(0).uniform(0, 360, 3))
def test_a_strip_between_legs_and_an_island_are_holes_and_a_turn_is_not(degrees):
    assert missed_m2(flown([*leg(0), *leg(23)], degrees=degrees)) == pytest.approx([3 * 60], rel=0.05)
    ring = [*leg(0), (20, 0), (20, 40), *leg(40)]
    assert missed_m2(flown(ring, degrees=degrees)) == pytest.approx([20 * 20], rel=0.05)
    assert not missed_m2(flown([*leg(0), *leg(12)], degrees=degrees))
    assert not missed_m2(flown([*leg(0), (10, 40), (20, 40), (30, 40)], degrees=degrees))


def test_the_notches_in_the_outline_of_a_crabwise_pass_are_no_holes():
    assert not missed_m2(flown([(step, step) for step in range(0, 41, 4)]))


def test_ground_away_from_the_crop_is_no_hole():
    assert not missed_m2(flown([*leg(0), *leg(23)], PLANTED[PLANTED[:, 0] < 15]))


def test_the_space_between_stretches_that_are_only_set_side_by_side_is_no_hole():
    field_map = flown([*leg(0), *leg(23)])
    apart = replace(field_map.views, stretch=np.repeat([0, 1], 5), placed=np.zeros(10, bool))
    seen, missed = holes.seen_and_missed(replace(field_map, views=apart))
    assert len(seen) == 2 and not missed
