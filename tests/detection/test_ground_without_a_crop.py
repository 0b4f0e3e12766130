import cv2
import numpy as np
import pytest

from tobaccostream.detection import catalogue, crop, runtimes
from tobaccostream.detection.detector import PATIENCE, VIDEO_PLANT_PX, Detector
from tobaccostream.detection.patches import PATCH_PX, Patches
from tobaccostream.detection.scales import ScaleSearch
from tobaccostream.geometry import boxes
from tobaccostream.records import Detections
from tobaccostream.sources.photos import still

SIZE = (1920, 1080)
LEGIBLE_PX = (8, 80)
PLANT, STRAY = 1, 2  # which channel each is painted in


class Network:
    """Finds painted squares of a legible size: plants surely, strays barely. It keeps the pixels that it was given."""

    def __init__(self):
        self.pixels = 0

    def __call__(self, tiles, least):
        self.pixels += tiles[..., 0].size
        return [np.vstack([self._found(tile, PLANT, 0.85), self._found(tile, STRAY, 0.55)]) for tile in tiles]

    def _found(self, tile, channel, confidence):
        stats = cv2.connectedComponentsWithStats((tile[..., channel] > 120).astype(np.uint8))[2][1:]
        stats = stats[(stats[:, 2:4].min(1) >= LEGIBLE_PX[0]) & (stats[:, 2:4].max(1) <= LEGIBLE_PX[1])]
        return np.c_[stats[:, :2] + stats[:, 2:4] / 2, stats[:, 2:4], np.full(len(stats), confidence)]


class ShortSighted(Network):
    """Only glimpses small plants, as the real one does."""

    def _found(self, tile, channel, confidence):
        found = super()._found(tile, channel, confidence)
        found[found[:, 2] < 14, 4] = 0.4
        return found


def painted(places, side, channel):
    image = np.zeros((*SIZE[::-1], 3), np.uint8)
    for x, y in places:
        image[y : y + side, x : x + side, channel] = 255
    return image


def rows(side, height=SIZE[1]):
    return [(x, y) for x in range(8, SIZE[0] - side, 4 * side) for y in range(8, height - side, 2 * side)]


def woods(seed, side=12):
    return still(painted(np.random.default_rng(seed).integers(0, np.subtract(SIZE, side), (30, 2)), side, STRAY))


def flown(frames, kind=Network):
    """Return the last look, and the pixels that each look cost."""
    network, costs = kind(), []
    detector = Detector(network)
    for frame in frames:
        network.pixels = 0
        look = detector(frame, VIDEO_PLANT_PX)
        costs.append(network.pixels)
    return look, costs


def test_stray_finds_do_not_hold_the_search_at_a_dear_scale():
    _, in_woods = flown(map(woods, range(1, 7)))
    _, in_a_crop = flown([still(painted(rows(30), 30, PLANT))] * 2)
    assert max(in_woods[1:]) <= in_a_crop[-1]


def test_a_dear_scale_is_given_up_when_its_field_is_left_behind():
    _, costs = flown([still(painted(rows(12), 12, PLANT)), *map(woods, range(1, PATIENCE + 2))])
    assert costs[-1] < costs[1] / 4


@pytest.mark.parametrize("earlier", [None, 16, 120])
@pytest.mark.parametrize("side", [16, 40, 120, 300])
def test_a_crop_of_any_size_is_found_in_the_first_look_that_shows_its_edge(earlier, side):
    before = [still(painted(rows(earlier), earlier, PLANT))] if earlier else []
    places = rows(side, height=max(100, side + 9))
    look, _ = flown([*before, woods(2), woods(1, 60), still(painted(places, side, PLANT))])
    assert len(look.found) == len(places)


def test_plants_too_small_to_count_well_are_still_found_after_woods():
    look, _ = flown([woods(2), woods(1), still(painted(rows(10), 10, PLANT))])
    assert len(look.found) == len(rows(10)) and look.scale > 1


