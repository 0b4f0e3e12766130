from dataclasses import replace

import numpy as np
import pytest
import shapely

import tobaccostream
from tests.agronomy import plantings
from tests.agronomy.change import days
from tests.agronomy.change.days import assert_right, earlier_of, later_of, said, season_of
from tobaccostream import InputError, compare
from tobaccostream.agronomy import assessment, corrections
from tobaccostream.records import Gallery, Mark
from tobaccostream.records.comparison import CHANGES, NOT_SEEN
from tobaccostream.records.survey import Cover
from tobaccostream.simulation import seasons

ALONG_THE_ROWS = np.array([np.sin(np.radians(8)), np.cos(np.radians(8))])


@pytest.fixture(scope="module")
def usual():
    season = season_of()
    return season, earlier_of(season), later_of(season)


@pytest.mark.parametrize(
    ("growing", "flown"),
    [
        ({"dead": 0.03}, {}),
        ({"dead": 0.4, "in_patches": 0.9}, {"turn_deg": 200, "has_gps": False}),
        ({"dead": 0.6, "in_patches": 0}, {"turn_deg": 70}),
        ({"irregularity": 0, "size": (40, 30)}, {"turn_deg": 120, "has_gps": False}),
        ({"irregularity": 0.6, "lean_m": 0.05}, {}),
        ({"size": (4, 40), "in_patches": 0}, {"turn_deg": 30}),
    ],
    ids=["few dead", "patches", "hail", "machine-regular", "leaning", "one terrace"],
)
def test_each_place_is_told_what_became_of_it(growing, flown):
    season = season_of(3, **growing)
    comparison = compare(earlier_of(season), later_of(season, **flown))
    assert_right(comparison, season)
    assert comparison.reliable
    truth = 100 - 100 * season.died.sum() / np.count_nonzero(season.earlier_m)
    assert comparison.summary["survival_percent"] == pytest.approx(truth, abs=0.5)
    assert comparison.summary["growth"] == pytest.approx(2, rel=0.04)


def test_scripted_flights_over_terraces():
    flown = seasons.pair(20, "terraces")
    comparison = compare(flown.surveyed(0), flown.surveyed(1))
    outcome = seasons.scored_pair(comparison, flown)
    assert comparison.reliable
    assert outcome.died.f1 >= 0.95 and abs(outcome.new.error) <= 0.1


def test_every_plant_of_both_days_is_in_one_row(usual):
    _, earlier, later = usual
    table = compare(earlier, later).to_dataframe()
    assert sorted(table.earlier_id.dropna()) == sorted(earlier.plants.id)
    assert sorted(table.later_id.dropna()) == sorted(later.plants.id)
    assert set(table.change) <= set(CHANGES) and table.lat.notna().all()


@pytest.mark.parametrize("wheel", [0, 2, 7, 12])
@pytest.mark.parametrize("irregularity", [0, 1])
def test_different_fields_are_refused_even_from_one_planter(irregularity, wheel):
    fields = [season_of(seed, (20, 18), irregularity=irregularity) for seed in (wheel, 100 + wheel)]
    for each in fields if wheel else ():
        cup = np.round((each.earlier_xy - (10, 9)) @ ALONG_THE_ROWS / 0.55 + 0.25).astype(int) % wheel
        for xy, widths in ((each.earlier_xy, each.earlier_m), (each.later_xy, each.later_m)):
            xy += np.random.default_rng(0).normal(0, 0.04, wheel)[cup, None] * ALONG_THE_ROWS
            widths[(cup == 0) & (wheel > 2)] = 0
    with pytest.raises(InputError, match="No ground could be proved"):
        compare(earlier_of(fields[0]), later_of(fields[1]))


@pytest.mark.parametrize("irregularity", [0, 1])
def test_ground_where_a_map_slips_by_one_place_is_left_out(irregularity):
    season = season_of(0, (40, 30), irregularity=irregularity)
    season.later_xy[season.later_xy[:, 0] > 24] += 0.55 * ALONG_THE_ROWS
    comparison = compare(earlier_of(season), later_of(season))
    own, summary = said(comparison), comparison.summary
    assert own.mispaired <= 3 and len(own.died - set(np.flatnonzero(season.died))) <= 3
    assert summary["compared_percent"] > 85 or "a row or a plant off" in summary["unreliable_because"][0]


def test_half_a_field_that_was_flooded_died_and_half_that_was_not_flown_did_not():
    season = season_of(size=(60, 24), dead=0.05)
    earlier, is_west = earlier_of(season), season.earlier_xy[:, 0] < 25
    not_flown = compare(earlier, later_of(season, shown=is_west, flown=(-15, -15, 26.9, 40)))
    assert_right(not_flown, season, season.earlier_xy[:, 0] < 23)
    assert not_flown.reliable and not_flown.summary["compared_percent"] < 45

    season.later_m[~is_west] = 0
    assert_right(compare(earlier, later_of(season, flown=(-15, -15, 80, 40))), season)


def test_ground_under_blurred_pictures_is_not_dead():
    season = season_of(size=(60, 24), dead=0.05)
    later = days.map_of(season.later_xy, season.later_m, shown=season.later_xy[:, 0] < 25, flown=(-15, -15, 80, 40))
    quality = later.views.quality.copy()
    quality[later.views.to_map[:, 0, 2] > 6, 4] = 0.1  # every look that reaches beyond the plants that were found
    later = plantings.surveyed(replace(later, views=replace(later.views, quality=quality)))
    dead = list(said(compare(earlier_of(season), later)).died)
    assert len(dead) > 20 and season.earlier_xy[dead, 0].max() < 40


