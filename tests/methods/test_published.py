"""The figures of Zheng et al. 2017, and of the defaults, on the public sets."""

import numpy as np
import pytest

from benchmarks import published

pytestmark = pytest.mark.usefixtures("data_dir")

CELLS = [pytest.param(row, name, id=f"{row.method}-{name}") for row, name in published.cells()]
AT_DEFAULTS = [
    cell
    for cell in CELLS
    # GLAD's priors cost more than a point on s_rel; the benchmark's run has none.
    if cell.values[1] in published.CLASS_SETS[:3] and cell.id != "glad-s_rel"
]
NOT_REPRODUCED = [
    cell for cell in CELLS if (cell.values[0].method, cell.values[1]) in published.NOT_REPRODUCED
]


@pytest.mark.parametrize(("row", "name"), [cell for cell in CELLS if cell not in NOT_REPRODUCED])
def test_cell_is_within_tolerance_or_better(row, name):
    cell = published.measure(row, name)
    assert cell.holds, cell


@pytest.mark.parametrize(("row", "name"), NOT_REPRODUCED)
def test_cell_is_not_reproduced(row, name):
    """KOS comes out half a point under the table, and the other three above it."""
    cell = published.measure(row, name)
    assert not cell.matches, cell
    assert cell.ours[0] == pytest.approx(93.3, abs=0.1) if row.method == "kos" else cell.holds, cell


@pytest.mark.parametrize(("row", "name"), AT_DEFAULTS)
def test_defaults_are_within_a_point_of_published(row, name):
    wanted = row.published[published.CLASS_SETS.index(name)][0]
    assert published.default_accuracy(row.method, name) >= wanted - 1


@pytest.mark.parametrize(
    ("method", "params", "name", "accuracy"),
    [
        ("glad", {}, "s_rel", 49.84),
        ("weighted_vote", {"weights": "plain"}, "s_rel", 55.34),
        ("weighted_vote", {}, "s_rel", 55.74),
        ("bwa", {}, "s_rel", 43.05),
        ("bcc", {"inference": "mean_field", "prior_strength": 10}, "s_rel", 60.52),
        ("bcc", {"inference": "ep", "prior_strength": 10}, "s_rel", 61.10),
        ("mmce", {"form": "ordinal", "prior_skill": 0}, "s_rel", 59.44),
    ],
)
def test_forms_outside_the_table_match_an_independent_implementation(method, params, name, accuracy):
    assert published.default_accuracy(method, name, **params) == pytest.approx(accuracy, abs=0.2)


def test_ebcc_on_the_ten_sets():
    assert (
        np.mean([published.default_accuracy("ebcc", name, n_jobs=2) for name in published.TEN_SETS]) >= 82.9
    )
