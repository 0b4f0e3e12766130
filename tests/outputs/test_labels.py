"""The words on a drawn map."""

from itertools import combinations

import numpy as np
import pytest

from tests.agronomy.plantings import block, map_of, outline, surveyed, turned
from tobaccostream.outputs import gallery, labels


@pytest.mark.parametrize("seed", range(8))
def test_no_word_covers_another(seed):
    """Short blocks have their names where their rows' numbers would go."""
    rng, parts = np.random.default_rng(seed), []
    for number in range(4):
        parts.append(block(int(rng.integers(4, 14)), int(rng.integers(5, 9)), seed=seed)[0] + (0, 9 * number))
    plots = {f"{'王' * n} grower {n}": outline(3 * n, 0, 3 * n + 3, 32) for n in range(4)} if seed % 2 else {}
    survey = surveyed(map_of(turned(np.vstack([*parts, block(8, 9)[0] + 70]), 0 if plots else 25 * seed)), plots)
    view, size = gallery.framing(survey, 1200)
    placed = labels.of(survey, view, size)
    assert {each.text for each in placed} >= {
        part["name"] for part in survey.summary["plots"] or survey.summary["blocks"]
    }
    for one, other in combinations(placed, 2):
        assert not one.box(max(size)).intersects(other.box(max(size))), (one, other)
