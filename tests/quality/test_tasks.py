import json

import numpy as np
import pandas as pd
import pytest

import crowdplug as cp

from ..core.crowds import base, votes_of


@pytest.fixture(scope="module")
def crowd():
    return cp.datasets.simulate(3000, 20, votes_per_task=4, spammers=0.1)


def test_entropy_and_agreement():
    tasks = cp.aggregate(votes_of(t1="aabb", t2="aaa", t3="a"), "majority_vote").tasks
    assert tasks["entropy"].tolist() == pytest.approx([1, 0, 0])
    assert tasks["agreement"].tolist() == pytest.approx([1 / 3, 1, np.nan], nan_ok=True)


@pytest.mark.parametrize("target", [0.9, 0.97])
def test_accepted_labels_reach_the_target(crowd, target):
    frame, truth = crowd
    tasks = cp.aggregate(frame, target_accuracy=target).tasks
    right = (tasks["label"] == truth).groupby(tasks["action"], observed=True).mean()
    assert right["accept"] >= target > right["ask for another vote"] > right["review"]


def test_the_summary_estimates_the_wrong_labels(crowd):
    frame, truth = crowd
    result = cp.aggregate(frame)
    expected = result.figures()["expected_errors"]
    assert expected == pytest.approx((result.labels != truth).sum(), rel=0.25)
    assert f"About {round(expected):,} of 3,000 labels are likely wrong" in result.summary()


def test_a_share_of_the_votes_is_not_taken_for_a_chance():
    result = cp.aggregate(votes_of(t1="ab", t2="aaa", t3="a"), "majority_vote")
    assert result.tasks["action"].astype(object).fillna("").tolist() == ["review", "", "ask for another vote"]
    assert result.figures()["expected_errors"] is None
    assert "likely wrong" not in result.summary()


def test_review_has_the_least_sure_first_and_no_gold():
    frame = votes_of(t1="aaa", t2="abc", t3="aab", t4="abc", t5=[None])
    assert cp.aggregate(frame, "majority_vote", gold={"t4": "a"}).review.index.tolist() == ["t2", "t3", "t1"]


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("classes", ["a", "b"]),
        ("ordinal", [1, 2]),
        ("numbers", [0.5, 2.0]),
        ("sets", [set(), {"a"}]),
        ("paths", [("a",), ("a", "b")]),
        ("spans", [[], [(0, 2, "X")]]),
        ("boxes", [[], [(0, 0, 2, 2, "X")]]),
    ],
)
@pytest.mark.parametrize("shape", ["0", "1", "00", "01", "0 1", "11 11 -", "011 00- 1 -"])
@pytest.mark.parametrize("with_gold", [False, True])
def test_every_table_builds_for_every_kind_and_shape(kind, answers, shape, with_gold):
    tasks = {
        f"t{i}": [None if c == "-" else answers[int(c)] for c in row] for i, row in enumerate(shape.split())
    }
    frame = votes_of(**tasks)
    result = cp.aggregate(frame, kind=kind, gold={list(tasks)[-1]: tasks["t0"][0]} if with_gold else None)
    assert result.tasks["n_votes"].sum() == result.workers["n_votes"].sum() == frame["label"].notna().sum()
    assert json.loads(json.dumps(result.figures(), allow_nan=False))["tasks"] == len(tasks)
    assert result.summary().startswith(f"{len(tasks)} task")
    for table in result.review, result.disagreements("w1"), result.agreement.pairs, result.agreement.by_class:
        assert isinstance(table, pd.DataFrame)


def test_changing_a_table_changes_no_other():
    result = cp.aggregate(base())
    result.probas.iloc[:] = 0
    result.tasks.loc[:, "confidence"] = 0.0
    assert result.fit.probas.sum() == pytest.approx(3)
    assert result.fit.confidence.min() > 0.5
