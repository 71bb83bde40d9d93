import numpy as np
import pandas as pd
import pytest

import crowdplug as cp


@pytest.mark.parametrize("kind", ["classes", "numbers"])
def test_shape_and_seed(kind):
    frame, truth = cp.datasets.simulate(50, 6, votes_per_task=4, kind=kind)
    assert (frame.groupby("task")["worker"].nunique() == 4).all()
    assert len(truth) == 50
    assert frame.equals(cp.datasets.simulate(50, 6, votes_per_task=4, kind=kind)[0])
    assert not frame.equals(cp.datasets.simulate(50, 6, votes_per_task=4, kind=kind, random_state=1)[0])


def test_votes_follow_the_planted_confusions():
    frame, truth, workers, confusions = cp.datasets.simulate_crowd(6000, 5, spammers=0.2, biased=0.2)
    seen = pd.crosstab([frame["worker"], truth[frame["task"]].to_numpy()], frame["label"], normalize="index")
    assert np.abs(seen.to_numpy() - confusions.reshape(-1, 3)).max() < 0.04
    assert workers["role"].value_counts().to_dict() == {"honest": 3, "spammer": 1, "biased": 1}


def test_numbers_follow_the_planted_bias_and_noise():
    frame, truth, workers = cp.datasets.simulate_numbers(6000, 5, spammers=0.2)
    honest = workers["role"] == "honest"
    errors = frame["label"] - truth[frame["task"]].to_numpy() * honest[frame["worker"]].to_numpy()
    seen = errors.groupby(frame["worker"]).agg(["mean", "std"])
    assert np.abs(seen.to_numpy() - workers[["bias", "noise"]].to_numpy()).max() < 0.08
    assert honest.sum() == 4


@pytest.mark.parametrize(
    "options",
    [
        {"n_tasks": 0},
        {"classes": 1},
        {"spammers": 2},
        {"kind": "texts"},
        {"kind": "numbers", "noise": (1, 0)},
    ],
)
def test_bad_options(options):
    with pytest.raises(cp.InputError):
        cp.datasets.simulate(**options)
