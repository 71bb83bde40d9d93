import numpy as np
import pandas as pd
import pytest
import scipy

import crowdplug as cp
from crowdplug.aggregation import EBCC, MACE
from crowdplug.kinds import kind_named
from crowdplug.quality.recommendation import Recommendation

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


def advice(n_gold=100, **wrong):
    """Each method is wrong on a range of the gold tasks."""
    errors = {name: np.isin(np.arange(n_gold), own).astype(float) for name, own in wrong.items()}
    plain = errors["majority_vote"]
    changes = {name: np.abs(own - plain) for name, own in errors.items()}
    return Recommendation(kind_named("classes"), errors, plain, changes, "auto")


def test_a_lead_of_one_task_leaves_the_default_recommended():
    found = advice(auto=range(20, 33), majority_vote=range(30), mace=range(20, 32))
    assert found.verdict() == (
        "Use auto, the default. It is right on 87 of 100 gold tasks (90% interval 80.5% to 91.6%). "
        "mace scores better, but with 3 methods tried a lead of that size can be luck. Majority vote is not "
        "enough: on gold, auto corrects 20 of majority vote's errors and makes 3 new ones."
    )


def test_a_lead_must_be_larger_the_more_methods_were_tried():
    wrong = {"auto": range(10), "majority_vote": range(10), "mace": range(4)}
    assert advice(**wrong).method == "mace"
    assert "It corrects 6 of auto's errors and makes 0 new ones" in advice(**wrong).verdict()
    assert advice(**wrong, **dict.fromkeys("abcdefgh", range(10))).method == "auto"


def test_a_method_under_the_majority_is_never_preferred():
    assert advice(auto=range(20), majority_vote=range(20, 29), mace=range(10)).method == "auto"
    assert advice(auto=range(20), majority_vote=range(9), mace=range(10)).method == "majority_vote"


def test_the_default_is_recommended_wherever_it_is_listed_and_else_the_first():
    frame = cp.datasets.simulate(60, 6)[0]
    found = cp.compare(frame, FEW[::-1])
    assert (found.recommended, found.best) == ("auto", None)
    assert cp.compare(frame, ["mace", "majority_vote"]).recommended == "mace"


def test_the_table_has_counts_and_wilson_s_intervals():
    frame, truth = cp.datasets.simulate(200, 10, spammers=0.4)
    found = cp.compare(frame, FEW, gold=truth[:80])
    right = found.labels[:80].eq(truth[:80], axis="index")
    for name, row in found.table.iterrows():
        interval = scipy.stats.binomtest(right[name].sum(), 80).proportion_ci(0.9, "wilson")
        assert (row["low"], row["high"]) == pytest.approx(interval)
        assert row["corrected"] == (right[name] & ~right["majority_vote"]).sum()
        assert row["new_errors"] == (~right[name] & right["majority_vote"]).sum()


@pytest.mark.slow
@pytest.mark.parametrize("n_gold", [30, 150])
def test_luck_on_a_little_gold_recommends_nothing_worse_than_the_majority(public_set, n_gold):
    frame, truth = public_set("face")
    wrong = cp.compare(frame).labels.dropna(axis="columns").ne(truth, axis="index").astype(float)
    harmful = 0
    for seed in range(200):
        errors = {name: own.to_numpy() for name, own in wrong.sample(n_gold, random_state=seed).items()}
        found = Recommendation(kind_named("classes"), errors, errors["majority_vote"], errors, "auto")
        harmful += found.method != "auto" and wrong[found.method].sum() > wrong["majority_vote"].sum()
    assert harmful <= 2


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