@pytest.mark.parametrize("corner", [(4, 4), (1700, 60), (300, 700), (1780, 900)])
@pytest.mark.parametrize(("across", "along"), [(2, 4), (1, 3)])
def test_a_small_plot_of_small_plants_is_searched_at_full_size_wherever_it_shows(corner, across, along):
    places = [(corner[0] + 100 * row, corner[1] + 50 * place) for row in range(across) for place in range(along)]
    look, _ = flown([woods(2), woods(1), still(painted(places, 20, PLANT))], ShortSighted)
    assert len(crop.plain(look.found)) == len(places)


def test_one_last_plant_is_searched_at_its_crops_scale():
    field, _ = flown([still(painted(rows(12), 12, PLANT))] * 2)
    look, _ = flown([field.frame, field.frame, woods(2), woods(1), still(painted([(900, 500)], 12, PLANT))])
    assert len(look.found) == 1 and look.scale == field.scale


@pytest.mark.parametrize(("channel", "is_searched_finer"), [(PLANT, True), (STRAY, False)])
def test_a_clump_of_strays_does_not_send_an_orthomosaics_window_to_a_finer_scale(channel, is_searched_finer):
    clump = [(500, 500), (530, 505), (512, 540), (560, 560), (480, 575), (545, 470), (590, 520)]
    network = Network()
    ScaleSearch(network, 0.0125)(still(painted(clump, 10, channel)))
    assert (network.pixels > 2 * np.prod(SIZE)) == is_searched_finer


def found_at(centres, confidence):
    return Detections(boxes.from_centres(centres, np.full_like(centres, 20)), np.full(len(centres), confidence))


@pytest.mark.parametrize("confidence", [0.35, 0.55])
def test_doubtful_finds_are_a_crop_only_in_rows(confidence):
    scattered = [np.random.default_rng(seed).uniform(0, 1000, (40, 2)) for seed in range(40)]
    assert np.mean([crop.is_crop(found_at(each, confidence)) for each in scattered]) <= 0.05
    assert crop.is_crop(found_at(np.array(rows(30)[:40], float), confidence))


@pytest.mark.parametrize("size", [(1920, 1080), (4000, 3000), (300, 2000)])
def test_patches_leave_no_part_of_the_picture_out_for_long(size):
    searched, patches = np.zeros(size[::-1], np.uint8), Patches()
    for _ in range(8):
        for patch in patches.of(searched, 1 / 4):
            assert patch.shape == (PATCH_PX, min(PATCH_PX, size[0]))
            patch[:] = 1
    assert searched.mean() > 0.8


def test_real_woods_cost_less_than_half_their_pixels(shared):
    runtime, pixels = runtimes.open_runtime(catalogue.locate(None), "cpu"), []
    detector = Detector(lambda tiles, least: pixels.append(tiles[..., 0].size) or runtime(tiles, least))
    first, *later = (cv2.imread(str(path)) for path in sorted((shared / "dji/photos").glob("*.JPG")))
    detector(still(first), VIDEO_PLANT_PX)
    pixels.clear()
    for image in later:
        detector(still(image), VIDEO_PLANT_PX)
    assert sum(pixels) < sum(image[..., 0].size for image in later) / 2


def grown_beside(small_places):
    grown = [(x, y) for x, y in rows(70) if x < 1200]
    return grown, still(np.maximum(painted(grown, 70, PLANT), painted(small_places, 28, PLANT)))


def test_the_first_plants_of_a_younger_plot_are_found_beside_a_grown_crop():
    young = [(x, y) for x in (1600, 1700) for y in (40, 100, 160)]
    grown, frame = grown_beside(young)
    look, _ = flown([grown_beside([])[1], frame], ShortSighted)
    assert len(crop.plain(look.found)) == len(grown) + len(young)


def test_small_plants_between_the_rows_cost_no_finer_search():
    _, costs = flown([grown_beside([])[1]] * 2 + [grown_beside([(170, 40), (170, 100), (170, 160)])[1]], ShortSighted)
    assert costs[2] == costs[1]
