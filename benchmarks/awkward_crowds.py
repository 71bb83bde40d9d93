"""Simulated crowds that break the assumptions of one model or another."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crowdplug.datasets import simulate

Sample = tuple[pd.DataFrame, pd.Series]
Rewrite = Callable[[pd.DataFrame, np.ndarray, np.random.Generator], np.ndarray]


def _decoys(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    n_classes = truth.max() + 1
    return (truth + rng.integers(1, n_classes, len(truth))) % n_classes


def misleading_tasks(frame, truth, rng):
    """Each task has a wrong class that draws a share of its votes."""
    misled = rng.random(len(frame)) < rng.beta(0.4, 2.2, len(truth))[frame["task"]]
    return np.where(misled, _decoys(truth, rng)[frame["task"]], frame["label"])


def hard_tasks(frame, truth, rng):
    """Each task makes a share of its workers guess."""
    guessed = rng.random(len(frame)) < rng.beta(0.5, 1, len(truth))[frame["task"]]
    return np.where(guessed, rng.integers(0, truth.max() + 1, len(frame)), frame["label"])


def copying(frame, truth, rng):
    """Six workers copy one source, which is right on 60% of the tasks."""
    source = np.where(rng.random(len(truth)) < 0.6, truth, _decoys(truth, rng))
    return np.where(frame["worker"] < 6, source[frame["task"]], frame["label"])


def loose_copying(frame, truth, rng):
    """Two workers take 80% of their answers from such a source."""
    copied = (frame["worker"] < 2) & (rng.random(len(frame)) < 0.8)
    return np.where(copied, copying(frame, truth, rng), frame["label"])


def reversing(frame, truth, rng):
    """Four workers have the two classes the wrong way round."""
    return np.where(frame["worker"] < 4, 1 - frame["label"], frame["label"])


def rating(frame, truth, rng):
    """Workers are strict or lenient, and more or less noisy."""
    n_workers, worker = frame["worker"].max() + 1, frame["worker"]
    seen = (truth + rng.normal(0, 0.25, len(truth)))[frame["task"]] + rng.normal(0, 0.4, n_workers)[worker]
    return np.rint(rng.normal(seen, rng.uniform(0.3, 1, n_workers)[worker])).clip(0, truth.max()).astype(int)


CAREFUL = 0.85, 0.98
CROWDS: dict[str, dict] = {
    "plain": {},
    "plain, 10,000 tasks": {"n_tasks": 10_000},
    "equal workers": {"accuracy": (0.75, 0.75), "n_workers": 200},
    "near-perfect workers": {"accuracy": (0.97, 1), "votes_per_task": 3},
    "unanimous": {"accuracy": (1, 1), "votes_per_task": 3, "class_shares": [90, 9, 1]},
    "weak workers": {"classes": 2, "accuracy": (0.5, 0.7), "votes_per_task": 9},
    "60% guess or are biased": {"spammers": 0.4, "biased": 0.2},
    "reversed workers": {"classes": 2, "rewrite": reversing},
    "3 votes a worker": {"n_workers": 1500, "workload_skew": 0.7},
    "1 vote a task": {"votes_per_task": 1, "class_shares": [80, 15, 5], "accuracy": CAREFUL},
    "2 votes a task": {"votes_per_task": 2},
    "classes 80/15/5%": {
        "n_tasks": 300,
        "n_workers": 30,
        "votes_per_task": 3,
        "class_shares": [80, 15, 5],
        "accuracy": (0.45, 0.9),
    },
    "classes 97/3%": {"classes": 2, "class_shares": [97, 3], "votes_per_task": 3, "accuracy": CAREFUL},
    "30 classes": {"classes": 30, "votes_per_task": 3},
    "misleading tasks": {"accuracy": (0.7, 0.95), "rewrite": misleading_tasks},
    "hard tasks": {"accuracy": (0.7, 0.95), "rewrite": hard_tasks},
    "workers who copy": {"votes_per_task": 7, "rewrite": copying},
    "ratings from 1 to 5": {"classes": 5, "rewrite": rating},
    "2 of 5 copy loosely": {"n_tasks": 200, "n_workers": 5, "classes": 2, "rewrite": loose_copying},
}


def awkward_crowd(name: str, seed: int) -> Sample:
    """Unless its entry says otherwise: 1,000 tasks of 3 classes, each with 5 votes from among 20 workers."""
    options = {"n_tasks": 1000, **CROWDS[name]}
    rewrite: Rewrite | None = options.pop("rewrite", None)
    frame, truth = simulate(random_state=seed, **options)
    if rewrite:
        frame["label"] = rewrite(frame, truth.to_numpy(), np.random.default_rng([seed, 1]))
    return frame, truth
