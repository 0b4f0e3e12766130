"""The stand of a plot of 20 rows by 39 places, 22 m by 19.5 m."""

from dataclasses import replace

import numpy as np
import pytest

from tests.agronomy.plantings import PX_PER_M, block, map_of, outline, surveyed, turned
from tobaccostream.agronomy import assessment, corrections
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours

XY, ROW, PLACE = block()
PLOT = {"plot": outline(0, 0, 22, 19.5)}
LOSSES = {
    "none": ROW < 0,
    "the middle of every row": abs(PLACE - 19.5) < 9,
    "one end": PLACE >= 26,
    "three rows": abs(ROW - 8) <= 1,
    "one row": ROW == 8,
    "five rows at the side": ROW < 5,
    "a band six plants wide": abs(PLACE - 14.5) < 3,
    "a corner": (ROW < 8) & (PLACE < 16),
    "a round patch": np.hypot(*(XY - (9, 9)).T) < 4.5,
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("headland", "off_m"), [(0, 0), (0, 1.5), (-0.3, 1.5), (1, 1.5), (1.9, 1.5)])
def test_the_stand_and_the_count_wherever_the_boundary_lies(loss, headland, off_m):
    rng = np.random.default_rng([len(loss), round(10 * headland) + 9])
    heading, off = rng.uniform(0, 360), turned([[off_m, 0]], rng.uniform(0, 360))[0]
    alive = ~LOSSES[loss] & (rng.random(len(XY)) > 0.04)
    plot = outline(-headland, -headland, 22 + headland, 19.5 + headland, heading, off)
    survey = surveyed(map_of(turned(XY[alive], heading)), {"plot": plot})
    (own,) = survey.summary["plots"]
    assert own["count"] == pytest.approx(alive.sum(), rel=0.005)
    assert own["stand_percent"] == survey.summary["stand_percent"] == pytest.approx(100 * alive.mean(), abs=2.5)
    assert own["bare_ha"] == pytest.approx(LOSSES[loss].sum() * 0.55e-4, abs=0.002)
    assert own["moved_m"] == pytest.approx(off_m, abs=0.4)
    assert survey.summary["warnings"] == [] and own["reliable"] and not own["plants_in_doubt"]


@pytest.mark.parametrize("margins", [(0, 2, 0, 2), (2, 0, 0, 0), (0, 0, 0, 2), (2, 1, 0, 2), (1, 2, 1, 2)])
def test_headlands_of_unequal_width_are_no_loss(margins):
    plot = outline(*np.add((0, 0, 22, 19.5), np.multiply(margins, (-1, -1, 1, 1))), off=(0.5, -0.5))
    summary = surveyed(map_of(XY), {"plot": plot}).summary
    assert (summary["count"], summary["stand_percent"], summary["bare_areas"]) == (780, 100, [])


@pytest.mark.parametrize(("lost", "everywhere"), [(0.3, True), (0.5, True), (0.85, False), (0.95, False)])
@pytest.mark.parametrize("seed", range(3))
def test_a_thin_stand_and_a_flood_with_survivors(lost, everywhere, seed):
    alive = (np.random.default_rng(seed).random(len(XY)) > lost) | (~np.bool_(everywhere) & (PLACE < 18))
    summary = surveyed(map_of(XY[alive]), PLOT).summary
    assert summary["count"] == alive.sum()
    assert summary["stand_percent"] == pytest.approx(100 * alive.mean(), abs=3)


@pytest.mark.parametrize("loss", ["the middle of every row", "three rows", "a band six plants wide"])
def test_without_a_boundary_a_band_is_stated_both_ways(loss):
    survey = surveyed(map_of(turned(XY[~LOSSES[loss]], 25)))
    summary, true = survey.summary, 100 - 100 * LOSSES[loss].mean()
    assert (summary["stand_percent"], len(survey.gaps), survey.reliable) == (100, 0, True)
    assert summary["stand_if_lost_percent"] == pytest.approx(true, abs=2)
    assert f"{summary['stand_if_lost_percent']}% if it is a loss" in summary["warnings"][0]
    lost = assessment.assess(survey.field_map, corrections.marking_loss(survey, 1)).summary
    assert lost["stand_percent"] == summary["stand_if_lost_percent"] and not lost["warnings"]


