import cv2
import numpy as np
import pytest
import torch

import tobaccostream
from tobaccostream.detection import catalogue, runtimes, tiles
from tobaccostream.detection.balancing import balanced
from tobaccostream.detection.cuda import CudaRuntime
from tobaccostream.detection.detector import Detector
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.records import Detections
from tobaccostream.simulation import camera, drawing, field
from tobaccostream.simulation.flight import Flight, Waypoint
from tobaccostream.sources.photos import still

FIELD = field.plant((44, 26), seed=8)


@pytest.fixture(scope="module")
def drawn():
    return field.draw(FIELD, 110, seed=8)


@pytest.fixture(scope="module")
def runtime():
    return runtimes.open_runtime(catalogue.locate(None), "cpu")


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ([], []),
        ([(0, 0, 30, 30, 0.9), (2, 1, 31, 30, 0.8)], [0.9]),
        ([(0, 0, 30, 30, 0.9), (10, 10, 20, 20, 0.8)], [0.9]),
        ([(0, 0, 30, 30, 0.9), (18, 0, 48, 30, 0.8)], [0.9, 0.8]),
        ([(0, 0, 30, 30, 0.9), (8, 0, 38, 30, 0.8), (16, 0, 46, 30, 0.7)], [0.9, 0.7]),
    ],
    ids=["none", "twice", "nested", "touching", "a beaten box beats none"],
)
def test_one_box_a_plant(given, kept):
    table = np.reshape(given, (-1, 5)).astype(float)
    assert tiles.one_box_each(Detections(table[:, :4], table[:, 4])).confidence.tolist() == kept


@pytest.mark.parametrize("size", [(40, 33), (1408, 700), (1409, 1500), (4100, 2900)])
def test_a_plant_on_a_seam_is_found_once(size):
    def bright_spots(batch, least):
        stats = [cv2.connectedComponentsWithStats((tile[..., 0] > 200).astype(np.uint8))[2][1:] for tile in batch]
        return [np.c_[each[:, :2] + each[:, 2:4] / 2, each[:, 2:4], each[:, 4] / 400] for each in stats]

    image = np.zeros((*size[::-1], 3), np.uint8)
    places = [(x + y % 7, y + x % 7) for x in range(0, size[0] - 27, 29) for y in range(0, size[1] - 27, 29)]
    for x, y in places:
        image[y : y + 20, x : x + 20] = 255
    found = tiles.detect(bright_spots, image, 0.1)
    assert sorted(map(tuple, found.boxes[:, :2])) == sorted(places) and (boxes.sides(found.boxes) == 20).all()


@pytest.mark.parametrize(("height_m", "size"), [(4, (1920, 1080)), (12, (1920, 1080)), (30, (3840, 2160))])
def test_the_scale_comes_from_the_picture_and_nothing_caps_the_count(drawn, runtime, height_m, size):
    flight = Flight([Waypoint(22, 13, height_m)], 1, size)
    found = Detector(runtime)(still(camera.picture(drawn, flight, 0)), 28).found
    truth = FIELD.plants[flight.whole_in_view(0, FIELD.plants, FIELD.diameters)]
    landed = flight.to_ground(0, boxes.centres(found.boxes[found.confidence > 0.4]), 0.2)
    assert (Neighbours(landed).nearest(truth)[0] < 0.15).mean() > 0.95
    assert (Neighbours(FIELD.plants).nearest(landed)[0] < 0.2).mean() > 0.92
    assert height_m < 30 or len(landed) > 1500


@pytest.mark.parametrize("name", catalogue.shipped())
@pytest.mark.parametrize("device", ["cpu", "cuda:0"])
def test_a_shipped_graph_finds_what_its_weights_find_in_torch(drawn, name, device):
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    image, path = camera.picture(drawn, Flight([Waypoint(22, 13, 10)], 1), 0), catalogue.locate(name)
    graph, in_torch = tiles.detect(runtimes.open_runtime(path, "cpu"), image, 0.3), CudaRuntime(path, device)
    if device != "cpu":  # the second run of a shape is captured, and other shapes between must not spoil it
        for other in (image, image, image[:320], image[:320]):
            tiles.detect(in_torch, other, 0.3)
        assert in_torch.replayed == 2
    weights = tiles.detect(in_torch, image, 0.3)
    sure = graph[graph.confidence > 0.45]
    overlap = boxes.iou(sure.boxes, weights.boxes)
    assert len(sure) > 100 and np.quantile(overlap.max(1), 0.03) > 0.85
    assert weights.confidence[overlap.argmax(1)] == pytest.approx(sure.confidence, abs=0.06)


def test_trees_and_lawn_are_not_tobacco(shared):
    survey = tobaccostream.count(shared / "dji/photos")
    assert survey.count <= 2 and survey.summary["looks"] == 3


@pytest.mark.parametrize("gains", [(1.15, 0.7, 1.1), (1.2, 0.55, 1.2)])
def test_a_magenta_cast_hides_no_plants_from_a_shipped_model(drawn, runtime, gains):
    picture = camera.picture(drawn, Flight([Waypoint(22, 13, 10)], 1, (1000, 600)), 0)
    natural, cast = (tiles.detect(runtime, each, 0.5) for each in (picture, cv2.transform(picture, np.diag(gains))))
    assert len(natural) > 60 and len(cast) == pytest.approx(len(natural), rel=0.02)


@pytest.mark.parametrize("soil", drawing.SOILS.tolist())
def test_natural_ground_is_left_as_it_is(soil):
    ground = drawing.soil(np.random.default_rng(0), (320, 320), np.array(soil), 24)
    assert balanced(ground) is ground
