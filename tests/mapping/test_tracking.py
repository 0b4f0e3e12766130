from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import assessed, flown, mapped, scored
from tobaccostream import geometry
from tobaccostream.mapping import verdict
from tobaccostream.mapping.derive import derive
from tobaccostream.mapping.mapper import Mapper
from tobaccostream.records import Detections, Look, Shot, Texture
from tobaccostream.simulation import field, scripted
from tobaccostream.simulation.flight import Flight, Waypoint, legs
from tobaccostream.simulation.scripted import Script
from tobaccostream.tracking.camera_filter import CameraFilter

FIELD = field.plant((46, 46), seed=1)
PASS = Flight([Waypoint(20, 8, 10), Waypoint(20, 36, 10)], speed=3)
SURVEY = Flight(legs((12, 10), 4, 7, 24, 10, turning=1), speed=4)


def assert_right(score, within=0.007):
    assert abs(score.error) <= within and score.f1 >= 1 - within, score


def test_a_look_with_nothing_in_it_counts_zero():
    assert len(mapped([Look(Shot("a", 0, 0, (640, 480)), Detections())]).plants) == 0


def test_each_plant_of_a_pass_is_counted_once():
    field_map, score = flown(FIELD, PASS, every=20)
    assert (score.missed, score.doubled, score.false) == (0, 0, 0)
    assert len(set(field_map.plants.id)) == len(field_map.plants) and field_map.plants.id.min() >= 1


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"slope_deg": 20, "bumps_m": 0.5, "route": legs((12, 10), 4, 7, 24, 21)},
        {"route": legs((12, 12), 4, 7, 20, 9, turning=1, tilt_deg=25)},
        {"route": legs((16, 6), 3, 6, 16, 7, tilt_deg=45)},
        {"route": legs((14, 14), 4, 3, 12, 4, turning=1), "canopy_m": 0.9, "speed": 1.2},
        {"route": legs((8, 10), 4, 10, 24, 10)},
        {"barrel": 0.12},
        {"route": [Waypoint(20, 8, 6), Waypoint(20, 30, 6), Waypoint(22, 30, 14), Waypoint(22, 8, 14)]},
    ],
    ids=["turns", "hill", "tilted both ways", "tilted 45", "tall plants", "30% overlap", "barrel", "climb"],
)
def test_a_survey_counts_each_plant_once(changes):
    field_map, score = flown(FIELD, replace(SURVEY, **changes), every=16)
    assert_right(score)
    assert field_map.views.stretch.max() == 0 and field_map.possible_doubles <= 0.01 * score.owed


def test_plants_alone_tie_the_looks_when_there_is_no_texture():
    assert_right(flown(FIELD, SURVEY, every=16, keypoints=0)[1])


def test_missed_detections_do_not_split_tracks():
    score = flown(FIELD, SURVEY, every=12, missed=0.3)[1]
    assert score.doubled <= 0.003 * score.owed and score.missed <= 0.03 * score.owed  # some are in one look only


def test_false_boxes_that_later_looks_contradict_are_not_counted():
    assert_right(flown(FIELD, PASS, every=15, false_boxes=15)[1], 0.01)


def test_a_machine_planted_field_is_counted_once():
    regular = field.plant((46, 46), seed=2, irregularity=0, missing=0)
    assert_right(flown(regular, SURVEY, every=16)[1])


@pytest.mark.parametrize("irregularity", [0, 1])
@pytest.mark.parametrize("keypoints", [0, 400])
def test_different_ground_that_looks_alike_is_not_merged(irregularity, keypoints):
    planting = field.plant((60, 30), seed=3, irregularity=irregularity, missing=0.04 * irregularity, heading_deg=0)
    flights = {
        name: Flight([Waypoint(east, 8, 10), Waypoint(east, 20, 10)], 3, seed=east)
        for name, east in (("a", 12), ("b", 45))
    }
    looks = [
        look
        for name, flight in flights.items()
        for look in scripted.looks(planting, flight, Script(20, keypoints=keypoints, source=name))
    ]
    field_map = mapped(looks)
    stretches = [{n for n, look in zip(field_map.views.stretch, looks) if look.shot.source == name} for name in flights]
    assert not stretches[0] & stretches[1]
    assert scored(field_map, planting, flights, looks).missed == 0
    survey = assessed(field_map)
    assert not survey.reliable and survey.summary["possible_doubles"] >= 0.4 * survey.count


