"""The fit of a faultless map to telemetry that is not."""

import logging
from dataclasses import replace

import numpy as np
import pytest

from tests.mapping.true_maps import true_map
from tobaccostream.mapping import earth
from tobaccostream.records import Shot, Stated
from tobaccostream.simulation import field, sample, telemetry
from tobaccostream.simulation.flight import HOME, METRES_PER_DEGREE, Flight, Waypoint, legs
from tobaccostream.simulation.telemetry import COARSE, CONSUMER, ENTERPRISE, Dialect
from tobaccostream.sources.telemetry import Telemetry

FIELD = field.plant((60, 60), seed=1)
SURVEY = Flight(legs((18, 16), 3, 7, 24, 10, heading_deg=15), speed=4, seed=1)
HILL = replace(SURVEY, route=legs((18, 16), 3, 7, 24, 18), slope_deg=15, take_off_m=-2)
PASS = Flight([Waypoint(30, 10, 10), Waypoint(30, 45, 10)], speed=4, seed=1)
HOVER = Flight([Waypoint(30, 30, 10, yaw_deg=70, wait_s=3)], speed=1)


def shots_of(flight, records, start_s=0, end_s=np.inf, speed=1, source="flight"):
    frames = [*range(round(start_s * flight.rate), len(flight) - 1, 16), len(flight) - 1]
    times = {frame: (frame / flight.rate - start_s) / speed for frame in frames if frame / flight.rate <= end_s}
    return [Shot(source, frame, time, flight.size, Telemetry(records).at(time)) for frame, time in times.items()]


def placed(flight, dialect=CONSUMER, records=None, stated=None, planting=FIELD, **edit):
    if records is None:
        records = telemetry.records(flight, dialect) if dialect else np.empty((0, 7))
    field_map = true_map(planting, {"flight": flight}, shots_of(flight, records, **edit))
    return earth.place(field_map, {"flight": records}, stated or Stated())


def scale_error(field_map, planting=FIELD):
    return np.median(field_map.plants.diameter / planting.diameters[field_map.plants.id - 1]) - 1


def position_errors(field_map, planting=FIELD):
    xy = ((earth.degrees_of(field_map, field_map.plants) - HOME) * METRES_PER_DEGREE)[:, ::-1]
    return np.linalg.norm(xy - planting.plants[field_map.plants.id - 1], axis=1)


def marked(field_map):
    return {figure for mark in field_map.marks for figure in mark.figures}


def assert_right(field_map, planting=FIELD, note=None):
    assert abs(scale_error(field_map, planting)) < 0.03 and np.median(position_errors(field_map, planting)) < 2
    assert not field_map.marks
    assert note in " ".join(field_map.notes) if note else not field_map.notes


@pytest.mark.parametrize("dialect", [CONSUMER, ENTERPRISE, Dialect(height=False), Dialect(decimals=5, cue_s=1)])
@pytest.mark.parametrize("flight", [SURVEY, HILL], ids=["flat", "hill"])
def test_good_telemetry_gives_metres_and_positions_with_nothing_to_say(flight, dialect):
    assert_right(placed(flight, dialect))


def test_a_straight_pass_is_right_when_its_height_and_track_agree():
    assert_right(placed(PASS))


def test_the_stated_errors_are_about_those_that_occur():
    maps = [
        placed(replace(flight, seed=seed), Dialect(height=False)) for seed in range(15) for flight in (PASS, SURVEY)
    ]
    scales = [scale_error(each) / each.scale_error for each in maps]
    positions = [np.median(position_errors(each)) / each.position_error_m / np.sqrt(2) for each in maps]
    assert 0.5 < np.sqrt(np.mean(np.square(scales))) < 1.3 and 0.3 < np.sqrt(np.mean(np.square(positions))) < 1.3


@pytest.mark.parametrize(
    ("edit", "note"),
    [
        ({"start_s": 2}, "starts 2.0 s into"),
        ({"start_s": 0.8}, "starts 0.8 s into"),
        ({"end_s": 17}, None),
        ({"speed": 2}, "2 times the speed"),
        ({"speed": 0.5}, "0.5 times the speed"),
    ],
)
@pytest.mark.parametrize("flight", [SURVEY, HILL], ids=["flat", "hill"])
def test_an_edited_video_is_found_in_its_telemetry(flight, edit, note):
    field_map = placed(flight, **edit)
    assert_right(field_map, note=note)
    for shot in field_map.shots:
        assert abs(shot.fix.lat - flight.fix(shot.index).lat) * METRES_PER_DEGREE[0] < 1


def test_a_clip_from_the_middle_of_a_long_recording_is_found_if_its_path_is_like_no_other():
    corners = np.random.default_rng(0).uniform(12, 48, (30, 2))
    flight = Flight([Waypoint(east, north, 10) for east, north in corners], speed=4)
    assert_right(placed(flight, start_s=61, end_s=90), note="s into its telemetry")


