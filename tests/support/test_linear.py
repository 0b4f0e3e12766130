import numpy as np
import pytest

from tobaccostream.support import linear


@pytest.mark.parametrize("size", [1, 40, linear.DENSE_UNKNOWNS + 200])
def test_small_and_large_systems_are_solved_with_repeated_entries_summed(size):
    rng = np.random.default_rng(size)
    first, second, own = *rng.integers(size, size=(2, 3 * size)), np.arange(size)
    rows, columns = np.r_[first, second, first, second, own], np.r_[first, second, second, first, own]
    entries = np.r_[np.ones(6 * size), -np.ones(6 * size), np.full(size, 0.1)]
    answer = rng.normal(size=size)
    wanted = np.bincount(rows, entries * answer[columns])
    assert linear.solve(rows, columns, entries, wanted) == pytest.approx(answer)
