"""A result that needs teaching, and a user who checks it."""

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS, ffmpeg
from tobaccostream.geometry import boxes
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import auditing, checking
from tobaccostream.simulation import sample
from tobaccostream.training.teaching import checker


def true_boxes(survey, look):
    planting, frame = sample.planting(), survey.field_map.shots[look].index
    centres, px_per_m = sample.FLIGHT.to_picture(frame, planting.plants, sample.FLIGHT.canopy_m)
    return boxes.from_centres(centres, (0.9 * planting.diameters * px_per_m)[:, None])


def click(folder, clicks):
    survey = tobaccostream.audit(folder)
    answers, _ = checker.answers(checking.cells(survey.run.audit), lambda look: true_boxes(survey, look), clicks)
    audit_sheet.answer(auditing.sheet_of(folder), answers)
    return tobaccostream.audit(folder)


def blind(folder):
    """The sample as a negative, in which the model finds next to nothing, after 60 clicks."""
    video = folder / "negative.mp4"
    ffmpeg("-i", SAMPLE, "-vf", "negate", "-preset", "ultrafast", "-g", 15, video)
    assert tobaccostream.count(video, video.with_name("result")).count < SAMPLE_PLANTS / 5
    return click(video.with_name("result"), 60), video
