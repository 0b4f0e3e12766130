from functools import cache, partial

import cv2
import numpy as np
import pytest

from tobaccostream.looks import walking
from tobaccostream.looks.choosing import choose
from tobaccostream.looks.keys import keyed
from tobaccostream.records import Frame, Shot, Span
from tobaccostream.simulation.drawing import noise
from tobaccostream.support import limits

WIDTH, HEIGHT, RATE, SECONDS = 480, 270, 30, 6
GROUND = cv2.cvtColor(
    cv2.convertScaleAbs(noise(np.random.default_rng(0), (900, 2800), 7) * 40 + 128), cv2.COLOR_GRAY2BGR
)


class Flight:
    """Notes the frames that are decoded. `corner_at` gives the picture's corner on the ground, or None for black."""

    def __init__(self, corner_at, seconds=SECONDS, span=RATE):
        self.corner_at, self.keys, self.walked = corner_at, [], []
        starts = range(0, seconds * RATE, span)
        walks = [partial(self._walk, start, span) for start in starts]
        spans = (Span(cache(partial(self._key, n)), walk, walk) for n, walk in zip(starts, walks))
        self.probes = list(walking.through(keyed(spans)))
        self.looks = list(choose(self.probes))
        self.walked = [each for each in self.walked if each < starts[-1]]  # the last span has no key frame after it

    @property
    def corners(self):
        assert all(look.step is not None for look in self.looks[1:])
        return np.array([self.corner_at(look.time_s) for look in self.looks])

    def _frame(self, index):
        corner = self.corner_at(index / RATE)
        left, top = np.rint(corner or (0, 0)).astype(int)
        picture = GROUND[top:, left:][:HEIGHT, :WIDTH] * bool(corner)
        return Frame(Shot("", index, index / RATE, (WIDTH, HEIGHT)), lambda _: picture)

    def _key(self, index):
        self.keys.append(index)
        return self._frame(index)

    def _walk(self, start, length):
        for index in range(start, start + length):
            self.walked.append(index)
            yield self._frame(index)


def straight(pictures_a_second):
    return lambda time_s: (0, time_s * pictures_a_second * HEIGHT)


@pytest.mark.parametrize(("pictures_a_second", "most_decoded"), [(0.4, 0), (0.6, 0.45), (0.9, 0.65), (1.4, 0.8)])
def test_all_ground_is_seen_twice_from_as_few_frames_as_will_do(pictures_a_second, most_decoded):
    flight = Flight(straight(pictures_a_second))
    assert (flight.corners[2:, 1] - flight.corners[:-2, 1]).max() < HEIGHT
    assert len(flight.walked) <= most_decoded * (SECONDS - 1) * RATE


def test_ground_that_a_swerve_lingers_on_between_key_frames_is_searched():
    flight = Flight(lambda time_s: (400 - 150 * min(abs(time_s - 2.5), 1.6) ** 2, time_s * 60))
    assert flight.corners[:, 0].max() > 400 - 0.015 * WIDTH


@pytest.mark.parametrize("glance_s", [4, 5])
def test_a_slow_flights_glance_aside_and_back_is_searched(glance_s):
    flight = Flight(lambda time_s: (150 * np.clip(2 - 2.2 * abs(time_s - glance_s), 0, 1), 30 * time_s), 9)
    assert flight.corners[:, 0].max() == 150


def test_the_looks_are_the_same_on_any_number_of_cores(monkeypatch):
    def looks(workers):
        monkeypatch.setattr(limits, "DECODERS", workers)
        flight = Flight(lambda time_s: (0, 30 * time_s + 170 * max(time_s - 7, 0)), 10)
        return [look.frame.shot.index for look in flight.looks]

    assert looks(1) == looks(8)


def test_where_key_frames_are_rare_nearly_each_probe_is_a_look():
    flight = Flight(straight(0.7), span=3 * RATE)
    assert len(flight.probes) <= 1.25 * len(flight.looks)
    assert np.diff(flight.corners[:, 1]).max() <= 0.46 * HEIGHT


@pytest.mark.parametrize("cut_s", [1.5, 1.65, 1.8])
def test_the_ground_up_to_a_cut_is_searched(cut_s):
    flight = Flight(lambda time_s: (0, 190 * time_s + 1200 * (time_s > cut_s)), 3, span=3 * RATE)
    assert max(look.time_s for look in flight.looks if look.time_s <= cut_s) > cut_s - 0.11


def test_the_ground_just_after_a_cut_is_searched_though_the_next_key_frame_can_follow_it():
    flight = Flight(lambda time_s: (0, 100 * time_s + 1200 * (time_s > 2.02)), 5)
    assert min(look.time_s for look in flight.looks if look.time_s > 2.02) < 2.15
