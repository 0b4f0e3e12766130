"""Boxes on the live picture reach its leading edge."""

from contextlib import closing
from itertools import islice

from tests.conftest import SAMPLE
from tobaccostream import geometry
from tobaccostream.detection import runtimes
from tobaccostream.detection.detector import VIDEO_PLANT_PX, Detector
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.options import Options
from tobaccostream.pipeline.count import Counting
from tobaccostream.pipeline.scouting import Scout
from tobaccostream.sources.video import Video


def test_each_plant_ahead_of_the_last_look_gets_one_box():
    counting = Counting(SAMPLE, Options(device="cpu"))
    updates = list({update.look.shot.index: update for update in counting.updates() if update.look}.values())
    update, next_look = updates[1], updates[2].look
    with closing(Video(SAMPLE).frames()) as frames:
        frame = next(islice(frames, next_look.shot.index - 1, None))
    found = Detector(runtimes.open_runtime(counting.weights, "cpu"))(frame, VIDEO_PLANT_PX).found
    plants = found.boxes[(found.confidence > 0.6) & (geometry.margin(boxes.centres(found.boxes), frame.shot.size) > 10)]

    counted, ahead = Scout(counting.weights).plants(frame, update.look, update.labels)

    def boxes_on_each(*drawn):
        near = [Neighbours(boxes.centres(each)).nearest(boxes.centres(plants), 2)[0] for each in drawn]
        return sum((apart < boxes.diameters(plants)[:, None] / 2).sum(1) for apart in near)

    assert (boxes_on_each(counted.box) == 0).mean() > 0.2
    assert (boxes_on_each(counted.box, ahead) == 1).mean() > 0.97
