from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

import tobaccostream
from tests.agronomy import plantings
from tests.agronomy.change import days
from tests.agronomy.change.days import assert_right, earlier_of, later_of, said, season_of
from tobaccostream import InputError, compare, geometry
from tobaccostream.agronomy import assessment, corrections
from tobaccostream.outputs.album import jpeg
from tobaccostream.outputs.change import report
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
    with pytest.raises(InputError, match="boundary"):
        compare(earlier, later, boundary=shapely.from_wkt(plantings.outline(900, 900, 950, 950)))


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


def audited(survey, error):
    figures = {"estimate": survey.count + error, "low": survey.count - 99, "high": survey.count + 99}
    figures |= {"missed": 5 * (error > 0), "extra": 5 * (error < 0)}
    return assessment.assess(survey.field_map, replace(survey.run, audit={"figures": figures}))


def test_an_audit_carries_over_as_a_share_of_its_own_count(usual):
    _, earlier, later = usual
    assert "later count misses about 50" in compare(earlier, audited(later, 50)).summary["unreliable_because"][0]
    assert "about 50 plants too many" in compare(audited(earlier, -50), later).summary["unreliable_because"][0]
    half = shapely.from_wkt(plantings.outline(-5, -5, 13, 30))
    for error, is_marked in ((0, False), (60, True)):
        reasons = compare(earlier, audited(later, error), boundary=half).summary["unreliable_because"]
        assert any("audit" in each for each in reasons) == is_marked


@pytest.mark.parametrize(
    ("flown", "is_reliable"),
    [
        ((None, None), False),
        (("06-01T09:00", None), False),
        (("06-01T16:00", "06-01T09:00"), False),
        (("06-01T09:00", "06-09T08:00"), True),
    ],
)
def test_plants_that_shrink_need_dates_that_prove_the_order(usual, flown, is_reliable):
    first, second = (
        replace(survey, run=replace(survey.run, flown_at=when and f"2026-{when}:00"))
        for survey, when in zip((usual[2], usual[1]), flown)
    )
    assert compare(first, second).reliable == is_reliable


def test_the_order_of_the_days_is_checked(usual):
    season, earlier, later = usual
    between = later_of(replace(season, later_m=0.7 * season.later_m))
    assert compare(earlier, between, later).reliable
    assert compare(earlier, later, between).summary["unreliable_figures"] == ["change", "stand_over_time"]
    assert "same footage" in compare(earlier, earlier_of(season)).summary["warnings"][0]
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


def test_a_plant_that_a_date_between_shows_dead_did_not_survive(usual):
    season, earlier, later = usual
    refilled = replace(season, later_m=np.where(season.died, 0.35, season.later_m))
    comparison = compare(earlier, later, later_of(refilled, turn_deg=40))
    summary, standing = comparison.summary, comparison.summary["stand_over_time"][-1]
    assert_right(comparison, season)
    assert summary["replaced"] == summary["died"] == pytest.approx(standing["new"], abs=3)
    assert not len(report.work(comparison)["died_in"]) and summary["stunted"] < 5


def test_the_stand_over_time_has_a_lost_area_and_its_replanting():
    season = season_of(dead=0.03, in_patches=0)
    is_lost, east = np.linalg.norm(season.later_xy - (13, 12), axis=1) < 5, season.later_xy[:, 0]
    season.earlier_m[is_lost] = 0
    dates = [replace(season, later_m=np.where(is_lost, 0.4 * (east > each), season.later_m)) for each in (15, 12)]
    table = compare(earlier_of(season), *map(later_of, dates)).summary["stand_over_time"]
    truth = [np.count_nonzero(each) for each in (season.earlier_m, dates[0].later_m, dates[1].later_m)]
    assert [row["standing"] for row in table] == pytest.approx(truth, abs=3)
    assert [row["stand_percent"] for row in table] == pytest.approx(100 * np.array(truth) / len(east), abs=1)
    assert table[2]["new"] == pytest.approx(truth[2] - truth[1], abs=1)


