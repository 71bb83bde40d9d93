import numpy as np
import pytest

from crowdplug.aggregation.workers.pooling import pooled


def test_a_worker_with_few_trials_is_shrunk_towards_the_crowd_and_a_busy_one_hardly():
    found = pooled(np.array([0, 1, 100]), np.array([0, 1, 999]), 0.2, strength=5)
    assert found.crowd == pytest.approx(102 / 1005)
    assert found.by_worker == pytest.approx([found.crowd, (1 + 5 * found.crowd) / 6, 0.1], abs=1e-3)


def test_priors_by_worker_keep_their_ratio_at_the_level_that_the_trials_show():
    found = pooled(np.array([0, 0, 2000]), np.array([0, 0, 10_000]), np.array([0.05, 0.2, 0.1]))
    assert found.by_worker == pytest.approx([0.1, 0.4, 0.2], abs=1e-3)
