import numpy as np
import pytest

from tobaccostream.outputs import overlay
from tobaccostream.records import Labels

COUNTED, NEW, AHEAD = overlay.COLOURS


def drawn(box, number, new=False, ahead=None, size=(200, 100)):
    plants = Labels(np.array([box], float), np.array([number]), np.array([new]))
    return overlay.draw(np.full((*size[::-1], 3), 90, np.uint8), (200, 100), plants, ahead)


def has_ink(image):
    return (image.max(2) < 80).any()


def test_a_box_has_its_kinds_colour_and_only_a_confirmed_plant_has_an_id():
    image = drawn((50, 40, 75, 65), 7, new=True, ahead=np.array([[120.0, 40, 145, 65]]))
    assert tuple(image[50, 50]) == NEW and tuple(image[50, 120]) == AHEAD and image[50, 60, 0] == 90
    assert has_ink(image[:40, 50:75]) and not has_ink(image[:, 100:])
    unconfirmed = drawn((50, 40, 75, 65), 0)
    assert tuple(unconfirmed[50, 50]) == COUNTED and not has_ink(unconfirmed)


@pytest.mark.parametrize("box", [(-10, -10, 15, 15), (186, 40, 211, 65), (50, 86, 75, 111)])
def test_the_id_of_a_plant_at_the_edge_is_whole(box):
    def ink(image):
        return (image.max(2) < 80).sum()

    assert ink(drawn(box, 12345)) == ink(drawn((50, 40, 75, 65), 12345)) > 0


def test_a_caption_wider_than_the_picture_is_cut():
    assert overlay.captioned(np.full((8, 8, 3), 90, np.uint8), "1,000,000 plants").max() == 0
