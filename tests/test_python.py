"""What a Python program gives and gets."""

import cv2
import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg


def test_an_array_counts_as_its_file_does_and_is_left_as_it_was():
    ffmpeg("-ss", 4, "-i", SAMPLE, "-frames:v", 1, "picture.png")
    from_file, image = tobaccostream.count("picture.png"), cv2.imread("picture.png")
    rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    survey = tobaccostream.count(rgb[..., ::-1], "out", video=True)
    assert survey.count == from_file.count > 50 and np.array_equal(survey.plants.box, from_file.plants.box)
    assert np.array_equal(rgb[..., ::-1], image) and cv2.imread("out/annotated/picture.jpg").shape == image.shape
    assert tobaccostream.reopen("out").count == survey.count


@pytest.mark.parametrize(
    "source",
    [np.zeros((9, 9)), np.zeros((9, 9, 3)), np.zeros((3, 9, 9), "u1"), np.zeros((0, 9, 3), "u1"), [np.zeros(3)], None],
)
def test_what_is_no_picture_and_no_path_is_refused(source):
    with pytest.raises(tobaccostream.InputError, match="array"):
        tobaccostream.count(source)
