import numpy as np
import pytest

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS, ffmpeg
from tobaccostream import geometry
from tobaccostream.geometry import boxes
from tobaccostream.mapping import overlays
from tobaccostream.records import Detections, Evidence, Link, Look, Shot

COLUMN = boxes.from_centres(np.array([[300, 50 + 100 * row] for row in range(6)], float), np.full((6, 2), 30.0))


def same_boxes_in_every_look(shift_px, pairs, count=6):
    looks = [Look(Shot("a.mp4", each, each, (640, 640)), Detections(COLUMN, np.ones(6))) for each in range(count)]
    plane, pairs = geometry.similarity(shift=(0, shift_px)), np.reshape(pairs, (-1, 2)).astype(int)
    links = [Link(each, each + 1, "", plane, pairs, None, None, None) for each in range(count - 1)]
    return Evidence(tuple(looks), tuple(links), np.zeros(6 * count, int), 0)


@pytest.mark.parametrize(
    ("evidence", "is_overlay"),
    [
        (same_boxes_in_every_look(200, []), True),
        (same_boxes_in_every_look(200, [], count=3), False),
        (same_boxes_in_every_look(0, []), False),
        (same_boxes_in_every_look(200, [(row, row + 2) for row in range(4)]), False),
    ],
    ids=["an inset", "too short to say", "a hover", "machine-set plants, two steps a look"],
)
def test_boxes_belong_to_the_screen_only_if_the_ground_moves_on_without_them(evidence, is_overlay):
    assert (overlays.fixed(evidence) == is_overlay).all()


def test_an_inset_of_plants_is_not_counted_and_hides_none():
    ffmpeg("-ss", 3, "-i", SAMPLE, "-frames:v", 1, "-vf", "crop=400:300:400:200", "inset.png")
    encoding = ["-preset", "ultrafast", "-crf", 18, "-g", 30]
    ffmpeg("-i", SAMPLE, "-i", "inset.png", "-filter_complex", "overlay=20:400", *encoding, "screen.mp4")
    survey = tobaccostream.count("screen.mp4")
    assert survey.count == pytest.approx(SAMPLE_PLANTS, rel=0.01) and survey.summary["reliable"]
