from dataclasses import replace

import numpy as np
import pytest

from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.looks import features
from tobaccostream.simulation import field, keypoints, scripted, telemetry
from tobaccostream.simulation.flight import Flight, Waypoint
from tobaccostream.simulation.land import TallCrop, Terraces, Tree
from tobaccostream.simulation.scripted import Script

FIELD = field.plant((44, 44), seed=1)
PASS = Flight([Waypoint(22, 14, 10), Waypoint(22, 30, 10)], speed=4)


@pytest.mark.parametrize("seed", range(6))
def test_a_plant_that_shows_is_where_its_pixel_meets_the_ground(seed):
    rng = np.random.default_rng(seed)
    steps = Terraces(rng.uniform(0.5, 1.5), uphill_deg=rng.uniform(0, 360), bend_m=rng.uniform(0, 2))
    route = [replace(point, yaw_deg=60 * seed, tilt_deg=5 * seed) for point in PASS.route]
    flight = replace(PASS, route=route, terraces=steps, readout_s=0.03, zoom=rng.uniform(1, 1.5), barrel=0.05)
    xy = FIELD.only(flight.plantable).plants
    xy = xy[flight.whole_in_view(60, xy, np.zeros(len(xy)))]
    landed = flight.to_ground(60, flight.to_picture(60, xy, 0.2)[0], 0.2)
    assert len(xy) > 50 and np.ptp(flight.elevation(xy)) >= steps.riser_m - 1e-9
    assert np.quantile(np.linalg.norm(landed - xy, axis=1), 0.97) < 0.02


def test_a_tree_hides_other_plants_as_the_camera_passes():
    flight = replace(PASS, trees=(Tree(24, 22),))
    xy = FIELD.only(flight.plantable).plants
    before, after = (flight.hidden(frame, xy, flight.crop_height(xy)) for frame in (30, 90))
    assert xy[before, 1].mean() > 23 and xy[after, 1].mean() < 21


def test_a_taller_crop_is_nearer_the_camera():
    flight = replace(PASS, tall_crop=TallCrop(2))
    found = next(scripted.looks(field.plant((44, 44), 1, irregularity=0), flight, Script(30))).found.boxes
    east, width = boxes.centres(found)[:, 0] > 640, boxes.diameters(found)
    assert np.median(width[east]) / np.median(width[~east]) == pytest.approx(9.8 / 8, rel=0.03)


def test_keypoints_match_less_often_and_less_truly_than_ideal_ones():
    def matched(surface):
        first, second, *_ = scripted.looks(FIELD, PASS, Script(15, surface=surface))
        source, target = features.matches(first.texture, second.texture)
        motion = features.motion_between(first.texture, second.texture, PASS.size)
        return len(source), (np.linalg.norm(geometry.project(motion, source) - target, axis=1) > 15).sum()

    (ideal, never_wrong), (usual, wrong) = matched(keypoints.IDEAL), matched(keypoints.USUAL)
    assert 0.3 * ideal < usual < 0.65 * ideal and never_wrong == 0 < wrong


def test_coarse_telemetry_has_no_gimbal_and_a_position_that_moves_in_steps():
    cues = telemetry.records(PASS, telemetry.COARSE)
    assert np.array_equal(cues[:, 0], np.arange(len(cues))) and len(np.unique(cues[:, 1])) <= 3
    fix = next(scripted.looks(FIELD, PASS, Script(15, telemetry=True, dialect=telemetry.COARSE))).shot.fix
    assert np.isnan([fix.yaw_deg, fix.pitch_deg]).all() and fix.lat == cues[0, 1]
