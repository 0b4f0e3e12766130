import cv2
import numpy as np
import pytest

from tobaccostream.looks.choosing import choose
from tobaccostream.looks.following import Follower, keyed
from tobaccostream.records import Frame, Shot, Span
from tobaccostream.simulation.drawing import noise

WIDTH, HEIGHT, RATE, SECONDS = 480, 270, 30, 6
GROUND = cv2.cvtColor(
    cv2.convertScaleAbs(noise(np.random.default_rng(0), (900, 2800), 7) * 40 + 128), cv2.COLOR_GRAY2BGR
)


def followed(corner_at):
    """Return the corners of the looks on the ground, and the frames decoded besides the key frames."""
    decoded = []

    def frame(index):
        left, top = np.rint(corner_at(index / RATE)).astype(int)
        return Frame(Shot("", index, index / RATE, (WIDTH, HEIGHT)), lambda _: GROUND[top:, left:][:HEIGHT, :WIDTH])

    def walk(start):
        for index in range(start, start + RATE):
            decoded.append(index)
            yield frame(index)

    spans = (Span(frame(start), lambda start=start: walk(start)) for start in range(0, SECONDS * RATE, RATE))
    looks = list(choose(Follower().through(keyed(spans))))
    assert all(look.step is not None for look in looks[1:])
    last_span = (SECONDS - 1) * RATE  # which has no key frame after it
    return np.array([corner_at(look.time_s) for look in looks]), [each for each in decoded if each < last_span]


@pytest.mark.parametrize(("pictures_a_second", "most_decoded"), [(0.4, 0), (0.6, 0.45), (0.9, 0.65), (1.4, 0.8)])
def test_all_ground_is_seen_twice_from_as_few_frames_as_will_do(pictures_a_second, most_decoded):
    corners, decoded = followed(lambda time_s: (0, time_s * pictures_a_second * HEIGHT))
    assert (corners[2:, 1] - corners[:-2, 1]).max() < HEIGHT
    assert len(decoded) <= most_decoded * (SECONDS - 1) * RATE


def test_ground_that_a_swerve_lingers_on_between_key_frames_is_searched():
    corners, _ = followed(lambda time_s: (400 - 150 * min(abs(time_s - 2.5), 1.6) ** 2, time_s * 60))
    assert corners[:, 0].max() > 400 - 0.015 * WIDTH
