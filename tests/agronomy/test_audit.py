"""The audit's cells and its statistics, on maps whose truth is known."""

import numpy as np
import pytest
import shapely

from tests.agronomy.plantings import PX_PER_M, block, map_of, outline, surveyed
from tobaccostream.agronomy.audit import cells, drawing, estimating
from tobaccostream.agronomy.audit.drawing import Drawn
from tobaccostream.agronomy.audit.framing import Framer
from tobaccostream.simulation import audits

XY, ROW, _ = block()


def drawn_from(survey, seed=0, rounds=1):
    divided = cells.divide(survey)
    return drawing.draw(divided, Framer(survey.field_map, divided), seed, rounds)


def on_map(survey, framed):
    corner = survey.field_map.views.to_map[framed.look][:2, 2]
    return shapely.transform(framed.outline, lambda xy: xy / PX_PER_M + corner)


@pytest.mark.parametrize("fault", ["right", "5% short", "30% short in patches", "5% doubled"])
def test_the_interval_covers_the_truth(fault):
    made = list(audits.audits(fault, side_m=24, field_seed=0, draws=20))
    assert np.mean([each["low"] <= each["truth"] <= each["high"] for each in made]) >= 0.9
    assert np.mean([each["estimate"] for each in made]) == pytest.approx(made[0]["truth"], rel=0.015)
    assert all(each["drawn"] <= 500 for each in made)
    assert all(bool(estimating.marks(each, each["count"])) == (fault != "right") for each in made)


def test_finding_no_error_in_a_large_field_gives_under_two_percent_and_more_cells_give_less():
    survey, reach = surveyed(map_of(block(rows=60, places=100)[0])), []
    first, both = (drawn_from(survey, rounds=rounds)[0] for rounds in (1, 2))
    assert both[: len(first)] == first and sum(cell.counted for cell in first) <= 500
    for cells_checked in (40, len(first), len(both)):
        found = estimating.figures(both, [cell.counted for cell in both[:cells_checked]], survey.count)
        assert found["low"] < found["estimate"] == survey.count < found["high"]
        reach.append(found["high"] / survey.count - 1)
    assert reach[0] > 0.05 > 0.02 > reach[1] > reach[2] > 0.003


def test_cells_share_out_the_ground_without_overlap_and_no_edge_is_near_a_plant():
    survey = surveyed(map_of(XY[ROW < 5][::-1][3:]))
    drawn, framed = drawn_from(survey, rounds=30)
    shapes = np.array([on_map(survey, each) for each in framed])
    whole = shapely.union_all(shapes)
    assert drawn[-1].next_priority == 0 and sum(cell.counted for cell in drawn) == survey.count
    assert whole.area == pytest.approx(shapely.area(shapes).sum(), rel=1e-4)
    assert whole.buffer(0.01).contains(shapely.box(-10, -10, 15, 30))
    assert shapely.distance(shapely.boundary(shapes), shapely.multipoints(survey.plants.xy)).min() > 0.15


def test_plants_at_the_edge_of_every_picture_are_taken_to_be_like_the_rest():
    survey = surveyed(map_of(XY[ROW < 8], flown=(0.3, 0, 20.3, 20)))
    drawn, _ = drawn_from(survey, rounds=9)
    found = estimating.figures(drawn, [2 * cell.counted for cell in drawn], survey.count)
    assert found["plants_checked"] < 1.8 * survey.count and found["low"] < found["estimate"] == 2 * survey.count


def test_checking_every_cell_leaves_no_doubt():
    drawn = [Drawn(1, 3, 2, False, ""), Drawn(1, 2, 2, False, ""), Drawn(1, 0, 0, True, "")]
    found = estimating.figures(drawn, [1, 2, 3], 4)
    assert [found[key] for key in ("low", "estimate", "high", "missed", "extra")] == [6, 6, 6, 3, 1]


def test_each_plot_has_its_own_estimate_and_a_neighbours_crop_is_not_drawn():
    plots = {"short": outline(0, 0, 7.7, 19.5), "right": outline(7.7, 0, 15.4, 19.5)}
    survey = surveyed(map_of(XY[(ROW >= 7) | (np.arange(len(XY)) % 7 > 0)]), plots)
    drawn, framed = drawn_from(survey)
    checked = [int(shapely.contains_xy(on_map(survey, each), XY).sum()) for each in framed]
    assert max(each.xy[0] for each in framed) < 15.4
    for plot in survey.summary["plots"]:
        found = estimating.figures(drawn, checked, plot["count"], plot["name"])
        assert found["low"] <= 7 * 39 <= found["high"]
        assert bool(estimating.marks(found, plot["count"])) == (plot["name"] == "short")


def test_a_count_of_zero_is_audited_too():
    survey = surveyed(map_of(XY[:0], flown=(-2, -2, 24, 22)))
    drawn, framed = drawn_from(survey)
    found = estimating.figures(drawn, [int(shapely.contains_xy(on_map(survey, each), XY).sum()) for each in framed], 0)
    assert 0 < found["low"] <= len(XY) <= found["high"] and len(drawn) <= 100
