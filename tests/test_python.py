"""What a Python program gives and gets."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import supervision
import threadpoolctl

import tobaccostream
from tests import rasters
from tests.conftest import SAMPLE, ffmpeg, wait_for
from tobaccostream.agronomy import corrections
from tobaccostream.agronomy.assessment import assess
from tobaccostream.simulation import field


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


def boxes_by_plant(survey):
    """Return each plant's boxes, by its ID, the source and the frame."""
    return {
        (plant_id, shot.source, shot.index): box
        for shot, found in survey.detections()
        for plant_id, box in zip(found.tracker_id.tolist(), found.xyxy)
    }


def assert_holds_the_table(survey):
    boxes = boxes_by_plant(survey)
    assert {plant_id for plant_id, *_ in boxes} == set(survey.plants.id.tolist())
    for plant in survey:
        centre = boxes[plant.id, plant.source, plant.frame].reshape(2, 2).mean(0)
        assert centre == pytest.approx((plant.x_px, plant.y_px), abs=0.1)


def test_each_look_gives_its_plants_to_supervision(counted):
    survey, folder = counted
    looks = list(survey.detections())
    assert [shot for shot, _ in looks] == list(survey.field_map.shots)
    assert sum(len(found) for _, found in looks) > 2 * survey.count
    assert all(len(set(found.tracker_id)) == len(found) for _, found in looks)
    assert_holds_the_table(survey)
    assert boxes_by_plant(tobaccostream.reopen(folder)).keys() == boxes_by_plant(survey).keys()
    shot, found = looks[len(looks) // 2]
    blank = np.zeros((*shot.size[::-1], 3), np.uint8)
    assert supervision.LabelAnnotator().annotate(supervision.BoxAnnotator().annotate(blank, found), found).any()


def test_detections_follow_a_review(counted):
    survey = counted[0]
    rejected = assess(survey.field_map, corrections.rejecting(survey, survey.plants.id[0]), survey.gallery)
    filled = assess(survey.field_map, corrections.filling(rejected, rejected.gaps.id[-1]), survey.gallery)
    assert set(filled.plants.id) != set(survey.plants.id)
    assert_holds_the_table(filled)


def test_a_result_of_format_1_gives_each_plants_best_sighting():
    survey = tobaccostream.reopen(Path(__file__).parent / "stored" / "result-1")
    assert len(boxes_by_plant(survey)) == survey.count > 0
    assert_holds_the_table(survey)


def test_an_orthomosaics_detections_are_in_its_own_pixels():
    bands = rasters.painted(field.plant((14, 6), seed=3))
    survey = tobaccostream.count(rasters.write("field.tif", bands))
    ((shot, found),) = survey.detections()
    assert shot.size == bands.shape[:0:-1] and len(found) == survey.count > 50
    assert_holds_the_table(survey)


def test_counts_that_overlap_hold_blas_to_one_thread_until_the_last_ends_in_any_thread():
    def threads():
        return {each["num_threads"] for each in numpy_blas.info()}

    numpy_blas = threadpoolctl.ThreadpoolController().select(user_api="blas")
    own = threads()
    first, second = tobaccostream.stream(SAMPLE), tobaccostream.stream(SAMPLE)
    next(first), next(second)
    wait_for(lambda: threads() <= {1})
    first.close()
    assert threads() <= {1}
    with ThreadPoolExecutor() as pool:
        pool.submit(second.close).result()
    assert threads() == own


def test_a_program_that_leaves_a_stream_unfinished_ends_its_threads_and_exits_cleanly():
    program = f"""
import atexit, threading, tobaccostream
atexit.register(lambda: print([each.name for each in threading.enumerate() if "detector" in each.name]))
updates = tobaccostream.stream({str(SAMPLE)!r}, "out")
next(updates), next(updates)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "[]\n", "")