def test_without_a_boundary_a_patch_with_crop_all_round_is_a_loss_and_a_corner_is_the_fields_shape():
    patch = surveyed(map_of(XY[~LOSSES["a round patch"]])).summary
    assert patch["bare_places"] == pytest.approx(LOSSES["a round patch"].sum(), rel=0.12)
    assert surveyed(map_of(XY[~LOSSES["a corner"]])).summary["bare_areas"] == []


@pytest.mark.parametrize(("width", "slant"), [(0.25, 0), (0.6, 0), (1.2, 0.5)])
def test_a_bund_or_a_path_is_no_row_of_gaps(width, slant):
    xy = block(stagger=0)[0]
    survey = surveyed(map_of(xy[abs(xy[:, 1] - 9.75 - slant * (xy[:, 0] - 11)) > width]))
    assert not len(survey.gaps) and [each["kind"] for each in survey.summary["bare_areas"]] == ["in doubt"]
    assert len(survey.summary["blocks"]) == 2 and survey.summary["row_count"] == 20


@pytest.mark.parametrize("rows", [6, 13, 20])
@pytest.mark.parametrize("off", [(0, 0), (-1.5, 0), (0, 1.5), (1.5, 0)])
def test_dead_rows_at_the_side_are_not_split_into_two_headlands(rows, off):
    plot = outline(0, 0, rows * 1.1, 19.5, off=off)
    summary = surveyed(map_of(XY[(ROW >= 3) & (rows > ROW)]), {"plot": plot}).summary
    is_hidden = off[0] > 1  # the outline as drawn has 1.5 m to spare on each side
    stand = summary["stand_if_lost_percent" if is_hidden else "stand_percent"]
    assert stand == pytest.approx(100 - 300 / rows, abs=3)
    assert summary["unreliable_figures"] == ["stand"] and not summary["plots"][0]["reliable"]


def test_an_end_that_may_be_headland_or_loss_marks_the_stand_until_it_is_reviewed():
    survey = surveyed(map_of(XY[PLACE >= 7]), PLOT)
    assert "100% if it is headland, and 82% if it was planted" in survey.summary["unreliable_because"][0]
    for marking, stand in ((corrections.marking_loss, 82), (corrections.marking_track, 100)):
        reviewed = assessment.assess(survey.field_map, marking(survey, 1))
        assert reviewed.reliable and reviewed.summary["stand_percent"] == pytest.approx(stand, abs=1.5)


def test_other_plots_show_that_a_strip_is_a_loss_and_no_error_of_gps():
    beside = [XY + np.array(move) for move in ((30, 0), (0, 28), (30, 28))]
    plots = PLOT | {"b": outline(30, 0, 52, 19.5), "c": outline(0, 28, 22, 47.5), "d": outline(30, 28, 52, 47.5)}
    own = surveyed(map_of(np.vstack([XY[PLACE >= 7], *beside])), plots).summary["plots"][0]
    assert own["reliable"] and own["stand_percent"] == pytest.approx(82, abs=2)


def test_a_bare_area_marked_as_a_track_is_no_loss():
    survey = surveyed(map_of(XY[~LOSSES["three rows"]]), PLOT)
    (area,) = survey.summary["bare_areas"]
    assert (area["kind"], area["first_row"], area["last_row"]) == ("loss", 7, 8)
    assert area["area_m2"] == pytest.approx(3.3 * 19.5, rel=0.06)
    marked = assessment.assess(survey.field_map, corrections.marking_track(survey, area["id"]))
    assert (marked.summary["stand_percent"], marked.summary["bare_areas"][0]["kind"]) == (100, "track")


