import numpy as np
import pytest

from tobaccostream import geometry
from tobaccostream.looks import features

SIZE = (1280, 720)


def matched(rng, count, low, high, shift):
    source = rng.uniform(low, high, (count, 2))
    return np.hstack([source, source + shift + rng.normal(0, 0.4, source.shape)])


def shift_of(*groups):
    pairs = np.vstack(groups)
    motion = features.consensus(pairs[:, :2], pairs[:, 2:], SIZE, 900)[0]
    return geometry.project(motion, np.array([[640.0, 360]]))[0] - (640, 360)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("still", [100, 400])
def test_in_a_hover_a_passing_thing_is_not_the_camera(seed, still):
    rng = np.random.default_rng(seed)
    ground, tractor = matched(rng, still, (0, 0), SIZE, 0), matched(rng, 20, (300, 200), (650, 500), (60, 5))
    assert shift_of(ground, tractor) == pytest.approx((0, 0), abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_a_screens_lettering_is_not_a_hover(seed):
    rng = np.random.default_rng(seed)
    lettering = matched(rng, 150, (0, 0), (1280, 60), 0), matched(rng, 150, (0, 660), SIZE, 0)
    assert shift_of(*lettering, matched(rng, 120, (0, 60), (1280, 450), (0, 200))) == pytest.approx((0, 200), abs=1)