def test_a_green_place_with_no_counted_plant_is_not_a_death(usual):
    _, earlier, later = usual
    before = compare(earlier, later).changes
    gaps = before[(before.change == "died") & (before.later_gap > 0)]
    for missed in (gaps[:5], gaps[:50]):
        cover = Cover(missed.later_xy, np.ones(len(missed), bool))
        after = compare(earlier, assessment.assess(later.field_map, later.run, Gallery(cover=cover)))
        assert set(after.changes.change[np.isin(after.changes.earlier_id, missed.earlier_id)]) == {NOT_SEEN}
        assert any("may be alive or dead" in each for each in after.summary["warnings"]) == (len(missed) == 50)


def test_a_boundary_serves_both_days_if_one_has_gps(usual):
    season, earlier, later = usual
    plot = shapely.from_wkt(plantings.outline(2.4, -1.8, 28.4, 22.2))
    comparison = compare(earlier_of(season, has_gps=False), later, boundary=plot)
    assert comparison.summary["unreliable_because"] == []
    assert comparison.summary["plots"][0]["died"] == compare(earlier, later).summary["died"] > 100
    with pytest.raises(InputError, match="place on the earth"):
        compare(earlier_of(season, has_gps=False), later_of(season, has_gps=False), boundary=plot)


def test_a_faint_weed_in_a_dead_plants_place_is_no_survivor_but_a_stunted_plant_is():
    season = season_of(in_patches=0)
    weed, runt = np.flatnonzero(season.died)[40], np.flatnonzero(~season.died & (season.earlier_m > 0))[300]
    season.later_m[[weed, runt]] = 0.12, season.earlier_m[runt]
    field_map = days.map_of(season.later_xy, season.later_m)
    faint = replace(field_map.plants, confidence=np.where(field_map.plants.id == weed + 1, 0.35, 0.9))
    changes = compare(earlier_of(season), plantings.surveyed(replace(field_map, plants=faint))).changes
    assert changes.change[changes.earlier_id == weed + 1] == ["died"]
    assert changes.change[changes.later_id == weed + 1] == [NOT_SEEN]
    assert runt + 1 in changes.earlier_id[changes.is_stunted] and changes.is_stunted.sum() < 10


def test_corrections_count(usual):
    _, earlier, later = usual
    before = compare(earlier, later).changes
    survivor, dead = (
        before[before.change == "survived"][[200]],
        before[(before.change == "died") & (before.later_gap > 0)],
    )
    later = assessment.assess(later.field_map, corrections.filling(later, dead.later_gap[0]))
    later = assessment.assess(later.field_map, corrections.rejecting(later, survivor.later_id[0]))
    after = compare(earlier, later).changes
    assert after.change[after.earlier_id == survivor.earlier_id[0]] == ["died"]
    assert after.change[after.earlier_id == dead.earlier_id[0]] == ["survived"]


def test_doubts_of_either_count_carry_over(usual):
    season, earlier, later = usual
    summary = compare(earlier_of(season, marks=(Mark("The GPS jumps.", ("position",)),)), later).summary
    assert summary["unreliable_figures"] == ["position"] and "earlier count" in summary["unreliable_because"][0]
    assert compare(earlier, later_of(season, run={"complete": False})).summary["unreliable_figures"] == ["change"]

    audit = {"estimate": later.count + 50, "low": later.count, "high": later.count + 99, "missed": 5}
    summary = compare(earlier, later_of(season, run={"audit": {"figures": audit}})).summary
    assert "By its audit, the later count misses about 50" in summary["unreliable_because"][0]

    dates = [{"run": {"flown_at": f"2026-{month}-01T09:00:00"}} for month in ("07", "06")]
    assert "order flown" in compare(earlier_of(season, **dates[0]), later_of(season, **dates[1])).summary["warnings"][0]


def test_the_stand_over_three_dates(usual):
    season, earlier, later = usual
    last = replace(season, later_m=season.later_m * (np.arange(len(season.later_m)) % 10 > 0))
    table = tobaccostream.compare(earlier, later, later_of(last, turn_deg=90)).summary["stand_over_time"]
    truth = [np.count_nonzero(each) for each in (season.earlier_m, season.later_m, last.later_m)]
    assert [row["standing"] for row in table] == pytest.approx(truth, abs=5)
    assert [row["died"] for row in table[1:]] == pytest.approx([season.died.sum(), truth[1] - truth[2]], abs=3)
    assert table[2]["new"] == 0 and all(row["reliable"] for row in table)


def test_two_stretches_that_were_never_tied_are_each_matched():
    season = season_of(size=(50, 20))
    is_east = season.later_xy[:, 0] > 25
    apart = season.later_xy + np.outer(is_east, (70, 9))
    field_map = days.map_of(apart, season.later_m, has_gps=False)
    stretch = (field_map.views.to_map[:, 0, 2] > 0.11 * 50).astype(int)
    later = plantings.surveyed(replace(field_map, views=replace(field_map.views, stretch=stretch)))
    comparison = compare(earlier_of(season), later)
    assert comparison.summary["match"]["pieces"] == 2
    assert_right(comparison, season)


def test_a_plant_that_the_pictures_show_and_the_count_left_out_is_not_dead(counted):
    survey = counted[0]
    field_map, lost = survey.field_map, survey.plants.id[60:150:10]
    evidence = replace(
        field_map.evidence, ids=np.where(np.isin(field_map.evidence.ids, lost), 0, field_map.evidence.ids)
    )
    without = replace(field_map, plants=field_map.plants[~np.isin(field_map.plants.id, lost)], evidence=evidence)
    changes = compare(survey, assessment.assess(without, survey.run)).changes
    assert list(changes.why[np.isin(changes.earlier_id, lost)]).count("sighted but not counted later") >= 8
