"""What a lesson did, in sentences."""

from tobaccostream.training.teaching.judging import Score
from tobaccostream.training.teaching.lesson import Lesson


def taught(lesson: Lesson) -> str:
    parts = ((lesson.cells, "checked cell"), (lesson.corrections, "correction"))
    said = " and ".join(_some(number, noun) for number, noun in parts if number)
    text = f"Taught from {said}, with {_some(lesson.plants, 'plant')}, in {_some(lesson.pictures, 'picture')}."
    if lesson.unplaced:
        text += f" {_some(lesson.unplaced, 'wrong cell')} had a number but no `centres`, and could only judge."
    return text


def judged(lesson: Lesson) -> str:
    held = f"{_some(lesson.held_out, 'held-out check')} with {_some(lesson.before.plants, 'plant')}"
    return f"On {held}: {_errors(lesson.after)} (before: {_errors(lesson.before)})."


def _errors(score: Score) -> str:
    return f"{score.missed:g} missed, {score.false:g} false, confidence {score.confidence:.2f}"


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
