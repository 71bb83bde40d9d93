"""How good and how quick `cp.rank` is: python -m benchmarks.leaderboards [PART...]

The parts are coverage, held_out, peer and million. held_out and peer need the set pairs in CROWDPLUG_DATA,
and peer needs evalica.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import crowdplug as cp

from .pair_crowds import contest

CROWDS = {
    "everybody careful": {"clickers": 0},
    "a third click left": {},
    "a third click left or right": {"one_way": False},
    "a third click left 80% of the time": {"clicking": 0.8},
    "a third click left half of the time": {"clicking": 0.5},
    "and 10 times the votes": {"n_tasks": 12_000},
    "and 6 workers": {"n_workers": 6},
    "and 8 votes a worker": {"n_workers": 450},
    "and 5 items": {"n_items": 5, "n_tasks": 150},
    "and scores far apart": {"spread": 2},
    "and no ties": {"ties": "never"},
    "and ties on any pair": {"ties": "any pair"},
    "and all lean left": {"lean": 0.5},
    "and all lapse 10%": {"lapses": 0.1},
    "and 10 votes share a task's luck": {"per_task": 10, "n_tasks": 300, "pair_luck": 0.7},
    "and answers differ on 15 prompts": {"n_prompts": 15, "answer_luck": 0.5},
}


def covered(seeds: range, method: str = "auto", **how: object) -> tuple[float, float]:
    """The percent of true scores that lie in their interval, and the root mean square error."""
    inside, errors = [], []
    for seed in seeds:
        crowd = contest(seed, **how)
        found = cp.rank(crowd.frame, method).scores.reindex(crowd.scores.index)
        inside += list(crowd.scores.between(found["low"], found["high"]))
        errors += list(found["score"] - crowd.scores)
    return 100 * np.mean(inside), np.sqrt(np.mean(np.square(errors)))


def coverage() -> pd.DataFrame:
    rows = {
        name: [*covered(seeds, **how), *covered(seeds, "plain", **how)]
        for name, how in CROWDS.items()
        for seeds in [range(400 // how.get("n_items", 20))]
    }
    return pd.DataFrame(rows, ["covered", "error", "plain: covered", "plain: error"]).T.round(1)


def peoples_pairs() -> pd.DataFrame:
    frame = pd.read_csv(Path(os.environ["CROWDPLUG_DATA"]) / "pairs" / "labels.csv")
    return frame[~frame["is_model"]]


def log_loss(frame: pd.DataFrame, method: str, folds: int = 5) -> float:
    """Of the votes on pairs of items that the fit never saw together."""
    sides = np.sort(frame[["left", "right"]].to_numpy(str), axis=1)
    pair = pd.MultiIndex.from_arrays(sides.T).factorize(sort=True)[0]
    fold, losses = np.random.default_rng(0).permutation(pair.max() + 1)[pair] % folds, []
    for number in range(folds):
        held = frame[fold == number]
        chances = cp.rank(frame[fold != number], method).predict(held)
        losses += list(
            -np.log(chances.to_numpy()[range(len(held)), chances.columns.get_indexer(held["label"])])
        )
    return float(np.mean(losses))


def held_out() -> pd.Series:
    frame = peoples_pairs()
    return pd.Series({method: log_loss(frame, method) for method in ("auto", "alike", "plain")}).round(4)


def peer() -> pd.Series:
    import evalica

    frame = peoples_pairs()
    names = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    votes = frame["left"], frame["right"], frame["label"].map(names)
    theirs = evalica.bradley_terry(*votes).scores.sort_values(ascending=False)
    started = time.process_time()
    cp.rank(frame).scores.to_numpy()
    between = time.process_time()
    evalica.bootstrap(
        evalica.bradley_terry, *votes, n_resamples=1000, bootstrap_method="percentile", random_state=0
    )
    ours, bootstrap = between - started, time.process_time() - between
    return pd.Series(
        {
            "the same order": list(cp.rank(frame, "plain").scores.index) == list(theirs.index),
            "CPU seconds": round(ours, 3),
            "evalica's CPU seconds": round(bootstrap, 2),
            "times faster": round(bootstrap / ours, 1),
        }
    )


def million() -> pd.Series:
    """The peak is the whole process's, with the simulated table. Run this part alone."""
    import resource

    frame = contest(0, n_items=200, n_tasks=250_000, per_task=4, n_workers=2000, n_prompts=5000).frame
    started = time.process_time()
    cp.rank(frame).summary()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return pd.Series({"CPU seconds": time.process_time() - started, "peak MB": peak}).round(1)


if __name__ == "__main__":
    for part in million, coverage, held_out, peer:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            print(part().to_string(), end="\n\n")