def test_the_places_owed_by_a_contract():
    summary = surveyed(map_of(XY[~LOSSES["one end"]]), PLOT, contract_m=(1, 0.5)).summary
    assert summary["contract_places"] == pytest.approx(22 * 19.5 / 0.5, rel=0.03)
    assert summary["contract_stand_percent"] == pytest.approx(100 * 520 / 858, abs=2)


def test_a_dead_plot_has_a_stand_of_nothing():
    plots = PLOT | {"dead": outline(26, 0, 36, 19.5)}
    dead = surveyed(map_of(XY), plots).summary["plots"][1]
    assert (dead["count"], dead["stand_percent"], dead["reliable"]) == (0, 0, True) and dead["bare_places"] > 240
    alone = surveyed(map_of(XY[:0], flown=(-9, -9, 30, 30)), PLOT).summary
    assert (alone["stand_percent"], alone["bare_places"], alone["reliable"]) == (0, None, False)


@pytest.mark.parametrize("rows", [2, 3, 4])
@pytest.mark.parametrize("standing", [39, 26])
def test_a_narrow_terrace_has_its_loss_and_its_headland(rows, standing):
    plot = outline(0, -2 * (standing == 39), rows * 1.1, 19.5 + 2 * (standing == 39), off=(0.8, 0))
    summary = surveyed(map_of(XY[(rows > ROW) & (standing > PLACE)]), {"terrace": plot}).summary
    assert summary["stand_percent"] == pytest.approx(100 * standing / 39, abs=3)


def test_ground_that_was_not_flown_is_no_loss():
    summary = surveyed(map_of(XY[XY[:, 1] < 12], flown=(-9, -9, 30, 12)), PLOT).summary
    assert summary["stand_percent"] == 100 and "missed 38% of the plot" in summary["unreliable_because"][0]
    assert summary["places_not_seen"] == pytest.approx(300, rel=0.1)


@pytest.mark.parametrize(
    ("row_m", "step_m", "stagger"), [(1, 1, 0), (1, 0.9, 0), (0.9, 0.9, 0.45), (1.2, 0.35, 0.1), (0.9, 0.6, 0)]
)
@pytest.mark.parametrize("heading", [0, 33, 135])
def test_any_grid_has_rows_and_gaps(row_m, step_m, stagger, heading):
    xy, row, place = block(22, 26, row_m, step_m, stagger, seed=heading)
    lost = (np.random.default_rng(heading).random(len(xy)) < 0.06) & (row % 21 > 0) & (place % 25 > 0)
    survey = surveyed(map_of(turned(xy[~lost], heading)))
    assert len(survey.gaps) == pytest.approx(lost.sum(), abs=2)
    assert (Neighbours(turned(xy[lost], heading)).nearest(survey.gaps.xy)[0] < 0.2).all()
    assert survey.summary["plants_per_ha"] == pytest.approx((~lost).mean() * 1e4 / row_m / step_m, rel=0.03)


@pytest.mark.parametrize("path_m", [0, 2])
def test_each_plot_has_its_own_spacing_and_direction(path_m):
    spacings = [(1.2, 0.6), (0.9, 0.9), (0.8, 0.4)]
    across = turned(block(15, 30, *spacings[2], 0)[0], 90) + np.array([-path_m, 0])
    beside = block(12, 14, *spacings[1], 0)[0] + (14.4 + path_m, 0)
    field_map = map_of(np.vstack([block(12, 20, *spacings[0], 0)[0], beside, across]))
    edges = {"a": (0, 14.4), "b": (14.4 + path_m, 25.2 + path_m), "c": (-12 - path_m, -path_m)}
    plots = surveyed(field_map, {name: outline(west, 0, east, 12) for name, (west, east) in edges.items()})
    blocks = surveyed(field_map).summary["blocks"] if path_m else []
    for parts in filter(None, [plots.summary["plots"], blocks]):
        found = sorted((each["count"], each["row_spacing_m"], each["plant_spacing_m"]) for each in parts)
        true = [(168, *spacings[1]), (240, *spacings[0]), (450, *spacings[2])]
        assert np.array(found) == pytest.approx(np.array(true), rel=0.03)
        assert all(each["stand_percent"] > 98 for each in parts)