@pytest.mark.parametrize("edit", [{"start_s": 2}, {"end_s": 6}, {"speed": 2}, {"speed": 0.5}])
def test_an_edited_straight_pass_cannot_be_matched_and_says_so(edit):
    field_map = placed(PASS, **edit)
    assert marked(field_map) == {"metres", "position"} and "do not cover the same flying" in field_map.marks[0].reason


@pytest.mark.parametrize("seed", range(4))
def test_a_trimmed_survey_of_many_like_legs_is_not_shifted_by_some_of_them(seed):
    flight = Flight(legs((8, 8), 12, 4, 44, 10), speed=4, seed=seed)
    assert_right(placed(flight, start_s=3), note="starts 3.0 s into")


def test_legs_that_are_all_alike_do_not_show_which_were_cut():
    flight = Flight(legs((12, 16), 7, 6, 24, 10), speed=4)
    assert "position" in marked(placed(flight, start_s=15, end_s=36))


@pytest.mark.parametrize("other", [SURVEY, HILL, PASS, HOVER, replace(SURVEY, speed=2.5)])
def test_another_flights_telemetry_gives_no_reliable_metres_or_positions(other):
    field_map = placed(sample.FLIGHT, records=telemetry.records(other), planting=sample.planting())
    assert field_map.scale_from is None or "metres" in marked(field_map)
    assert field_map.origin is None or "position" in marked(field_map)
    assert (field_map.notes or field_map.marks) and "count" not in marked(field_map)


@pytest.mark.parametrize(("size", "speed"), [(0.83, 4), (0.8, 3.3), (1.15, 4), (1.2, 3.84), (0.9, 4.5), (1.1, 3)])
@pytest.mark.parametrize("flight", [SURVEY, HILL], ids=["flat", "hill"])
def test_another_survey_of_the_same_shape_is_not_taken_for_a_change_of_speed(flight, size, speed):
    other = Flight(legs((0, 0), 3, 7 * size, 24 * size, 17), speed)
    field_map = placed(flight, records=telemetry.records(other, CONSUMER))
    assert field_map.scale_from is None or marked(field_map) >= {"metres", "position"}


def test_a_speed_that_no_editor_offers_is_found_but_not_proven():
    field_map = placed(SURVEY, speed=1.7)
    assert abs(scale_error(field_map)) < 0.03 and marked(field_map) == {"metres", "position"}


def test_a_zoom_that_may_hide_a_tilt_marks_the_positions():
    field_map = placed(Flight(legs((18, 10), 3, 7, 24, 14, tilt_deg=20), 4, zoom=1.8, seed=1))
    assert marked(field_map) == {"position"}


def test_the_row_spacing_still_gives_metres_beside_another_flights_telemetry():
    field_map = placed(SURVEY, records=telemetry.records(PASS), stated=Stated(row_spacing_m=1.1))
    assert abs(scale_error(field_map)) < 0.01 and field_map.origin is None and not field_map.marks


@pytest.mark.parametrize(("take_off_m", "has_metres"), [(-6, False), (-3, True), (0, True)])
def test_four_decimals_over_a_small_plot_cannot_confirm_a_height(take_off_m, has_metres):
    field_map = placed(replace(sample.FLIGHT, take_off_m=take_off_m), COARSE, planting=sample.planting())
    assert (field_map.scale_from is not None) == has_metres == ("metres" in marked(field_map))
    assert field_map.origin is None or "position" in marked(field_map)


@pytest.mark.parametrize("seed", range(3))
def test_four_decimals_over_a_field_are_read_by_the_moments_at_which_they_change(seed):
    flight = Flight(legs((10, 15), 7, 9, 70, 12, heading_deg=3 * seed), speed=4, take_off_m=-6, seed=seed)
    planting = field.plant((90, 100), seed, row_m=1.2, step_m=0.8)
    assert_right(placed(flight, COARSE, planting=planting), planting, note="The recorded height makes lengths")


@pytest.mark.parametrize(
    ("flight", "stated", "note"),
    [
        (SURVEY, Stated(height_m=33), "The height given makes lengths"),
        (replace(SURVEY, take_off_m=-6), Stated(), "The recorded height makes lengths"),
        (replace(SURVEY, zoom=2, route=legs((18, 16), 3, 7, 24, 20)), Stated(), "The recorded height makes lengths"),
        (SURVEY, Stated(row_spacing_m=1.25), None),
    ],
    ids=["feet", "lower take-off", "zoom", "a contract's row spacing"],
)
def test_a_good_track_outvotes_the_rest(flight, stated, note):
    assert_right(placed(flight, stated=stated), note=note)


