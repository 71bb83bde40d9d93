"""Finding and pairing regions without trying every pair, against doing just that."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from crowdplug.kinds import kind_named
from crowdplug.kinds.boxes import intersection_over_union
from crowdplug.kinds.neighbours import ring, touching

BOXES = kind_named("boxes")


@pytest.mark.parametrize("n_axes", [1, 2, 3])
@pytest.mark.parametrize(("n", "longest"), [(0, 3), (20, 3), (400, 1), (400, 6)])
def test_touching(n_axes, n, longest):
    rng = np.random.default_rng(n)
    low = rng.integers(-3, (0, 20, 40)[:n_axes], (2, n, n_axes))
    high, group = low + rng.integers(longest, size=low.shape), rng.integers(2, size=(2, n))
    a, b = np.stack([low, high], axis=-1).reshape(2, n, 2 * n_axes) * 0.5
    expected = ((low[0, :, None] <= high[1]) & (low[1] <= high[0, :, None])).all(axis=2)
    found = np.column_stack(touching(group[0], a, group[1], b)).tolist()
    assert sorted(found) == np.argwhere(expected & (group[0, :, None] == group[1])).tolist()


def test_a_ring_has_all_pairs_of_a_small_group_and_few_of_a_large_one():
    starts = np.cumsum([0, 0, 1, 2, 4, 5, 100])
    pairs = np.sort(np.column_stack(ring(starts, 2))).tolist()
    small = [list(pair) for a, b in pairwise(starts[:-1]) for pair in combinations(range(a, b), 2)]
    assert sorted(pairs[: len(small)]) == small
    assert np.bincount(np.ravel(pairs[len(small) :]))[starts[-2] :].tolist() == [4] * 100


@pytest.mark.parametrize("seed", range(3))
def test_regions_pair_off_as_well_as_by_a_full_table(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 20, (2, 40, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(6, 9, corners.shape)], axis=2)
    first, second = ([(*box, "a") for box in side] for side in boxes)
    overlap = intersection_over_union(boxes[0, :, None], boxes[1])
    same, loose = overlap >= 0.5, overlap * (overlap >= 0.25)
    assert BOXES.count_matches(first, second) == same[linear_sum_assignment(same, maximize=True)].sum()
    best = loose[linear_sum_assignment(loose, maximize=True)].sum()
    assert sum(loose[pair] for pair in BOXES.pair_regions(first, second)) == pytest.approx(best, abs=1e-4)