def test_gps_shows_that_two_stretches_share_no_plants():
    planting = field.plant((60, 40), seed=3)
    flights = [Flight([Waypoint(east, 8, 10), Waypoint(east, 30, 10)], 3) for east in (12, 45)]
    looks = [look for flight in flights for look in scripted.looks(planting, flight, Script(20, telemetry=True))]
    survey = assessed(mapped(looks))
    assert (survey.summary["stretches"], survey.summary["possible_doubles"], survey.reliable) == (2, 0, True)


def test_the_running_count_corrects_itself_when_a_lost_stretch_is_tied():
    looks = list(scripted.looks(FIELD, Flight(legs((12, 8), 2, 8, 28, 10), 4), Script(15)))
    looks = [look for look in looks if not 2.2 < look.shot.time_s < 5.2]
    mapper, counts, lost = Mapper(), [], []
    for look in looks:
        mapper.add(look)
        counts.append(mapper.count)
        lost.append(mapper.lost)
    assert any(lost) and not lost[-1]
    assert counts[-1] == pytest.approx(len(mapped(looks).plants), rel=0.01)


def test_a_second_battery_in_other_light_joins_the_first():
    first = Flight(legs((10, 10), 3, 7, 24, 10), 4)
    second = Flight(legs((24, 10), 2, 7, 24, 12, turning=1), 4, gps_shift_m=(3, 0), take_off_m=2, seed=5)
    looks = [*scripted.looks(FIELD, first, Script(16, telemetry=True, source="a"))]
    looks += scripted.looks(FIELD, second, Script(16, telemetry=True, source="b"), ground_seed=9)
    field_map = mapped(looks)
    assert field_map.views.stretch.max() == 0
    assert_right(scored(field_map, FIELD, {"a": first, "b": second}, looks))


def test_an_id_lasts_and_two_counts_do_not_share_ids():
    looks = list(scripted.looks(FIELD, Flight([*PASS.route, PASS.route[0]], 4), Script(15)))
    early, whole, again = (mapped(part).plants for part in (looks[: len(looks) // 2], looks, looks))
    assert np.isin(early.id[early.sightings > 1], whole.id).mean() > 0.995
    assert np.array_equal(whole.id, again.id) and whole.id.min() == 1


def test_a_mapper_keeps_no_more_keypoints_on_ground_that_it_knows():
    flight = Flight([Waypoint(20, 12, 10), Waypoint(20, 24, 10)] * 24, 4)
    looks, mapper, held = list(scripted.looks(FIELD, flight, Script(20))), Mapper(), []
    for look in looks:
        mapper.add(look)
        held.append(sum(len(each.texture) for each in mapper.looks))
    assert held[-1] - held[len(held) * 3 // 4] < 0.5 * held[len(held) // 4]
    assert_right(scored(derive(mapper.evidence()), FIELD, {"flight": flight}, looks))


def test_a_plant_at_the_edge_counts_if_enough_of_it_shows():
    found = Detections(np.array([[0, 50, 24, 80], [0, 150, 10, 180], [90, 90, 120, 120.0]]), np.full(3, 0.9))
    plants = mapped([Look(Shot("a", 0, 0, (640, 480)), found, Texture())]).plants
    assert sorted(plants.box[:, 2]) == [24, 120]


def test_rows_settle_the_unsure():
    planting = field.plant((14, 14), seed=4, heading_deg=0)
    gap = planting.gaps[np.argmin(np.linalg.norm(planting.gaps - 7, axis=1))]
    xy = np.vstack([planting.plants, gap, gap + np.array([0.55, 0])])
    accepted = verdict.accepted(xy, np.full(len(xy), 0.3), np.r_[np.full(len(planting.plants), 0.85), 0.33, 0.55])
    assert accepted[:-1].all() and not accepted[-1]


def test_many_faint_scattered_finds_are_left_out_and_the_count_says_so():
    centres = np.random.default_rng(0).uniform(40, 1200, (60, 2))
    found = Detections(np.hstack([centres - 10, centres + 10]), np.full(60, 0.55))
    survey = assessed(mapped([Look(Shot("a", 0, 0, (1280, 1280)), found)]))
    assert survey.count == 0 and "60 faint finds" in survey.summary["unreliable_because"][0]


def test_the_camera_filter_carries_on_through_a_dropout():
    camera = CameraFilter()
    assert camera.predict(1) is None
    for second in range(5):
        camera.update(second, geometry.similarity(2, 0.1 * second, (0.6 * second, 1)))
    assert camera.predict(7) == pytest.approx(geometry.similarity(2, 0.7, (4.2, 1)), abs=0.03)