@pytest.mark.parametrize(
    ("zoom", "stated", "source", "figures"),
    [
        (1, Stated(9.8), "the height given", {"metres"}),
        (2, Stated(9.8), None, set()),
        (1, Stated(32), None, set()),
        (1, Stated(9.8, 1.1), "the height given and the row spacing given", set()),
        (2, Stated(9.8, 1.1), "the row spacing given", set()),
        (1, Stated(None, 1.1), "the row spacing given", set()),
    ],
)
def test_without_telemetry(zoom, stated, source, figures):
    field_map = placed(replace(SURVEY, zoom=zoom), None, stated=stated)
    assert (field_map.scale_from, marked(field_map), field_map.origin) == (source, figures, None)
    assert abs(scale_error(field_map)) < 0.01 if source else "rows would be" in field_map.notes[0]


def test_rows_closer_than_tobaccos_are_believed_from_the_track_or_the_user():
    dense = field.plant((60, 60), seed=1, row_m=0.5, step_m=0.3, irregularity=0.5)
    assert_right(placed(SURVEY, planting=dense), dense)
    field_map = placed(SURVEY, None, stated=Stated(row_spacing_m=0.5), planting=dense)
    assert abs(scale_error(field_map, dense)) < 0.01 and not field_map.marks


def test_a_hover_has_a_position_by_its_compass_but_its_height_is_unconfirmed():
    field_map = placed(HOVER, ENTERPRISE)
    assert marked(field_map) == {"metres"} and np.median(position_errors(field_map)) < 2
    assert not placed(HOVER, ENTERPRISE, stated=Stated(row_spacing_m=1.1)).marks
    assert placed(HOVER, CONSUMER).origin is None


def test_a_compass_that_is_far_off_is_outvoted():
    records = telemetry.records(SURVEY)
    records[:, 4] += 40
    assert_right(placed(SURVEY, records=records))


@pytest.mark.parametrize("jump_m", [12, 300, 2e6])
def test_wild_positions_and_a_late_fix_are_passed_over(jump_m):
    records = telemetry.records(SURVEY, CONSUMER)
    records[:25, 1:3] = np.nan
    records[90:99, 1] += jump_m / METRES_PER_DEGREE[0]
    assert_right(placed(SURVEY, records=records))


def test_a_position_that_is_repeated_until_the_next_second_does_not_lag():
    records = telemetry.records(SURVEY, CONSUMER)
    records[:, 1:3] = records[np.arange(len(records)) // 10 * 10, 1:3]
    assert_right(placed(SURVEY, records=records))


def test_a_flight_across_the_date_line():
    records = telemetry.records(SURVEY, CONSUMER)
    records[:, 2] = (records[:, 2] - np.median(records[:, 2])) % 360 - 180
    field_map = placed(SURVEY, records=records)
    longitudes = earth.degrees_of(field_map, field_map.plants)[:, 1]
    assert abs(scale_error(field_map)) < 0.03 and not field_map.marks
    assert abs(longitudes).min() > 179.999 and np.ptp(np.sign(longitudes)) == 2


@pytest.mark.parametrize(("east", "doubles"), [(55, False), (25, True)])
def test_an_untied_photo_without_a_heading_has_no_positions_and_costs_the_rest_nothing(east, doubles):
    hover = Flight([Waypoint(east, 30, 4.5, yaw_deg=50)], speed=1)
    records = telemetry.records(SURVEY, CONSUMER)
    shots = shots_of(SURVEY, records) + shots_of(hover, telemetry.records(hover, CONSUMER), source="photo")
    field_map = earth.place(true_map(FIELD, {"flight": SURVEY, "photo": hover}, shots), {"flight": records}, Stated())
    stray, errors = field_map.plants.look == len(shots) - 1, position_errors(field_map)
    assert stray.sum() >= 25 and np.isnan(errors[stray]).all() and errors[~stray].max() < 2
    assert not field_map.marks and f"{stray.sum()} of the plants have no latitude" in field_map.notes[0]
    assert field_map.possible_doubles == doubles * stray.sum()


def test_photos_are_placed_by_their_own_tags():
    shots = shots_of(SURVEY, telemetry.records(SURVEY))[::2]
    field_map = true_map(FIELD, {"flight": SURVEY}, shots)
    photos = tuple(replace(shot, source=f"{shot.index}.jpg", index=0) for shot in shots)
    assert_right(earth.place(replace(field_map, shots=photos), {}, Stated()))


def test_each_decision_is_logged(caplog):
    with caplog.at_level(logging.INFO, "tobaccostream"):
        placed(SURVEY, stated=Stated(height_m=33), start_s=2)
    assert all(words in caplog.text for words in ("costs", "the GPS track says", "(set aside)", "is placed within"))
