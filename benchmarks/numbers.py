"""`auto` beside the median, on numbers as small teams collect them. Everybody in these projects is honest.

CROWDPLUG_DATA=folder python -m benchmarks.numbers
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import crowdplug as cp

from .dealing import flagged, login_per_batch, more_votes_if

VALUES = {
    "prices": lambda rng, n: rng.lognormal(3, 1, n).round(2),
    "wide prices": lambda rng, n: rng.lognormal(3, 2.5, n).round(2) + 0.01,
    "balances": lambda rng, n: rng.lognormal(3, 1.5, n).round(2) * rng.choice([-1, 1, 1], n),
    "often zero": lambda rng, n: rng.lognormal(3, 1, n).round(2) * (rng.random(n) < 0.5),
    "temperatures": lambda rng, n: rng.normal(5, 10, n).round(1),
    "heights": lambda rng, n: rng.normal(170, 10, n).round(1),
    "few things": lambda rng, n: rng.poisson(2, n).astype(float),
    "many things": lambda rng, n: rng.negative_binomial(2, 0.1, n).astype(float),
}


class Project(NamedTuple):
    frame: pd.DataFrame
    truth: pd.Series
    gold: pd.Series | None = None


def project(
    rng: np.random.Generator,
    values: str = "prices",
    *,
    n_tasks: int = 1000,
    n_workers: int = 8,
    n_votes: int = 3,
    checked: float = 1.0,
    check_the_high: bool = False,
    relative: float = 0.0,
    absolute: float = 0.0,
    sloppy: float = 1.0,
    crowd_factor: float = 1.0,
    one_worker_factor: float = 1.0,
    typos: float = 0.0,
    typo_factors: tuple[float, ...] = (100,),
    n_gold: int = 0,
    wrong_gold: int = 0,
) -> Project:
    """A share `checked` of the tasks get `n_votes`, and the rest one. A share `sloppy` of the votes have
    `relative` and `absolute` noise. Counts stay whole, and what can't be negative stays so."""
    truth, shape = VALUES[values](rng, n_tasks), (n_tasks, n_votes)
    worker = rng.permuted(np.tile(np.arange(n_workers), (n_tasks, 1)), axis=1)[:, :n_votes]
    if check_the_high:  # half of the team label, and the others check
        worker = np.where(np.arange(n_votes), n_workers + worker, worker % 3)
    noisy = rng.random(shape) < sloppy
    label = truth[:, None] * crowd_factor * np.where(worker == 0, one_worker_factor, 1)
    label = label * rng.lognormal(0, relative * noisy) + rng.normal(0, absolute * noisy)
    label = label if (truth < 0).any() else np.maximum(label, 0)
    label = label if (truth % 1).any() else label.round()
    label *= np.where(rng.random(shape) < typos, rng.choice(typo_factors, shape), 1)

    task = np.repeat(np.arange(n_tasks), n_votes)
    frame = pd.DataFrame({"task": task, "worker": worker.ravel(), "label": label.ravel()})
    reason = label[:, 0] if check_the_high else rng.random(n_tasks)
    frame = more_votes_if(frame, pd.Series(reason >= np.quantile(reason, 1 - checked)), n_votes)
    gold = pd.Series(truth[:n_gold] * np.where(np.arange(n_gold) < wrong_gold, typo_factors[0], 1))
    return Project(frame, pd.Series(truth), gold if n_gold else None)


PROJECTS: dict[str, Callable[[np.random.Generator], Project]] = {
    "copied prices, typos, a tenth checked": partial(project, typos=0.03, checked=0.1),
    "copied prices, typos both ways, two votes": partial(
        project, typos=0.05, typo_factors=(100, 0.01, 10), n_votes=2
    ),
    "estimated prices, typos, two votes": partial(project, relative=0.1, typos=0.05, n_votes=2),
    "rough prices": partial(project, values="wide prices", relative=0.25),
    "rough prices, the high ones checked": partial(project, relative=0.25, checked=0.2, check_the_high=True),
    "two typos in 30 gold values": partial(project, relative=0.05, n_gold=30, wrong_gold=2),
    "a low crowd, right gold": partial(
        project, values="wide prices", relative=0.1, crowd_factor=0.8, n_gold=100
    ),
    "one of three is high": partial(project, relative=0.1, n_workers=3, one_worker_factor=1.8),
    "one of eight is high, a third checked": partial(
        project, relative=0.1, one_worker_factor=1.5, checked=0.3
    ),
    "balances, with lost signs": partial(
        project, values="balances", relative=0.15, typos=0.03, typo_factors=(-1, 100)
    ),
    "half are zero": partial(project, values="often zero", relative=0.2, typos=0.02, checked=0.5),
    "prices with errors of one size": partial(project, absolute=3, typos=0.02),
    "temperatures": partial(project, values="temperatures", absolute=2, typos=0.02, typo_factors=(10,)),
    "small counts": partial(project, values="few things", absolute=0.7),
    "large counts": partial(project, values="many things", relative=0.2, n_votes=5),
}


def scores(frame: pd.DataFrame, truth: pd.Series, gold: pd.Series | None = None) -> dict[str, float]:
    """The percentage of answers within a quarter of the truth, and of workers flagged."""
    truth = truth if gold is None else truth.drop(gold.index)
    results = {
        name: cp.aggregate(frame, name, kind="numbers", gold=gold) for name in ("auto", "median", "mean")
    }
    misses = {name: (result.labels[truth.index] - truth).abs() for name, result in results.items()}
    return {
        **{name: 100 * (miss <= truth.abs() / 4).mean() for name, miss in misses.items()},
        **{f"{name} error": miss.mean() for name, miss in misses.items()},
        "flagged": 100 * flagged(results["auto"]),
    }


def dealt_ratings(frame: pd.DataFrame, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Real ratings, with votes dropped by the first answer, or with a login for each batch."""
    frame = frame.sample(frac=1, random_state=seed)
    first = frame.groupby("task")["label"].first()
    second = frame.groupby("task")["label"].agg(lambda labels: labels.iloc[1])
    return {
        "all ten votes": frame,
        "two votes": more_votes_if(frame, first.notna(), 2),
        "two more votes on what is not 0": more_votes_if(frame, first != 0, 3),
        "two more votes from 50": more_votes_if(frame, first >= 50, 3),
        "a third vote where two differ": more_votes_if(frame, (first - second).abs() > 20, 3, otherwise=2),
        "a login per batch": login_per_batch(frame, 20),
    }


def main() -> None:
    rows = {
        name: pd.DataFrame([scores(*make(np.random.default_rng(seed))) for seed in range(5)]).mean()
        for name, make in PROJECTS.items()
    }
    print(pd.DataFrame(rows).T[["auto", "median", "flagged"]].round(1).to_string(), flush=True)
    if not (folder := os.environ.get("CROWDPLUG_DATA")):
        sys.exit("Set CROWDPLUG_DATA to a folder with the n_emotion set.")
    frame = pd.read_csv(Path(folder, "n_emotion", "labels.csv"))
    truth = pd.read_csv(Path(folder, "n_emotion", "truth.csv"), index_col="task")["label"]
    rows = {name: scores(votes, truth) for name, votes in dealt_ratings(frame).items()}
    print(pd.DataFrame(rows).T[["auto error", "median error", "mean error"]].round(2).to_string())


if __name__ == "__main__":
    main()