def test_a_lost_area_counts_in_the_plot_that_only_the_later_day_has():
    season = season_of(size=(40, 20), dead=0.03, in_patches=0)
    is_lost = np.linalg.norm(season.later_xy - (30, 10), axis=1) < 4
    season.earlier_m[is_lost] = season.later_m[is_lost] = 0
    plots = {"west": plantings.outline(2.4, -1.8, 22.4, 18.2), "east": plantings.outline(22.4, -1.8, 42.4, 18.2)}
    earlier = earlier_of(season, has_gps=False)
    west, east = compare(earlier, later_of(season, plots)).summary["plots"]
    assert west["still_bare_places"] == 0 and east["still_bare_places"] + east["still_empty"] > 0.8 * is_lost.sum()
    assert compare(earlier, later_of(season, {"west": plots["west"]})).summary["still_bare_places"] == 0


def test_the_crew_is_sent_to_the_plots_compared_alone():
    season = season_of(size=(40, 20), dead=0.1, in_patches=0)
    season.later_m[np.linalg.norm(season.later_xy - (32, 10), axis=1) < 4] = 0
    comparison = compare(earlier_of(season, {"west": plantings.outline(0, 0, 20, 20)}), later_of(season))
    work, summary = report.work(comparison), comparison.summary
    assert not work["areas"]
    assert work["gaps"] + work["elsewhere"] == pytest.approx(summary["died"] + summary["still_empty"], abs=1)


@pytest.mark.parametrize("beside_m", [(0.3, 0), (0.2, 0.15), (0, 0.22)])
def test_a_replacement_set_beside_its_place_fills_it(beside_m):
    season = season_of(dead=0.03, missing=0.1)
    season.later_xy[season.replanted] += beside_m
    comparison = compare(earlier_of(season), later_of(season))
    assert_right(comparison, season, found=0.93)
    assert comparison.summary["still_empty"] <= ((season.earlier_m == 0) & (season.later_m == 0)).sum() + 1


def test_deaths_that_replanting_has_hidden_are_told_of():
    season, rng = season_of(dead=0.05, in_patches=0), np.random.default_rng(0)
    earlier, in_patch = earlier_of(season), np.linalg.norm(season.later_xy - 12, axis=1) < 4

    def replaced(chosen):
        xy = season.later_xy + chosen[:, None] * rng.normal(0, 0.04, season.later_xy.shape)
        widths = np.where(chosen, 0.25 * rng.lognormal(0, 0.14, len(chosen)), season.later_m)
        return compare(earlier, later_of(replace(season, later_xy=xy, later_m=widths))).summary

    assert "planted afresh" in replaced(in_patch)["unreliable_because"][0]
    assert "many more have died" in replaced(rng.random(len(in_patch)) < 0.1)["warnings"][-1]


def test_a_neighbour_planted_between_the_days_is_told_of():
    season = season_of(dead=0.03)
    is_next_door = season.later_xy[:, 0] > 18
    season.earlier_m[is_next_door], season.later_m[is_next_door] = 0, 0.3
    assert "beyond the earlier day's" in compare(earlier_of(season), later_of(season)).summary["warnings"][-1]


def test_a_speck_of_green_is_no_grown_plant_unless_many_gaps_have_one(usual):
    _, earlier, later = usual
    before = compare(earlier, later).changes
    gaps = before[(before.change == "died") & (before.later_gap > 0)]

    def changes_at(green, width_m):
        to_mosaic, mosaic = geometry.similarity(40, 0, (200, 200)), np.full((1400, 1500, 3), (80, 110, 140), np.uint8)
        for xy, width in [*zip(later.plants.xy, later.plants.diameter), *((xy, width_m) for xy in green.later_xy)]:
            cv2.circle(mosaic, geometry.project(to_mosaic, xy[None])[0].astype(int), int(20 * width), (60, 160, 70), -1)
        gallery = Gallery(jpeg(mosaic), to_mosaic, cover=Cover(green.later_xy, np.ones(len(green), bool)))
        after = compare(earlier, assessment.assess(later.field_map, later.run, gallery)).changes
        return set(after.change[np.isin(after.earlier_id, green.earlier_id)])

    assert changes_at(gaps[:5], 0.06) == {"died"}
    assert changes_at(gaps[:5], 0.24) == changes_at(gaps[:50], 0.06) == {NOT_SEEN}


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
