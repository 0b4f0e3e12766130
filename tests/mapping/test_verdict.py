import numpy as np
import pytest

from tobaccostream.mapping import verdict

STEP, GAP = 0.5, (2.2, 3.0)


def kept(width, *candidates):
    """Return which candidates (x, y, share of the crop's width, confidence) count, among sure rows with one gap."""
    crop = np.array([(1.1 * row, STEP * place) for row in range(6) for place in range(14)])
    crop = crop[np.linalg.norm(crop - GAP, axis=1) > 0.1]
    crop += np.random.default_rng(0).normal(0, 0.01, crop.shape)
    table = np.vstack([np.c_[crop, np.tile([1, 0.8], (len(crop), 1))], candidates])
    accepted = verdict.accepted(table[:, :2], table[:, 2] * width, table[:, 3])
    assert accepted[: len(crop)].all()
    return accepted[len(crop) :].tolist()


@pytest.mark.parametrize(("width", "is_plant"), [(0.3, True), (0.8, False)], ids=["open rows", "closed rows"])
def test_a_faint_find_in_a_gap_is_a_stunted_plant_unless_its_neighbours_leaves_reach_there(width, is_plant):
    assert kept(width, (*GAP, 0.6, 0.33)) == [is_plant]


def test_two_faint_finds_do_not_share_one_place():
    assert kept(0.3, (2.2, 2.97, 0.6, 0.31), (2.2, 3.05, 0.6, 0.35)) == [False, True]


def test_weeds_between_the_rows_do_not_vouch_for_each_other():
    assert kept(0.3, *[(2.75, y, 0.8, 0.65) for y in (1, 2.7, 4.4)]) == [False] * 3


@pytest.mark.parametrize(("confidence", "is_plant"), [(0.62, True), (0.45, False)])
def test_a_small_plant_at_a_rows_end_counts_if_the_detector_is_fairly_sure(confidence, is_plant):
    assert kept(0.3, (2.2, 7, 0.55, confidence)) == [is_plant]


@pytest.mark.parametrize(("width", "confidence", "is_plant"), [(1, 0.66, True), (1, 0.5, False), (0.6, 0.66, False)])
def test_two_plants_left_of_a_row_count_if_they_are_like_the_crop(width, confidence, is_plant):
    assert kept(0.3, *[(6.6, y, width, confidence) for y in (3, 3.5)]) == [is_plant] * 2


def kept_beside_a_grown_crop(*candidates):
    """Return which candidates (x, y, confidence) count, between sure grown rows and three rows of transplants."""
    grown = [(1.1 * row, STEP * place, 0.5, 0.88) for row in range(-9, 0) for place in range(20)]
    young = [(1.1 * row, STEP * place, 0.15, 0.7) for row in (1, 2, 3) for place in range(20)]
    table = np.array([*grown, *young, *((x, y, 0.15, confidence) for x, y, confidence in candidates)])
    table[:, :2] += np.random.default_rng(0).normal(0, 0.01, (len(table), 2))
    accepted = verdict.accepted(table[:, :2], table[:, 2], table[:, 3])
    assert accepted[: -len(candidates)].all()
    return accepted[-len(candidates) :].tolist()


def test_the_row_of_transplants_next_to_a_grown_crop_is_no_row_of_weeds():
    assert all(kept_beside_a_grown_crop(*[(0, STEP * place, 0.5) for place in range(20)]))


@pytest.mark.parametrize(
    "weeds",
    [[(0, y) for y in (1, 1.7, 2.05, 3.3, 4)], [(9, STEP * place) for place in range(6)]],
    ids=["out of step", "far from the plot"],
)
def test_weeds_in_a_line_are_no_transplants(weeds):
    assert not any(kept_beside_a_grown_crop(*[(x, y, 0.5) for x, y in weeds]))
