import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.aggregation import EBCC, MACE

from ..core.crowds import base

FEW = ["auto", "majority_vote", "dawid_skene"]


def test_every_method_that_fits_runs_or_says_why_not():
    table = cp.compare(cp.datasets.simulate(60, 6)[0]).table
    assert set(table.index) == {name for name, kinds in cp.methods()["kinds"].items() if "classes" in kinds}
    assert table.index[0] == "auto"
    assert (table["seconds"].notna() == (table["note"] == "")).all()


def test_gold_is_held_out_of_the_fits():
    frame, truth = cp.datasets.simulate(1000, 10, spammers=0.4)
    found = cp.compare(frame, FEW, gold=truth[:600])
    for name in FEW:
        labels = cp.aggregate(frame, name).labels
        assert found.labels[name].tolist() == labels.tolist()
        assert found.table.loc[name, "gold_accuracy"] == (labels == truth)[:600].mean()
        assert (
            found.table.loc[name, "differs_from_majority"] == (labels != found.labels["majority_vote"]).sum()
        )
    assert found.differences.index.tolist() == found.labels.index[found.labels.nunique(axis=1) > 1].tolist()
    assert "not enough" in found.summary()


def test_reviewed_gold_scores_nothing():
    gold = pd.DataFrame({"task": ["t1"], "label": ["b"], "reviewed": [True]})
    found = cp.compare(base(), FEW, gold=gold)
    assert found.table["gold_accuracy"].isna().all()
    assert set(found.labels.loc["t1"]) == {"b"}


@pytest.mark.parametrize("n_gold", [0, 300])
def test_majority_vote_is_enough_for_a_good_even_crowd(n_gold):
    frame, truth = cp.datasets.simulate(500, 10, accuracy=(0.93, 0.95))
    assert "Majority vote is enough" in cp.compare(frame, FEW, gold=truth[:n_gold]).verdict


def test_without_gold_no_winner_is_named():
    assert "would take gold" in cp.compare(cp.datasets.simulate(300, 10, spammers=0.4)[0], FEW).verdict


def test_estimators_are_told_apart_by_their_settings():
    assert cp.compare(base(), ["mace", MACE(method="em")]).table.index.tolist() == ["mace", "mace(method=em)"]


def test_numbers_are_scored_by_their_error():
    frame, truth = cp.datasets.simulate(100, 8, kind="numbers")
    table = cp.compare(frame, kind="numbers", gold=truth).table
    assert table.loc["mean", "gold_error"] == pytest.approx(
        (frame.groupby("task")["label"].mean() - truth).abs().mean()
    )


def test_one_estimator_needs_no_list():
    assert cp.compare(cp.datasets.simulate(20)[0], cp.aggregation.MACE()).table.index.tolist() == ["mace"]


@pytest.mark.slow
def test_a_method_that_would_take_far_longer_is_left_out_unless_it_is_named():
    frame = cp.datasets.simulate(150, 4, classes=100, votes_per_task=3)[0]
    found = cp.compare(frame)
    assert found.verdict.endswith("far longer than the others: cbcc, ebcc, mmce.")
    assert found.table.loc[["ebcc", "mmce"], "seconds"].isna().all()
    assert found.table.loc[["auto", "dawid_skene", "mace"], "seconds"].notna().all()
    assert cp.compare(frame, [EBCC(n_iter=1)]).table["seconds"].notna().all()
