import cv2
import numpy as np
import pytest

from tobaccostream import geometry
from tobaccostream.geometry import boxes, camera, coverage, neighbours
from tobaccostream.records import Detections, Shot
from tobaccostream.simulation.flight import Flight, Waypoint

seeds = pytest.mark.parametrize("seed", range(10))


@seeds
def test_projection_inverts_and_its_derivatives_match_small_steps(seed):
    rng = np.random.default_rng(seed)
    transform = np.eye(3) + rng.normal(0, 1, (3, 3)) * [[0.1, 0.1, 30], [0.1, 0.1, 30], [2e-4, 2e-4, 0]]
    points = rng.uniform(0, 500, (20, 2))
    landed = geometry.project(transform, points)
    assert geometry.project(np.linalg.inv(transform), landed) == pytest.approx(points)
    steps = np.stack([(geometry.project(transform, points + step) - landed) * 1e4 for step in np.eye(2) / 1e4], -1)
    assert geometry.jacobian(transform, points) == pytest.approx(steps, abs=1e-4)
    assert geometry.magnification(transform, points) == pytest.approx(np.sqrt(np.linalg.det(steps)), rel=1e-4)


@seeds
def test_a_similarity_is_recovered_and_keeps_a_round_plant_its_size(seed):
    rng = np.random.default_rng(seed)
    scale, points = rng.uniform(0.2, 5), rng.uniform(0, 99, (9, 2))
    transform = geometry.similarity(scale, rng.uniform(-3, 3), rng.normal(0, 50, 2))
    assert geometry.fit_similarity(points, geometry.project(transform, points)) == pytest.approx(transform)
    moved = geometry.project_boxes(transform, boxes.from_centres(points, np.full(2, 10)))
    assert boxes.diameters(moved) == pytest.approx(10 * scale)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 500])
def test_neighbours_are_exact(count):
    rng = np.random.default_rng(count)
    points, queries = rng.uniform(0, 99, (count, 2)), rng.uniform(-20, 120, (60, 2))
    wanted = np.sort(np.c_[np.linalg.norm(queries[:, None] - points, axis=2), np.full((60, 3), np.inf)])[:, :3]
    assert neighbours.Neighbours(points).nearest(queries, 3)[0] == pytest.approx(wanted, rel=1e-4)


def test_queries_shared_among_threads_keep_their_order():
    points = np.random.default_rng(0).uniform(0, 999, (neighbours.SHARED_FROM + 1, 2))
    distance, index = neighbours.Neighbours(points).nearest(points, 2)
    assert np.array_equal(index[:, 0], np.arange(len(points)))
    assert distance[:, 1] == pytest.approx(np.linalg.norm(points - points[index[:, 1]], axis=1), abs=1e-3)


@seeds
def test_components_agree_with_reachability(seed):
    first, second = np.random.default_rng(seed).integers(0, 30, (2, 22))
    reach = np.eye(30)
    reach[first, second] = reach[second, first] = 1
    group = neighbours.components(30, first, second)
    assert np.array_equal(group[:, None] == group, np.linalg.matrix_power(reach, 30) > 0)


@pytest.mark.parametrize("shift", [0, 0.01, 0.3, 1.5])
def test_coverage_measures_a_shift(shift):
    moved = geometry.similarity(shift=(0, shift * 720))
    assert coverage.unseen((1280, 720), [(moved, (1280, 720))]) == pytest.approx(min(shift, 1), abs=0.002)


@seeds
def test_a_move_gives_the_tilt_and_flattening_restores_true_shapes(seed):
    rng = np.random.default_rng(seed)
    tilt = rng.uniform(0, 45)
    flight = Flight([Waypoint(0, 0, 8, 0, tilt), Waypoint(*rng.uniform(1, 2, 2), 8, 10, tilt)], 2, barrel=0)
    first, last = geometry.grid(flight.size, 8, 6), len(flight) - 1
    land = flight.to_ground(0, first, 0)
    second, shot = flight.to_picture(last, land, 0)[0], Shot("", 0, 0, flight.size)
    plane = cv2.findHomography(first, second)[0]
    normal = camera.move(shot, shot, plane, np.stack([first, second], 1), None).normals[0]
    assert np.degrees(np.arccos(normal[2])) == pytest.approx(tilt, abs=5)
    exact = camera.decomposed(shot, shot, plane, None)[3]
    flat, land = geometry.project(camera.flattening(shot, exact), first), land * (1, -1)
    assert geometry.project(geometry.fit_similarity(flat, land), flat) == pytest.approx(land, abs=0.01)


def test_a_table_refuses_ragged_columns():
    with pytest.raises(ValueError, match="differ in length"):
        Detections(np.zeros((2, 4)), np.zeros(3))