def test_rows_and_gaps_keep_their_numbers_with_a_boundary_and_through_corrections():
    lost = [(2, 30), (14, 22), (14, 5), (9, 9)]
    field_map = map_of(XY[[each not in lost for each in zip(ROW, PLACE)]])

    def listed(survey):
        return list(zip(survey.gaps.id, survey.gaps.row, survey.gaps.place, survey.gaps.end))

    first = surveyed(field_map)
    assert listed(first) == [(1, 3, 31, "north"), (2, 10, 10, "north"), (3, 15, 6, "north"), (4, 15, 23, "north")]
    assert listed(surveyed(field_map, {"east": outline(11, 0, 22, 19.5)})) == listed(first)[2:]
    filled = assessment.assess(field_map, corrections.filling(first, 2))
    rejected = assessment.assess(field_map, corrections.rejecting(filled, 5))
    assert listed(rejected) == [(5, 1, 5, "north"), listed(first)[0], *listed(first)[2:]]
    again = assessment.assess(field_map, corrections.rejecting(rejected, rejected.plants.id.max()))
    assert listed(again)[1:] == listed(first)


@pytest.mark.parametrize("heading", [0, 90])
def test_a_strip_between_legs_that_no_look_shows_is_no_loss_and_marks_the_count(heading):
    xy = turned(block(36, 80)[0] - 20, heading)
    shown = abs(xy[:, 0]) > 2
    whole = map_of(xy[shown], flown=(-22, -22, 22, 22))
    sides = [map_of(xy[:1], flown=(west, -22, west + 20, 22)).views for west in (-22, 2)]
    views = sides[0] + sides[1]
    middles = views.to_map[:, :2, 2] + 10
    look = Neighbours(middles).nearest(xy[shown])[1][:, 0]
    box = boxes.from_centres((xy[shown] - middles[look] + 10) * PX_PER_M, np.full(2, 18))
    plants = replace(whole.plants, look=look, box=box)
    summary = surveyed(replace(whole, views=views, shots=whole.shots[: len(views)], plants=plants)).summary
    assert summary["places_not_seen"] == pytest.approx((~shown).sum(), rel=0.2)
    assert not summary["bare_areas"] and "legs do not overlap" in summary["unreliable_because"][0]


def test_a_track_does_not_excuse_a_dead_end_that_a_later_boundary_joins_to_it():
    track = abs(ROW - 8) <= 1
    first = surveyed(map_of(XY[~track & (PLACE < 26)]))
    run = replace(corrections.marking_track(first, 1), plots=list(PLOT.items()))
    summary = assessment.assess(first.field_map, run).summary
    assert summary["bare_places"] == pytest.approx(260, rel=0.06)
    assert summary["bare_ha"] == pytest.approx(260 * 0.55e-4, rel=0.06)


def test_a_loss_that_hides_the_headland_of_two_sides_is_right_or_marked():
    alive = XY.sum(1) > 22
    summary = surveyed(map_of(XY[alive]), {"plot": outline(-1.8, -1.8, 23.8, 21.3, off=(-1.6, -1.6))}).summary
    assert not summary["reliable"] or summary["stand_percent"] == pytest.approx(100 * alive.mean(), abs=3)


def test_every_other_row_dead_is_no_full_stand_unless_the_contract_says_so():
    field_map = map_of(XY[ROW % 2 == 0])
    assert "2.2 m apart" in surveyed(field_map, PLOT).summary["unreliable_because"][0]
    assert surveyed(field_map, PLOT, contract_m=(2.2, 0.5)).reliable
