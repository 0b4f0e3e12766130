"""Which plant is whose."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely

from tests.agronomy.plantings import block, map_of, outline, surveyed
from tobaccostream.agronomy import assessment, misplaced
from tobaccostream.outputs import tables
from tobaccostream.records import Mark, Run
from tobaccostream.simulation.flight import HOME

XY, ROW, PLACE = block()
PLOT = {"plot": outline(0, 0, 22, 19.5)}


def counts(survey):
    return {plot["name"]: plot["count"] for plot in survey.summary["plots"]}


@pytest.mark.parametrize("off", [(1.4, 0), (-1, 1), (0, -2.5)])
def test_adjoining_growers_in_one_file_each_get_their_own(off):
    survey = surveyed(map_of(XY), {"a": outline(0, 0, 13.2, 19.5, off=off), "b": outline(13.2, 0, 22, 19.5, off=off)})
    assert counts(survey) == {"a": 12 * 39, "b": 8 * 39} and survey.reliable
    assert survey.summary["plots"][0]["moved_east_north_m"] == pytest.approx((-off[0], off[1]), abs=0.2)


@pytest.mark.parametrize("seed", range(4))
def test_narrow_strips_of_one_field_move_as_one(seed):
    rng = np.random.default_rng(seed)
    cuts, off = np.r_[0, np.sort(rng.choice(np.arange(2, 19, 2), 5, replace=False)), 20], rng.normal(0, 1, 2)
    strips = {f"strip {a}": outline(a * 1.1, 0, b * 1.1, 19.5, off=off) for a, b in pairwise(cuts)}
    survey = surveyed(map_of(XY), strips)
    assert list(counts(survey).values()) == (np.diff(cuts) * 39).tolist() and survey.reliable


def test_an_outline_that_does_not_hug_its_crop_stays_where_it_was_drawn():
    survey = surveyed(map_of(XY), {"west": outline(-4, -12, 11, 32)})
    assert (survey.count, survey.summary["plots"][0]["moved_m"]) == (390, 0)


@pytest.mark.parametrize("off", [(1.4, 0), (-1.4, 0)])
def test_a_neighbour_across_a_path_is_left_out(off):
    survey = surveyed(map_of(np.vstack([XY, np.add(XY, (23.5, 0))])), {"plot": outline(0, 0, 22, 19.5, off=off)})
    assert (survey.count, len(survey.outside), survey.summary["plants_in_doubt"]) == (780, 780, 0) and survey.reliable


def test_where_the_crop_goes_on_over_the_line_plants_are_in_doubt():
    wide = block(rows=40)[0]
    survey = surveyed(map_of(wide), {"plot": outline(0, -1.5, 11, 21, off=(0.4, 0))})
    doubtful = (survey.plants + survey.outside).xy[(survey.plants + survey.outside).in_doubt]
    assert survey.summary["plants_in_doubt"] == len(doubtful) >= abs(survey.count - 390) and len(doubtful) >= 39
    assert (abs(doubtful[:, 0] - 11) < 4).all()
    assert "on which side of the line" in survey.summary["unreliable_because"][0]


def test_namesakes_in_a_stored_result_stay_two_plots():
    run = Run(["flight"], plots=[("Li", outline(0, 0, 13.2, 19.5)), ("Li", outline(13.2, 0, 22, 19.5))])
    assert counts(assessment.assess(map_of(XY), run)) == {"Li": 12 * 39, "Li (2)": 8 * 39}


def test_plots_inside_a_farms_outline_get_their_own_counts():
    field_map = map_of(np.vstack([XY, np.add(XY[ROW < 10], (30, 0)), np.add(XY[ROW < 5], (50, 0))]))
    survey = surveyed(field_map, {"farm": outline(-8, -8, 60, 28), **PLOT, "other": outline(30, 0, 41, 19.5)})
    assert counts(survey) == {"farm": 195, "plot": 780, "other": 390} and survey.count == 1365
    assert survey.summary["stand_percent"] == 100 and survey.reliable


def test_plots_that_the_flight_was_not_for_are_not_its_concern():
    others = {
        "next door": outline(33, 0, 63, 20),
        "far": outline(900, 0, 920, 20),
        "abroad": shapely.box(0, 0, 1, 1).wkt,
    }
    survey = surveyed(map_of(XY), others | PLOT)
    assert counts(survey) == {"plot": 780} and survey.reliable
    assert survey.summary["warnings"] == ["Only glimpsed, and so not counted: next door."]


def test_an_outline_in_gcj_02_is_called_so():
    assert misplaced._gcj_02_offset(116.3975, 39.9087) == pytest.approx((0.00624, 0.0014), abs=3e-5)  # in Beijing
    shifted = shapely.transform(shapely.from_wkt(PLOT["plot"]), lambda xy: xy + misplaced._gcj_02_offset(*HOME[::-1]))
    for plots in ({"plot": shifted.wkt}, {"plot": shifted.wkt, "another's": outline(8, 5, 35, 30)}):
        assert any("GCJ-02" in each for each in surveyed(map_of(XY), plots).summary["unreliable_because"])
    survey = surveyed(map_of(XY), {"plot": outline(5000, 0, 5022, 20)})
    assert survey.count == 780 and "GCJ" not in survey.summary["unreliable_because"][0] and not survey.plots


@pytest.mark.parametrize("off", [(9, 0), (7, 7), (0, -8)])
def test_an_outline_further_off_than_gps_explains_is_marked(off):
    assert not surveyed(map_of(XY), {"plot": outline(0, 0, 22, 19.5, off=off)}).summary["plots"][0]["reliable"]


def test_a_mark_on_the_position_reaches_every_plot():
    (plot,) = surveyed(map_of(XY, marks=(Mark("GPS jumped.", ("position",)),)), PLOT).summary["plots"]
    assert (plot["reliable"], plot["unreliable_because"]) == (False, ["GPS jumped."])


def test_plants_without_a_position_are_in_no_plot_and_say_so():
    field_map = map_of(XY)
    placed = np.arange(len(field_map.shots)) != field_map.plants.look[0]
    survey = surveyed(replace(field_map, views=replace(field_map.views, placed=placed)), PLOT)
    unplaced = (~placed[field_map.plants.look]).sum()
    assert (survey.count, len(survey.outside), survey.summary["plants_outside"]) == (780 - unplaced, unplaced, 0)
    assert f"{unplaced} plants have no position" in survey.summary["unreliable_because"][0]
    layer = json.loads(tables.files(survey)["outside.geojson"], parse_constant=pytest.fail)
    assert [each["geometry"] for each in layer["features"]] == [None] * unplaced


def test_the_conditions_are_those_of_the_plants_counted():
    field_map = map_of(np.vstack([XY, np.add(XY, (70, 0))]))
    quality = np.where((field_map.views.to_map[:, 0, 2] > 40)[:, None], [5, 30, 60, 0, 0.5], field_map.views.quality)
    summary = surveyed(replace(field_map, views=replace(field_map.views, quality=quality)), PLOT).summary
    assert [(row["condition"], row["plants"]) for row in summary["conditions"] if row["kind"] == "light"] == [
        ("sunny", 780)
    ]
