"""How often a turn to guessing is flagged, and a steady worker: python -m benchmarks.drift"""

import time
import timeit
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import crowdplug as cp
from crowdplug.aggregation.engine.changes import worse_since
from crowdplug.votes import encode

from .timing import THIRTEEN_SETS, accuracy

START, WEEKS = pd.Timestamp("2026-03-02"), 8
TEAMS = 300


class Team(NamedTuple):
    """Worker 0 is right 90% of the time, and the others 75 to 95%.

    In the last two of eight weeks, the first `guessers` workers guess, and everybody's log odds of being
    right beyond chance are multiplied by `ease`. Each worker gives about `late_votes` votes in those weeks.
    """

    classes: int = 3
    n_workers: int = 6
    votes_per_task: int = 3
    late_votes: int = 60
    guessers: int = 0
    ease: float = 1.0
    first_class: float | None = None
    third_if_split: bool = False

    def votes(self, seed: int) -> tuple[pd.DataFrame, pd.Series]:
        rng, k, each = np.random.default_rng(seed), self.classes, self.votes_per_task
        n_tasks = 4 * self.late_votes * self.n_workers // (each - self.third_if_split)
        shares = None
        if self.first_class:
            shares = [self.first_class, *[(1 - self.first_class) / (k - 1)] * (k - 1)]
        truth = rng.choice(k, n_tasks, p=shares)
        worker = rng.random((n_tasks, self.n_workers)).argsort(axis=1)[:, :each]
        when = (np.arange(n_tasks)[:, None] + rng.random(worker.shape)) / n_tasks
        late = when >= 0.75
        skill = np.append(0.9, rng.uniform(0.75, 0.95, self.n_workers - 1))[worker]
        odds = ((k - 1) * skill / (1 - skill)) ** np.where(late, self.ease * (worker >= self.guessers), 1)
        wrong = rng.random(worker.shape) > odds / (odds + k - 1)
        label = (truth[:, None] + wrong * rng.integers(1, k, worker.shape)) % k
        kept = np.ones(worker.shape, bool)
        if self.third_if_split:
            kept[:, 2] = label[:, 0] != label[:, 1]
        frame = pd.DataFrame(
            {
                "task": np.nonzero(kept)[0],
                "worker": worker[kept],
                "label": label[kept],
                "time": START + pd.to_timedelta(when[kept] * 7 * WEEKS, unit="D"),
            }
        )
        return frame, pd.Series(truth)


CASES = {
    "3 classes, 3 votes a task": Team(),
    "2 classes": Team(classes=2),
    "5 classes": Team(classes=5),
    "2 classes, 5 votes a task": Team(classes=2, votes_per_task=5),
    "2 classes, one 90% of the tasks": Team(classes=2, first_class=0.9),
    "3 workers": Team(n_workers=3),
    "100 workers": Team(n_workers=100),
    "2 votes a task": Team(votes_per_task=2),
    "2 votes, and a third if they differ": Team(third_if_split=True),
    "2 classes, 2 votes a task": Team(classes=2, votes_per_task=2),
    "600 late votes each": Team(late_votes=600),
}


def flagged(team: Team, n_teams: int = TEAMS) -> np.ndarray:
    """Teams x workers."""
    return np.array([~np.isnat(worse_since(encode(team.votes(seed)[0]))) for seed in range(n_teams)])


def rates(team: Team) -> dict[str, float]:
    """The shares of the teams in which the guesser is flagged, and in which anybody else is."""
    turned = flagged(team._replace(guessers=1))
    return {
        "guesser": turned[:, 0].mean(),
        "a colleague": turned[:, 1:].any(axis=1).mean(),
        "steady team": flagged(team).any(axis=1).mean(),
        "harder tasks for all": flagged(team._replace(ease=0.4)).any(axis=1).mean(),
    }


def late_accuracy(team: Team, seed: int) -> dict[str, float]:
    frame, truth = team.votes(seed)
    late = truth[int(0.75 * len(truth)) :]
    return {
        "with times": accuracy(cp.aggregate(frame).labels, late),
        "without": accuracy(cp.aggregate(frame.drop(columns="time")).labels, late),
        "majority vote": accuracy(cp.aggregate(frame, "majority_vote").labels, late),
    }


def false_names(frame: pd.DataFrame, n_runs: int) -> float:
    """The share of runs in which anybody is flagged, when random times make real workers steady."""
    votes, rng = encode(frame), np.random.default_rng(0)
    clocks = (np.datetime64(START, "us") + 10**8 * rng.permutation(len(votes)) for _ in range(n_runs))
    return np.mean([not np.isnat(worse_since(replace(votes, times=times))).all() for times in clocks])


def share_of_a_fit() -> float:
    votes = encode(Team(n_workers=20, late_votes=5000).votes(0)[0])
    looking, fitting = (
        min(timeit.repeat(partial(work, votes), timer=time.process_time, number=1))
        for work in (worse_since, cp.aggregate)
    )
    return looking / fitting


def main() -> None:
    print((100 * pd.DataFrame({name: rates(team) for name, team in CASES.items()}).T).round(1).to_string())
    real = pd.Series({name: false_names(cp.datasets.load(name)[0], 100) for name in THIRTEEN_SETS})
    print(f"\nPublic sets with random times: a name in {real.mean():.1%} of runs, {real.max():.0%} at worst.")
    print("\nAccuracy on the tasks of the last two weeks, with a guesser:")
    print(pd.DataFrame([late_accuracy(Team(guessers=1), seed) for seed in range(50)]).mean().round(1))
    print(f"\nLooking for a change takes {share_of_a_fit():.0%} of a fit of 400,000 votes.")


if __name__ == "__main__":
    main()
